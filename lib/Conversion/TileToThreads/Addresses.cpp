//===- Addresses.cpp - Where a thread finds an element --------------------===//

#include "Conversion/TileToThreads/Addresses.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

namespace {
/// What a kernel needs of a matrix. The host computes it.
struct MatrixValues {
  Value start;
  SmallVector<Value> sizes, strideBytes;
};
} // namespace

static MatrixValues describeOnHost(ThreadBuilder &device, Value matrix) {
  ImplicitLocOpBuilder b(device.getLoc(), device);
  b.setInsertionPoint(device.getLaunch());
  auto metadata = memref::ExtractStridedMetadataOp::create(b, matrix);
  auto get = [&](OpFoldResult value) {
    return Int(b, getValueOrCreateConstantIndexOp(b, b.getLoc(), value));
  };
  int64_t bytes = getElementBytes(matrix.getType());
  Int address =
      get(metadata.getConstifiedMixedOffset()) * bytes +
      memref::ExtractAlignedPointerAsIndexOp::create(b, matrix).getResult();

  MatrixValues values;
  values.start = LLVM::IntToPtrOp::create(
      b, device.getPointerType(kGlobalSpace), Value(address.toI64()));
  for (OpFoldResult size : metadata.getConstifiedMixedSizes())
    values.sizes.push_back(get(size).toI32());
  for (OpFoldResult stride : metadata.getConstifiedMixedStrides())
    values.strideBytes.push_back((get(stride) * bytes).toI64());
  if (std::optional<int> dim = getAlignedDim(matrix))
    values.strideBytes[getMemRefDim(matrix, *dim)] =
        Int(b, b.getI64Type(), bytes);
  return values;
}

Value tile::getAddress(ThreadBuilder &b, Value memref, Value index) {
  MatrixValues values = describeOnHost(b, memref);
  return b.advance(values.start, Int(b, index).toI64() * values.strideBytes[0]);
}

GlobalAddresses::GlobalAddresses(ThreadBuilder &b, Value matrix,
                                 ValueRange indices, const Layout &threads)
    : b(b) {
  MatrixValues values = describeOnHost(b, matrix);
  // Offsets have 64 bits, since a matrix may span more than 2^31 bytes. The
  // thread's part is kept apart, since loops do not change it.
  Int tileOffset(b, b.getI64Type(), 0), threadOffset = tileOffset;
  Int inside(b, b.getI1Type(), 1);
  int64_t batchDims = getMemRefDim(matrix, 0);
  for (int64_t i : llvm::seq(batchDims + 2)) {
    Int index(b, indices[i]);
    tileOffset = tileOffset + index.toI64() * values.strideBytes[i];
    if (i < batchDims) {
      inside = inside & (index.toI32() < values.sizes[i]);
      continue;
    }
    auto dim = static_cast<int>(i - batchDims);
    Int own = b.evaluate(threads, b.getThread(), dim);
    threadOffset = threadOffset + own.toI64() * values.strideBytes[i];
    first[dim] = index.toI32() + own;
    sizes[dim] = values.sizes[i];
    strides[dim] = values.strideBytes[i];
  }
  origin = b.advance(b.advance(values.start, threadOffset), tileOffset);
  batchIsInside = inside;
}

Value GlobalAddresses::get(int64_t position) {
  return b.advance(origin, Int(b, strides[0]) * coordinate(position, 0) +
                               Int(b, strides[1]) * coordinate(position, 1));
}

Int GlobalAddresses::isInside(int64_t position) {
  return hasBatch() & isInside(position, 0) & isInside(position, 1);
}

Int GlobalAddresses::isInside(int64_t position, int dim) {
  return Int(b, first[dim]) + coordinate(position, dim) < sizes[dim];
}

SharedAddresses::SharedAddresses(ThreadBuilder &b, Value buffer,
                                 BufferType type, const Layout &threads)
    : b(b), buffer(buffer), type(type), threads(threads),
      bytes(type.getByteLayout()) {}

int64_t SharedAddresses::getOffset(int64_t thread, int64_t position) const {
  int64_t at = threads(thread) + position;
  return type.getSwizzle()(bytes(coordinate(at, 0), coordinate(at, 1)));
}

Value SharedAddresses::getExact(int64_t position) {
  Value &address = known[position];
  if (address)
    return address;
  Int offset = b.i32(0);
  for (int dim : {0, 1})
    offset = offset + b.evaluate(bytes.mode(dim),
                                 b.evaluate(threads, b.getThread(), dim) +
                                     coordinate(position, dim));
  Swizzle swizzle = type.getSwizzle();
  address =
      b.advance(buffer, offset ^ ((offset >> swizzle.shift) & swizzle.mask()));
  return address;
}

Value SharedAddresses::get(int64_t position) {
  // An address costs a register, and a constant added to it costs nothing. So
  // look for a nearer position from which every thread is equally far: the
  // thread's first, or else the like place in the first swizzle pattern.
  int dim = type.getContiguousDim();
  int64_t inPattern =
      along(dim, coordinate(position, dim) % type.getPanelWidth()) +
      along(1 - dim, coordinate(position, 1 - dim) % kSwizzleLines);
  for (int64_t base : {int64_t{0}, inPattern}) {
    int64_t distance = getOffset(0, position) - getOffset(0, base);
    if (llvm::all_of(llvm::seq(threads.size()), [&](int64_t thread) {
          return getOffset(thread, position) - getOffset(thread, base) ==
                 distance;
        }))
      return b.advance(getExact(base), b.i32(distance));
  }
  return getExact(position);
}
