//===- Joins.cpp - The ops for sums that several blocks share -------------===//

#include "Dialect/Tile/IR/Verifiers.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

static LogicalResult verifySum(Operation *op, Type tile) {
  Type element = getElementTypeOrSelf(tile);
  if (element.isF32() || element.isF64() || element.isInteger(32))
    return success();
  return op->emitOpError("takes sums of f32, f64 or i32, not ") << element;
}

/// Checks that the partial sums are alike, and so are the body's arguments.
static LogicalResult verifyJoin(Operation *op, ValueRange partials) {
  TypeRange sums = op->getRegion(0).getArgumentTypes();
  if (partials.empty() || sums.size() != partials.size() ||
      !llvm::all_equal(partials.getTypes()) || !llvm::all_equal(sums) ||
      !isTileType(sums.front()))
    return op->emitOpError("needs partial sums of one type, and a tile for "
                           "each in its body");
  return verifySum(op, partials.front().getType());
}

/// Checks that `count` tiles fit a row from column `offset` on.
static LogicalResult verifyRows(Operation *op, MemRefType rows, Type type,
                                int64_t offset, int64_t count) {
  auto tile = cast<RankedTensorType>(type);
  int64_t chunk = getChunkElements(tile);
  if (rows.getRank() != 2 || !rows.getLayout().isIdentity() ||
      rows.getElementType() != tile.getElementType() || rows.isDynamicDim(1) ||
      rows.getDimSize(1) % chunk != 0 || offset < 0 || offset % chunk != 0 ||
      rows.getDimSize(1) - offset < count * tile.getNumElements())
    return op->emitOpError("needs compact rows of whole chunks, with room for ")
           << count * tile.getNumElements() << " of " << tile.getElementType();
  return success();
}

static LogicalResult verifyCounters(Operation *op, MemRefType counters) {
  if (counters.getRank() != 2 || counters.getDimSize(0) != 1 ||
      !counters.getLayout().isIdentity() ||
      !counters.getElementType().isInteger(32))
    return op->emitOpError("needs one compact row of i32 counters");
  return success();
}

/// Checks that the registers of all threads take no more room than the tile.
static LogicalResult verifyRegisters(Operation *op, RankedTensorType tile) {
  Fragment fragment = getFragment(tile);
  if (fragment.threads().size() * fragment.values().size() !=
      tile.getNumElements())
    return op->emitOpError("cannot move a tile of which threads hold copies");
  return verifySum(op, tile);
}

int64_t JoinClusterOp::getOwners() {
  return getTileShape(getPartials().front().getType())[1] /
         getTileShape(getBody()->getArgument(0).getType())[1];
}

LogicalResult JoinClusterOp::verify() {
  if (failed(verifyJoin(*this, getPartials())))
    return failure();
  int64_t depth = (*this)->getParentOfType<LaunchOp>().getClusterDepth();
  if (depth == 1)
    return emitOpError("needs a launch with a depth");
  auto whole = cast<RankedTensorType>(getPartials().front().getType());
  Type share = getBody()->getArgument(0).getType();
  if (share == whole)
    return success();
  std::optional<Fragment> slice;
  if (whole.getEncoding())
    slice =
        getFragment(whole).slice({whole.getDimSize(0), getTileShape(share)[1]});
  if (!slice || share != getTileType(*slice, whole.getElementType()) ||
      getOwners() > depth)
    return emitOpError("gives its body a slice of the columns, of which there "
                       "are at most ")
           << depth;
  return success();
}

LogicalResult JoinOp::verify() {
  if (failed(verifyJoin(*this, getPartials())))
    return failure();
  Type tile = getPartials().front().getType();
  if (getBody()->getArgument(0).getType() != tile)
    return emitOpError("gives its body tiles like the partial sums");
  if (failed(verifyRows(*this, getRows().getType(), tile, 0,
                        std::ssize(getPartials()))))
    return failure();
  return verifyCounters(*this, getCounters().getType());
}

LogicalResult SendOp::verify() {
  if (failed(verifyRegisters(*this, getValue().getType())))
    return failure();
  return verifySameTile(*this, getValue().getType(), getBuffer().getType());
}

LogicalResult ReceiveOp::verify() {
  if (failed(verifyRegisters(*this, getType())))
    return failure();
  return verifySameTile(*this, getBuffer().getType(), getType());
}

LogicalResult StashOp::verify() {
  if (failed(verifyRegisters(*this, getValue().getType())))
    return failure();
  return verifyRows(*this, getRows().getType(), getValue().getType(),
                    getOffsetAttr().getInt(), 1);
}

LogicalResult UnstashOp::verify() {
  if (failed(verifyRegisters(*this, getType())))
    return failure();
  return verifyRows(*this, getRows().getType(), getType(),
                    getOffsetAttr().getInt(), 1);
}

LogicalResult CountOp::verify() {
  return verifyCounters(*this, getCounters().getType());
}

LogicalResult StoreAsyncOp::verify() {
  size_t count = getWords().size();
  if (!llvm::isPowerOf2_64(count) || !llvm::all_equal(getWords().getTypes()) ||
      std::cmp_greater(count * getElementBytes(getWords().front().getType()),
                       kChunkBytes))
    return emitOpError("stores 1, 2 or 4 words of one type, and at most ")
           << kChunkBytes << " bytes";
  return success();
}
