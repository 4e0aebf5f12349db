//===- Copies.cpp - Between matrices and buffers --------------------------===//
//
// TMA moves a buffer as boxes that are one panel wide, since a box cannot be
// wider than its swizzle. Other copies spread the buffer's chunks over all
// threads. Either way, what lies outside the matrix arrives as zeros.
//
//===----------------------------------------------------------------------===//

#include "Conversion/TileToThreads/Addresses.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

using BoxFn =
    function_ref<void(Value map, Value address, ValueRange coordinates)>;

namespace {
/// The part of a buffer that a copy moves.
struct Window {
  explicit Window(BufferType type, std::optional<uint32_t> half = std::nullopt)
      : shape(half ? type.getHalf().getShape() : type.getShape()),
        firstColumn(half.value_or(0) * shape[1]) {}

  TileShape shape;
  int64_t firstColumn;
};
} // namespace

/// Calls `issue` for each box in share `share` of `shares` of a window's lines.
static void forEachBox(ThreadBuilder &b, Value matrix, ValueRange indices,
                       Value buffer, BufferType type, Window window, bool tf32,
                       Int share, int64_t shares, BoxFn issue) {
  int dim = type.getContiguousDim();
  int64_t lines = window.shape[1 - dim] / shares;
  TileShape box;
  box[dim] = type.getPanelWidth();
  box[1 - dim] = std::min(lines, kMaxTmaBox);
  while (lines % box[1 - dim] != 0)
    box[1 - dim] -= kSwizzleLines;

  ImplicitLocOpBuilder host(b.getLoc(), b);
  host.setInsertionPoint(b.getLaunch());
  Value map =
      TensorMapOp::create(host, b.getPointerType(0), matrix, dim,
                          ArrayRef<int64_t>(box), type.getSwizzleBytes(), tf32);

  Layout bytes = type.getByteLayout();
  Int firstLine = share * lines;
  buffer = b.advance(buffer, firstLine * type.getSwizzleBytes() +
                                 bytes(0, window.firstColumn));
  Int start = Int(b, indices[getMemRefDim(matrix, dim)]).toI32();
  Int line = Int(b, indices[getMemRefDim(matrix, 1 - dim)]).toI32() + firstLine;
  for (int64_t panel = 0; panel < window.shape[dim]; panel += box[dim]) {
    for (int64_t offset = 0; offset < lines; offset += box[1 - dim]) {
      SmallVector<Value> coordinates = {start + panel, line + offset};
      for (Value batch : llvm::reverse(indices.drop_back(2)))
        coordinates.push_back(Int(b, batch).toI32());
      int64_t at = bytes.mode(dim)(panel) + bytes.mode(1 - dim)(offset);
      issue(map, b.advance(buffer, b.i32(at)), coordinates);
    }
  }
}

/// The operand that gives TMA a policy for L2; null for the usual one.
static Value getCacheHint(ThreadBuilder &b, bool evictFirst) {
  // What `createpolicy.fractional.L2::evict_first` gives for a fraction of 1.
  constexpr int64_t kEvictFirst = 0x12f0'0000'0000'0000;
  return evictFirst ? Int(b, b.getI64Type(), kEvictFirst) : Value();
}

static void copyWithTma(ThreadBuilder &b, CopyInOp op, Value buffer,
                        Value barriers) {
  TileShape cluster = b.getLaunch().getClusterShape();
  ArrayRef<int64_t> dims = op.getMulticast().value_or(ArrayRef<int64_t>());
  Int share = b.i32(0);
  int64_t shares = 1;
  for (int dim : {0, 1}) {
    if (!llvm::is_contained(dims, dim))
      continue;
    share = share + b.getBlockInCluster(dim) * shares;
    shares *= cluster[dim];
  }
  Value receivers;
  if (shares > 1)
    receivers = b.getOwnMask(getPeerMasks(cluster, dims)).to(b.getI16Type());

  Value barrier =
      b.advance(barriers, Int(b, op.getBarrierIndex()) * kMBarrierBytes);
  BufferType type = op.getBuffer().getType();
  forEachBox(b, op.getMatrix(), op.getIndices(), buffer, type,
             Window(type, op.getHalf()), op.getTf32(), share, shares,
             [&](Value map, Value address, ValueRange coordinates) {
               Value destination = LLVM::AddrSpaceCastOp::create(
                   b, b.getPointerType(kClusterSpace), address);
               NVVM::CpAsyncBulkTensorGlobalToSharedClusterOp::create(
                   b, destination, map, coordinates, barrier,
                   /*im2colOffsets=*/ValueRange(), receivers,
                   getCacheHint(b, op.getEvictFirst()), NVVM::TMALoadMode::TILE,
                   /*isCTAOnly=*/false, /*group=*/nullptr,
                   /*predicate=*/Value());
             });
}

