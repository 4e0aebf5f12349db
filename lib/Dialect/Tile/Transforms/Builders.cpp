//===- Builders.cpp - IR that several passes build ------------------------===//

#include "Dialect/Tile/Transforms/Builders.h"

#include "mlir/IR/Matchers.h"
#include "tilegemm/Runtime/ABI.h"

using namespace mlir;

namespace tilegemm::tile {

Int getSize(ImplicitLocOpBuilder &b, Value memref, int64_t dim) {
  auto type = cast<MemRefType>(memref.getType());
  if (dim < 0)
    dim += type.getRank();
  if (!type.isDynamicDim(dim))
    return Int::index(b, type.getDimSize(dim));
  return {b, b.createOrFold<memref::DimOp>(memref, dim)};
}

void buildIf(ImplicitLocOpBuilder &b, Value condition,
             function_ref<void()> body) {
  if (matchPattern(condition, m_Zero()))
    return;
  OpBuilder::InsertionGuard guard(b);
  if (!matchPattern(condition, m_Constant()))
    b.setInsertionPoint(scf::IfOp::create(b, condition, false).thenYield());
  body();
}

ValueRange buildIfElse(ImplicitLocOpBuilder &b, Value condition,
                       function_ref<SmallVector<Value>()> thenBody,
                       function_ref<SmallVector<Value>()> elseBody) {
  // The callbacks receive `b` itself, moved into their blocks.
  auto yielding = [&](function_ref<SmallVector<Value>()> body) {
    return
        [&b, body](OpBuilder &, Location) { scf::YieldOp::create(b, body()); };
  };
  return scf::IfOp::create(b, condition, yielding(thenBody), yielding(elseBody))
      .getResults();
}

void buildElected(ImplicitLocOpBuilder &b, function_ref<void()> body) {
  OpBuilder::InsertionGuard guard(b);
  if (!b.getBlock()->getParent()->getParentOfType<ElectOp>())
    b.setInsertionPointToStart(ElectOp::create(b).getBody());
  body();
}

Value allocateBuffers(Operation *op, BufferType type, int64_t count) {
  Block *body = op->getParentOfType<LaunchOp>().getBody();
  OpBuilder b(body, llvm::find_if_not(*body, llvm::IsaPred<AllocOp>));
  return AllocOp::create(b, op->getLoc(), type, count, /*offset=*/nullptr);
}

Value buildZeros(ImplicitLocOpBuilder &b, Type tileType) {
  Value zero =
      arith::ConstantOp::create(b, b.getZeroAttr(getTileElementType(tileType)));
  return FillOp::create(b, tileType, zero);
}

bool isZeros(Value tile) {
  auto fill = tile.getDefiningOp<FillOp>();
  return fill && (matchPattern(fill.getValue(), m_PosZeroFloat()) ||
                  matchPattern(fill.getValue(), m_Zero()));
}

Value buildMap(ImplicitLocOpBuilder &b, ValueRange tiles,
               function_ref<Value(ValueRange)> body) {
  auto first = cast<RankedTensorType>(tiles.front().getType());
  auto map = MapOp::create(b, TypeRange(first), tiles);
  OpBuilder::InsertionGuard guard(b);
  Block *block = b.createBlock(&map.getRegion());
  for (Value tile : tiles)
    block->addArgument(getElementTypeOrSelf(tile), b.getLoc());
  Value element = body(block->getArguments());
  YieldOp::create(b, element);
  map.getResult(0).setType(first.clone(element.getType()));
  return map.getResult(0);
}

Value buildAdd(ImplicitLocOpBuilder &b, Value lhs, Value rhs) {
  if (lhs.getType().isInteger())
    return arith::AddIOp::create(b, lhs, rhs);
  return arith::AddFOp::create(b, lhs, rhs);
}

Value buildSum(ImplicitLocOpBuilder &b, ValueRange tiles) {
  return buildMap(b, tiles, [&](ValueRange terms) {
    Value total = terms.front();
    for (Value term : terms.drop_front())
      total = buildAdd(b, total, term);
    return total;
  });
}

Value roundToTF32(ImplicitLocOpBuilder &b, Value tile) {
  // Tensor cores ignore the low 13 bits, so adding half of that rounds. A NaN
  // must be replaced, since its payload may lie in those bits or overflow.
  constexpr int64_t kHalfUlp = 1 << 12, kQuietNaN = 0x7fc00000;
  return buildMap(b, tile, [&](ValueRange x) {
    Int bits(b, arith::BitcastOp::create(b, b.getI32Type(), x[0]));
    Int isNumber(
        b, arith::CmpFOp::create(b, arith::CmpFPredicate::ORD, x[0], x[0]));
    return arith::BitcastOp::create(
        b, b.getF32Type(), isNumber.select(bits + kHalfUlp, kQuietNaN));
  });
}

void shiftTile(Operation *op, int dim, Int::Operand offset) {
  ImplicitLocOpBuilder b(op->getLoc(), op);
  auto shift = [&](OpOperand &index) {
    index.set(Int(b, index.get()) + offset);
  };
  if (auto iota = dyn_cast<IotaOp>(op);
      iota && std::cmp_equal(iota.getDim(), dim))
    shift(iota.getStartMutable());
  if (isa<LoadOp, StoreOp>(op))
    shift(op->getOpOperands().take_back(2)[dim]);
}

SmallVector<MmaOp> findSiblingProducts(MmaOp first) {
  SmallVector<MmaOp> products = {first};
  auto isProduct = [&](Value value) {
    return llvm::is_contained(products, value.getDefiningOp());
  };
  while (auto next =
             dyn_cast_if_present<MmaOp>(products.back()->getNextNode())) {
    if (next.getA() != first.getA() || next.getType() != first.getType() ||
        next.getInstruction() != first.getInstruction() ||
        next.getTf32() != first.getTf32() ||
        llvm::any_of(next.getOperands(), isProduct))
      break;
    products.push_back(next);
  }
  return products;
}

OpResult getAccumulatedResult(MmaOp mma) {
  auto loop = dyn_cast<scf::ForOp>(mma->getParentOp());
  auto carried = dyn_cast<BlockArgument>(mma.getAcc());
  if (!loop || !carried || carried.getOwner() != loop.getBody() ||
      !carried.hasOneUse() || !mma->hasOneUse() ||
      loop.getTiedLoopYieldedValue(carried)->get() != mma)
    return {};
  return loop.getTiedLoopResult(carried);
}

Value buildTranspose(ImplicitLocOpBuilder &b, Value matrix) {
  auto order = llvm::to_vector(llvm::seq<unsigned>(getMemRefDim(matrix, 2)));
  std::swap(order.end()[-2], order.back());
  return memref::TransposeOp::create(
      b, matrix,
      AffineMapAttr::get(AffineMap::getPermutationMap(order, b.getContext())));
}

Value allocateCopy(ImplicitLocOpBuilder &b, Value matrix, int dim, bool pad,
                   Type elementType) {
  int64_t rank = cast<MemRefType>(matrix.getType()).getRank();
  auto order = llvm::to_vector(llvm::seq<unsigned>(rank));
  if (dim == 0)
    std::swap(order[rank - 2], order[rank - 1]);
  SmallVector<OpFoldResult> sizes;
  for (unsigned source : order)
    sizes.push_back(getAsOpFoldResult(getSize(b, matrix, source)));

  // A chunk would do, but TMA is slow on lines that straddle cache lines.
  std::optional<int64_t> length = getConstantIntValue(sizes.back());
  if (pad && !(length && *length % getChunkElements(elementType) == 0)) {
    int64_t unit = 128 / getElementBytes(elementType);
    sizes.back() = getAsOpFoldResult(
        getSize(b, matrix, order.back()).ceilDiv(unit) * unit);
  }
  auto copy = memref::AllocOp::create(b, sizes, elementType);
  copy.setAlignment(TILEGEMM_WORKSPACE_ALIGNMENT);
  return dim == 1 ? copy : buildTranspose(b, copy);
}

ValueRange buildTileLoop(ImplicitLocOpBuilder &b, Value matrix, TileShape shape,
                         ScheduleAttr schedule) {
  SmallVector<Value> bounds;
  for (int64_t dim : llvm::seq(getMemRefDim(matrix, 2)))
    bounds.push_back(getSize(b, matrix, dim));
  SmallVector<int64_t> steps(bounds.size() - 2, 1);
  llvm::append_range(steps, shape);
  b.setInsertionPointToStart(LaunchOp::create(b, schedule).getBody());
  b.setInsertionPointToStart(ForTilesOp::create(b, bounds, steps).getBody());
  return b.getBlock()->getArguments();
}

Value addOuterDim(ForTilesOp tiles, Value bound) {
  SmallVector<Value> bounds = {bound};
  SmallVector<int64_t> steps = {1};
  llvm::append_range(bounds, tiles.getBounds());
  llvm::append_range(steps, tiles.getSteps());
  tiles.getBoundsMutable().assign(bounds);
  tiles.setSteps(steps);
  return tiles.getBody()->insertArgument(0U, bound.getType(), tiles.getLoc());
}

/// A tile of about 16 KiB whose lines are long in both matrices.
static TileShape getCopyTile(Value from, Type elementType, int dim) {
  int64_t bytes = getElementBytes(elementType);
  TileShape tile;
  if (guessContiguousDim(from) != dim) {
    tile.fill(bytes == 1 ? 128 : 64);
    return tile;
  }
  tile[dim] = 512 / bytes;
  tile[1 - dim] = 32;
  return tile;
}

Value buildWorkspaceCopy(ImplicitLocOpBuilder &b, Value matrix, int dim,
                         bool pad, Type elementType, ElementFn convert) {
  Value copy = allocateCopy(b, matrix, dim, pad, elementType);
  if (pad)
    copy = RequireAlignedOp::create(b, copy, dim);
  TileShape shape = getCopyTile(matrix, elementType, dim);

  OpBuilder::InsertionGuard guard(b);
  ValueRange indices = buildTileLoop(b, copy, shape);
  Value tile = LoadOp::create(
      b, RankedTensorType::get(shape, getElementTypeOrSelf(matrix)), matrix,
      indices);
  if (convert)
    tile = buildMap(b, tile, [&](ValueRange x) { return convert(b, x[0]); });
  StoreOp::create(b, tile, copy, indices);
  return copy;
}

} // namespace tilegemm::tile
