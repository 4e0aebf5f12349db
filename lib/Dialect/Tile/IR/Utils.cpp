//===- Utils.cpp - Questions about tile IR --------------------------------===//

#include "Dialect/Tile/IR/Utils.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Interfaces/ViewLikeInterface.h"

using namespace mlir;

namespace tilegemm::tile {

bool isElementType(Type type) {
  if (auto integer = dyn_cast<IntegerType>(type))
    return integer.isSignless() &&
           llvm::is_contained({8U, 16U, 32U, 64U}, integer.getWidth());
  return isa<Float16Type, BFloat16Type, Float32Type, Float64Type,
             Float8E4M3FNType, Float8E5M2Type>(type);
}

bool isTileType(Type type) {
  auto tile = dyn_cast<RankedTensorType>(type);
  if (!tile || tile.getRank() != 2 || !isElementType(tile.getElementType()))
    return false;
  if (llvm::any_of(tile.getShape(), [](int64_t size) {
        return size < 1 || size >= kPositionPitch;
      }))
    return false;
  auto fragment = dyn_cast_if_present<FragmentAttr>(tile.getEncoding());
  return fragment ? fragment.getFragment().shape() == getTileShape(tile)
                  : !tile.getEncoding();
}

bool isMatrixType(Type type) {
  // A tensor map has at most five dimensions.
  auto matrix = dyn_cast<MemRefType>(type);
  return matrix && matrix.getRank() >= 2 && matrix.getRank() <= 5 &&
         matrix.isStrided() && !matrix.getMemorySpace() &&
         isElementType(matrix.getElementType());
}

bool isOffsetsType(Type type) {
  auto offsets = dyn_cast<MemRefType>(type);
  return offsets && offsets.getRank() == 1 && offsets.isStrided() &&
         !offsets.getMemorySpace() &&
         offsets.getElementType().isSignlessInteger(32);
}

bool isLevelType(Type type) {
  return (type.isInteger(4) || type.isInteger(8)) && !type.isSignlessInteger();
}

bool isInLaunch(Operation *op) { return op->getParentOfType<LaunchOp>(); }

Type getTileElementType(Type type) {
  if (auto buffer = dyn_cast<BufferType>(type))
    return buffer.getElementType();
  return getElementTypeOrSelf(type);
}

int64_t getElementBytes(Type type) {
  return getTileElementType(type).getIntOrFloatBitWidth() / 8;
}

TileShape getTileShape(Type type) {
  if (auto buffer = dyn_cast<BufferType>(type))
    return buffer.getShape();
  auto tile = cast<RankedTensorType>(type);
  return {tile.getDimSize(0), tile.getDimSize(1)};
}

Fragment getFragment(Type type) {
  return cast<FragmentAttr>(cast<RankedTensorType>(type).getEncoding())
      .getFragment();
}

RankedTensorType getTileType(const Fragment &fragment, Type elementType) {
  return RankedTensorType::get(
      fragment.shape(), elementType,
      FragmentAttr::get(elementType.getContext(), fragment));
}

Type getSumType(Type a, Type b) {
  Builder builder(a.getContext());
  auto isFp8 = llvm::IsaPred<Float8E4M3FNType, Float8E5M2Type>;
  if (isFp8(a) && isFp8(b))
    return builder.getF32Type();
  if (a != b)
    return nullptr;
  if (a.isF16() || a.isBF16() || a.isF32())
    return builder.getF32Type();
  if (a.isInteger(8))
    return builder.getI32Type();
  return a.isF64() ? a : nullptr;
}

std::optional<int> getContiguousDim(MemRefType type) {
  SmallVector<int64_t> strides = type.getStridesAndOffset().first;
  bool columns = strides.end()[-2] == 1, rows = strides.back() == 1;
  // Both strides are 1 in a single row or column; its length is what counts.
  if (columns && (!rows || type.getShape().back() == 1))
    return 0;
  return rows ? std::optional(1) : std::nullopt;
}

std::optional<int> getAlignedDim(Value matrix) {
  if (auto aligned = matrix.getDefiningOp<RequireAlignedOp>())
    return static_cast<int>(aligned.getDim());
  return std::nullopt;
}

bool startsWithGroup(Value index) {
  auto argument = dyn_cast<BlockArgument>(index);
  auto tiles = argument
                   ? dyn_cast<ForTilesOp>(argument.getOwner()->getParentOp())
                   : nullptr;
  return tiles && tiles.getGroupedDim() &&
         argument.getArgNumber() == *tiles.getGroupedDim() + 1;
}

/// Whether `value` is known to be a multiple of the power of two `unit`.
static bool isMultipleOf(Value value, int64_t unit, int depth = 8) {
  if (std::optional<int64_t> constant = getConstantIntValue(value))
    return *constant % unit == 0;
  if (depth == 0)
    return false;
  auto isMultiple = [&](Value part) {
    return isMultipleOf(part, unit, depth - 1);
  };
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    Operation *owner = argument.getOwner()->getParentOp();
    if (auto tiles = dyn_cast<ForTilesOp>(owner))
      return !startsWithGroup(value) &&
             tiles.getSteps()[argument.getArgNumber()] % unit == 0;
    auto loop = dyn_cast<scf::ForOp>(owner);
    return loop && loop.getInductionVar() == value &&
           isMultiple(loop.getLowerBound()) && isMultiple(loop.getStep());
  }
  Operation *op = value.getDefiningOp();
  if (isa<arith::SelectOp>(op))
    return llvm::all_of(op->getOperands().drop_front(), isMultiple);
  if (isa<arith::MulIOp>(op))
    return llvm::any_of(op->getOperands(), isMultiple);
  if (isa<arith::DivUIOp>(op)) {
    int64_t divisor = getConstantIntValue(op->getOperand(1)).value_or(0);
    return divisor < kPositionPitch && llvm::isPowerOf2_64(divisor) &&
           unit < kPositionPitch &&
           isMultipleOf(op->getOperand(0), unit * divisor, depth - 1);
  }
  return isa<arith::AddIOp, arith::SubIOp, arith::IndexCastOp,
             arith::IndexCastUIOp>(op) &&
         llvm::all_of(op->getOperands(), isMultiple);
}

