//===- SharedMemory.cpp - Reads and writes of buffers ---------------------===//
//
// Any fragment can be read from any buffer, in runs of up to 16 bytes. Where
// the fragment has the pattern of ldmatrix and stmatrix, those do the work.
// Each moves 8x8 matrices: 8 lines of 16 bytes, with a register of every lane.
//
//===----------------------------------------------------------------------===//

#include "Conversion/TileToThreads/Addresses.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

namespace {
/// How ldmatrix or stmatrix moves a fragment.
struct MatrixAccess {
  bool transposed = false;
  /// Registers for each instruction: 1, 2 or 4.
  int64_t count = 1;
  /// From threads to the line whose address each supplies.
  Layout lines;
};
} // namespace

/// Whether the `count` lanes that are `spacing` apart hold neighbouring runs of
/// `width` elements along `dim`, and so together one aligned chunk.
static bool lanesFormChunks(const Layout &threads, int dim, int64_t spacing,
                            int64_t count, int64_t width) {
  return llvm::all_of(llvm::seq(threads.size()), [&](int64_t thread) {
    int64_t member = thread / spacing % count;
    int64_t start = threads(thread - member * spacing);
    return coordinate(start, dim) % (count * width) == 0 &&
           threads(thread) == start + along(dim, member * width);
  });
}

static std::optional<MatrixAccess> matchMatrixAccess(RankedTensorType tile,
                                                     int dim) {
  int64_t packed = getValuesPerRegister(tile);
  if (packed * getElementBytes(tile) != 4)
    return std::nullopt;
  Fragment fragment = getFragment(tile);
  const Layout &threads = fragment.threads(), &values = fragment.values();
  int64_t registers = values.size() / packed;
  std::optional<Layout> inRegister = compose(values, Layout(packed, 1));
  std::optional<Layout> starts = compose(values, Layout(registers, packed));
  std::optional<Layout> warps =
      compose(threads, Layout(threads.size() / kWarpThreads, kWarpThreads));
  if (!inRegister || !starts || !warps ||
      llvm::any_of(llvm::seq(registers), [&](int64_t i) {
        return coordinate((*starts)(i), dim) % getChunkElements(tile) != 0;
      }))
    return std::nullopt;

  // A line belongs to a quad of lanes. Transposed, it runs across the quads,
  // and each lane has an element of two lines.
  MatrixAccess access;
  std::optional<Layout> lines;
  if ((*inRegister)(packed - 1) == along(dim, packed - 1) &&
      coalesce(*inRegister).isLeaf() &&
      lanesFormChunks(threads, dim, 1, 4, packed)) {
    lines = compose(threads, Layout(8, 4));
  } else if (std::optional<Layout> quad = compose(threads, Layout(4, 1));
             quad && packed == 2 && coordinate((*inRegister)(1), dim) == 0 &&
             lanesFormChunks(threads, dim, 4, 8, 1)) {
    access.transposed = true;
    lines = Layout::tuple({*inRegister, *quad});
  }
  if (!lines)
    return std::nullopt;

  // Each instruction takes consecutive registers, which must lie alike in all.
  for (int64_t count : {4, 2, 1}) {
    std::optional<Layout> groups = divide(*starts, Layout(count, 1));
    if (registers % count != 0 || !groups)
      continue;
    access.count = count;
    access.lines =
        Layout::tuple({*lines, groups->mode(0), Layout(4 / count, 0), *warps});
    return access;
  }
  return std::nullopt;
}

static SmallVector<Value> readMatrices(ThreadBuilder &b, ReadOp op,
                                       Value buffer,
                                       const MatrixAccess &access) {
  SharedAddresses addresses(b, buffer, op.getBuffer().getType(), access.lines);
  Layout values = getFragment(op.getType()).values();
  Type storage = getStorageType(op.getType().getElementType());
  int64_t packed = getValuesPerRegister(op.getType());
  int64_t corner = position(op.getOffsets()[0], op.getOffsets()[1]);

  SmallVector<Value> registers;
  for (int64_t first = 0; first < values.size();
       first += access.count * packed) {
    Value line = b.asMemRef(addresses.get(corner + values(first)), storage);
    Value matrices = nvgpu::LdMatrixOp::create(
        b, VectorType::get({access.count, packed}, storage), line,
        Value(Int::index(b, 0)), access.transposed, access.count);
    for (int64_t i : llvm::seq(access.count))
      registers.push_back(
          packed == 1
              ? vector::ExtractOp::create(b, matrices, ArrayRef<int64_t>{i, 0})
              : vector::ExtractOp::create(b, matrices, i));
  }
  return registers;
}