static void copyWithThreads(ThreadBuilder &b, CopyInOp op, Value buffer,
                            const Fragment &fragment) {
  BufferType type = op.getBuffer().getType();
  Type storage = getStorageType(type.getElementType());
  int dim = type.getContiguousDim();
  int64_t chunk = getChunkElements(type);
  SmallVector<int64_t> positions;
  for (int64_t start : fragment.runs(dim, chunk).starts)
    positions.push_back(fragment.values()(start));

  GlobalAddresses from(b, op.getMatrix(), op.getIndices(), fragment.threads());
  SharedAddresses to(b, buffer, type, fragment.threads());
  int64_t corner = position(0, Window(type, op.getHalf()).firstColumn);
  if (op.getKind() == CopyKind::CpAsync) {
    Value zero = Int::index(b, 0);
    for (int64_t at : positions) {
      // What is not read from the source is filled with zeros.
      Value available = from.isInside(at).select(Int::index(b, chunk), zero);
      Value source = b.asMemRef(from.get(at), storage);
      nvgpu::DeviceAsyncCopyOp::create(
          b, b.getType<nvgpu::DeviceAsyncTokenType>(),
          b.asMemRef(to.get(corner + at), storage), zero, source, zero,
          b.getIndexAttr(chunk), available, /*bypassL1=*/b.getUnitAttr());
    }
    return;
  }

  // All loads come before the first store, so that they wait together.
  auto words = VectorType::get(kChunkBytes / 4, b.getI32Type());
  Value zeros = arith::ConstantOp::create(b, b.getZeroAttr(words));
  auto chunks = llvm::map_to_vector(positions, [&](int64_t at) {
    Value address = from.get(at);
    return buildIfElse(
               b, from.isInside(at),
               [&] {
                 return SmallVector<Value>{
                     LLVM::LoadOp::create(b, words, address, kChunkBytes)};
               },
               [&] { return SmallVector<Value>{zeros}; })
        .front();
  });
  for (auto [at, value] : llvm::zip_equal(positions, chunks))
    LLVM::StoreOp::create(b, value, to.get(corner + at), kChunkBytes);
}

static Replacements lowerCopyIn(ThreadBuilder &b, CopyInOp op,
                                Adaptor<CopyInOp> adaptor) {
  Value buffer = adaptor.getBuffer().front();
  if (op.getKind() == CopyKind::Tma) {
    copyWithTma(b, op, buffer, adaptor.getBarriers().front());
    return {};
  }
  BufferType type = op.getBuffer().getType();
  int64_t threads = getThreadGroup(op).count;
  Fragment fragment = Fragment::blocked(
      Window(type, op.getHalf()).shape, type.getContiguousDim(),
      getChunkElements(type), threads, threads);
  buildIf(b, b.isOwner(fragment.threads()),
          [&] { copyWithThreads(b, op, buffer, fragment); });
  return {};
}

/// `buffer`, plus a zero that ptxas cannot see. Given a constant address in one
/// thread's branch, it uses no uniform register in the loops around that.
static Value hideAddress(ThreadBuilder &b, CopyOutOp op, Value buffer) {
  auto elect = op->getParentOfType<ElectOp>();
  if (!elect)
    return buffer;
  ThreadBuilder before(elect, OpBuilder(elect));
  return b.advance(buffer, before.getGroup(kWarpThreads));
}

static Replacements lowerCopyOut(ThreadBuilder &b, CopyOutOp op,
                                 Adaptor<CopyOutOp> adaptor) {
  BufferType type = op.getBuffer().getType();
  forEachBox(b, op.getMatrix(), op.getIndices(),
             hideAddress(b, op, adaptor.getBuffer().front()), type,
             Window(type), /*tf32=*/false, b.i32(0), 1,
             [&](Value map, Value address, ValueRange coordinates) {
               NVVM::CpAsyncBulkTensorSharedCTAToGlobalOp::create(
                   b, map, address, coordinates,
                   getCacheHint(b, op.getEvictFirst()),
                   NVVM::TMAStoreMode::TILE, /*predicate=*/Value());
             });
  NVVM::CpAsyncBulkCommitGroupOp::create(b);
  return {};
}

void tile::populateCopyPatterns(ThreadPatterns &patterns) {
  patterns.add<CopyInOp>(lowerCopyIn);
  patterns.add<CopyOutOp>(lowerCopyOut);
  patterns.add<CopyInCommitOp>([](ThreadBuilder &b, auto, auto) {
    NVVM::CpAsyncCommitGroupOp::create(b);
    return Replacements();
  });
  patterns.add<CopyInWaitOp>([](ThreadBuilder &b, CopyInWaitOp op, auto) {
    NVVM::CpAsyncWaitGroupOp::create(b, op.getPending());
    return Replacements();
  });
  patterns.add<CopyOutWaitOp>([](ThreadBuilder &b, CopyOutWaitOp op, auto) {
    NVVM::CpAsyncBulkWaitGroupOp::create(b, op.getPending(),
                                         /*read=*/b.getUnitAttr());
    return Replacements();
  });
}