int64_t getCommonDivisor(Value index, int64_t size) {
  int64_t divisor = size & -size;
  while (divisor > 1 && !isMultipleOf(index, divisor))
    divisor /= 2;
  return divisor;
}

std::optional<int> getAlignedDim(Value matrix, ValueRange indices) {
  std::optional<int> dim = getAlignedDim(matrix);
  if (dim && isMultipleOf(indices[getMemRefDim(matrix, *dim)],
                          getChunkElements(matrix.getType())))
    return dim;
  return std::nullopt;
}

Value getRootMemRef(Value matrix) {
  // Every op that makes one memref from another takes it as its first operand.
  while (Operation *op = matrix.getDefiningOp()) {
    if (op->getNumOperands() == 0 ||
        !isa<BaseMemRefType>(op->getOperand(0).getType()))
      break;
    matrix = op->getOperand(0);
  }
  return matrix;
}

ThreadGroup getThreadGroup(Operation *op) {
  auto role =
      isa<RoleOp>(op) ? cast<RoleOp>(op) : op->getParentOfType<RoleOp>();
  if (!role) {
    auto launch = isa<LaunchOp>(op) ? cast<LaunchOp>(op)
                                    : op->getParentOfType<LaunchOp>();
    return {0, static_cast<int64_t>(launch.getThreads().value_or(0))};
  }
  auto teams = static_cast<int64_t>(role.getTeams());
  ThreadGroup group{
      0, static_cast<int64_t>(role.getWarps()) / teams * kWarpThreads, teams};
  while ((role = dyn_cast_if_present<RoleOp>(role->getPrevNode())))
    group.first += static_cast<int64_t>(role.getWarps()) * kWarpThreads;
  return group;
}

SmallVector<int64_t> getPeerMasks(TileShape cluster, ArrayRef<int64_t> dims) {
  int64_t size = cluster[0] * cluster[1];
  SmallVector<int64_t> masks(size);
  for (int64_t block : llvm::seq(size)) {
    for (int64_t peer : llvm::seq(size)) {
      bool sameM = block % cluster[0] == peer % cluster[0];
      bool sameN = block / cluster[0] == peer / cluster[0];
      if ((sameM || llvm::is_contained(dims, 0)) &&
          (sameN || llvm::is_contained(dims, 1)))
        masks[block] |= int64_t{1} << peer;
    }
  }
  return masks;
}

} // namespace tilegemm::tile