static Replacements lowerRead(ThreadBuilder &b, ReadOp op,
                              Adaptor<ReadOp> adaptor) {
  BufferType type = op.getBuffer().getType();
  Value buffer = adaptor.getBuffer().front();
  int dim = type.getContiguousDim();
  if (std::optional<MatrixAccess> access = matchMatrixAccess(op.getType(), dim))
    return {readMatrices(b, op, buffer, *access)};

  Fragment fragment = getFragment(op.getType());
  SharedAddresses addresses(b, buffer, type, fragment.threads());
  int64_t corner = position(op.getOffsets()[0], op.getOffsets()[1]);
  ValueRuns runs = fragment.runs(dim, getChunkElements(type));
  SmallVector<Value> values(fragment.values().size());
  for (int64_t start : runs.starts)
    llvm::copy(b.loadRun(addresses.get(corner + fragment.values()(start)),
                         getStorageType(type.getElementType()), runs.length),
               getRun(values, runs, start).begin());
  return {b.pack(values, op.getType())};
}

static void writeMatrices(ThreadBuilder &b, WriteOp op, Value buffer,
                          ValueRange registers, const MatrixAccess &access) {
  SharedAddresses addresses(b, buffer, op.getBuffer().getType(), access.lines);
  Layout values = getFragment(op.getValue().getType()).values();
  int64_t packed = getValuesPerRegister(op.getValue().getType());
  for (int64_t first = 0; first < std::ssize(registers);
       first += access.count) {
    auto words = llvm::map_to_vector(
        registers.slice(first, access.count),
        [&](Value value) { return b.bitcast(value, b.getI32Type()); });
    NVVM::StMatrixOp::create(
        b, addresses.get(values(first * packed)), words,
        access.transposed ? NVVM::MMALayout::col : NVVM::MMALayout::row,
        NVVM::LdStMatrixShapeAttr::get(b.getContext(), 8, 8),
        NVVM::LdStMatrixEltType::B16);
  }
}

static void lowerWrite(ThreadBuilder &b, WriteOp op, Adaptor<WriteOp> adaptor,
                       const Target &target) {
  BufferType type = op.getBuffer().getType();
  RankedTensorType tile = op.getValue().getType();
  Value buffer = adaptor.getBuffer().front();
  int dim = type.getContiguousDim();
  Fragment fragment = getFragment(tile);
  bool hasCopies = fragment.threads().size() * fragment.values().size() !=
                   tile.getNumElements();
  if (std::optional<MatrixAccess> access = matchMatrixAccess(tile, dim);
      access && target.has(kStMatrix) && !hasCopies)
    return writeMatrices(b, op, buffer, adaptor.getValue(), *access);

  SmallVector<Value> values = b.unpack(adaptor.getValue());
  ValueRuns runs = fragment.runs(dim, getChunkElements(type));
  buildIf(b, b.isOwner(fragment.threads()), [&] {
    SharedAddresses addresses(b, buffer, type, fragment.threads());
    for (int64_t start : runs.starts)
      b.storeRun(addresses.get(fragment.values()(start)),
                 llvm::to_vector(getRun(values, runs, start)));
  });
}

static Replacements lowerAlloc(ThreadBuilder &b, AllocOp op, Adaptor<AllocOp>) {
  Value base = SharedMemoryOp::create(b, b.getPointerType(kSharedSpace));
  return {{b.advance(base, b.i32(static_cast<int64_t>(*op.getOffset())))}};
}

static Replacements lowerSlot(ThreadBuilder &b, SlotOp op,
                              Adaptor<SlotOp> adaptor) {
  return {{b.advance(adaptor.getFirst().front(),
                     Int(b, op.getIndex()) * op.getType().getPitch())}};
}

void tile::populateSharedMemoryPatterns(ThreadPatterns &patterns) {
  patterns.add<AllocOp>(lowerAlloc);
  patterns.add<SlotOp>(lowerSlot);
  patterns.add<ReadOp>(lowerRead);
  patterns.add<WriteOp>(
      [&target = patterns.getTarget()](ThreadBuilder &b, WriteOp op,
                                       Adaptor<WriteOp> adaptor) {
        lowerWrite(b, op, adaptor, target);
        return Replacements();
      });
}
