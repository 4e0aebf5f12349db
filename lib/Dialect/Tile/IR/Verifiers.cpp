//===- Verifiers.cpp - Checks that ops of several levels share ------------===//

#include "Dialect/Tile/IR/Verifiers.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace tilegemm::tile {

FailureOr<Type> verifyProduct(Operation *op, Type a, Type b, bool anyUnsigned,
                              bool tf32) {
  a = getTileElementType(a);
  b = getTileElementType(b);
  Type sum = getSumType(a, b);
  if (!sum)
    return op->emitOpError("cannot multiply ") << a << " by " << b;
  if (anyUnsigned && !a.isInteger())
    return op->emitOpError("only integers can be unsigned");
  if (tf32 && !a.isF32())
    return op->emitOpError("only f32 can be rounded to tf32");
  return sum;
}

bool isScalarArith(Operation *op) {
  return isa_and_present<arith::ArithDialect, math::MathDialect>(
             op->getDialect()) &&
         llvm::all_of(op->getResultTypes(),
                      [](Type type) { return type.isIntOrIndexOrFloat(); });
}

LogicalResult verifyComputable(Operation *op) {
  // Such a cast stands for a load from memory, so its user is at fault.
  if (isa<arith::BitcastOp>(op) && op->getResult(0).getType().isFloat() &&
      !isElementType(op->getResult(0).getType()) && !op->use_empty() &&
      failed(verifyComputable(*op->user_begin())))
    return failure();
  if (isa<arith::ScalingExtFOp>(op))
    return op->emitOpError(
        "is supported only in linalg, with a scale of f8E8M0FNU");
  for (ValueRange values :
       {ValueRange(op->getOperands()), ValueRange(op->getResults())})
    for (Type type : values.getTypes())
      if (type.isFloat()
              ? !isElementType(type)
              : type.isInteger() && type.getIntOrFloatBitWidth() > 64)
        return op->emitOpError("cannot use ") << type << " in a kernel";
  // LLVM's NVPTX back end drops the mode.
  auto truncation = dyn_cast<arith::TruncFOp>(op);
  constexpr auto kNearest = arith::RoundingMode::to_nearest_even;
  if (truncation && truncation.getRoundingmode().value_or(kNearest) != kNearest)
    return op->emitOpError("can only round to nearest even in a kernel");
  if (isa<arith::ScalingTruncFOp>(op))
    return op->emitOpError("is not supported in a kernel");
  return success();
}

LogicalResult verifyScalarRegion(Region &region, TypeRange arguments,
                                 TypeRange results) {
  Operation *op = region.getParentOp();
  Block &body = region.front();
  if (TypeRange(body.getArguments()) != arguments)
    return op->emitOpError("expects a region that takes (") << arguments << ")";
  auto yield = dyn_cast<YieldOp>(body.back());
  if (!yield || TypeRange(yield.getValues()) != results)
    return op->emitOpError("expects a region that yields (") << results << ")";
  for (Operation &inner : body.without_terminator()) {
    if (!isScalarArith(&inner) && !isa<IndexOp>(inner))
      return inner.emitOpError("is not an arith or math op on scalars");
    if (failed(verifyComputable(&inner)))
      return failure();
  }
  return success();
}

LogicalResult verifyFromHost(Operation *op, Value matrix) {
  if (matrix.getParentRegion()->getParentOfType<LaunchOp>())
    return op->emitOpError("the matrix must be defined outside the launch");
  return success();
}

LogicalResult verifyAccess(Operation *op, Value matrix, ValueRange indices,
                           Type tile) {
  auto type = cast<MemRefType>(matrix.getType());
  if (std::cmp_not_equal(indices.size(), type.getRank()))
    return op->emitOpError("expects ")
           << type.getRank() << " indices, not " << indices.size();
  if (type.getElementType() != getTileElementType(tile))
    return op->emitOpError("the matrix holds ")
           << type.getElementType() << ", but the tile "
           << getTileElementType(tile);
  return verifyFromHost(op, matrix);
}

LogicalResult verifyCopy(Operation *op, Value matrix, ValueRange indices,
                         BufferType buffer, CopyKind kind,
                         std::optional<ArrayRef<int64_t>> multicast,
                         bool tf32) {
  if (failed(verifyAccess(op, matrix, indices, buffer)))
    return failure();
  int dim = buffer.getContiguousDim();
  if (getAlignedDim(matrix) != dim)
    return op->emitOpError("the matrix must come from 'tile.require_aligned' "
                           "along ")
           << dim;
  if (kind != CopyKind::Tma && (multicast || tf32))
    return op->emitOpError("only tma can multicast or round");
  if (multicast && llvm::any_of(*multicast, [](int64_t along) {
        return along != 0 && along != 1;
      }))
    return op->emitOpError("can multicast along dimensions 0 and 1 only");
  if (tf32 && !buffer.getElementType().isF32())
    return op->emitOpError("only f32 can be rounded to tf32");
  if (kind != CopyKind::Tma)
    return success();
  if (buffer.getAtomBytes() != kChunkBytes)
    return op->emitOpError("tma needs a buffer with atoms of ")
           << kChunkBytes << " bytes, not " << buffer.getAtomBytes();

  // Each block copies an equal share of the lines, in whole swizzle patterns.
  TileShape cluster = op->getParentOfType<LaunchOp>().getClusterShape();
  int64_t sharers = llvm::popcount(static_cast<uint64_t>(
      getPeerMasks(cluster, multicast.value_or(ArrayRef<int64_t>())).front()));
  int64_t lines = buffer.getShape()[1 - dim];
  if (lines % (8 * sharers) != 0)
    return op->emitOpError("tma needs a multiple of ")
           << 8 * sharers << " lines, not " << lines;
  return success();
}

LogicalResult verifyWindow(Operation *op, Type whole, Type window,
                           ArrayRef<int64_t> offsets) {
  if (getTileElementType(whole) != getTileElementType(window))
    return op->emitOpError("cannot change the element type");
  for (auto [size, part, offset] :
       llvm::zip_equal(getTileShape(whole), getTileShape(window), offsets))
    if (offset < 0 || offset % part != 0 || offset > size - part)
      return op->emitOpError("a window of ")
             << part << " must start at a multiple of that, within " << size
             << ", not at " << offset;
  return success();
}

LogicalResult verifySameTile(Operation *op, Type lhs, Type rhs) {
  if (getTileShape(lhs) != getTileShape(rhs) ||
      getTileElementType(lhs) != getTileElementType(rhs))
    return op->emitOpError("cannot change the shape or the element type");
  return success();
}

} // namespace tilegemm::tile
