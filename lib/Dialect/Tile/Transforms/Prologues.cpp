//===- Prologues.cpp - Elementwise work on a product's operands -----------===//

#include "Dialect/Tile/Transforms/Prologues.h"

#include "Dialect/Tile/Transforms/Broadcasts.h"
#include "Dialect/Tile/Transforms/Builders.h"

using namespace mlir;

namespace tilegemm::tile {

/// Gives each side the attributes of the other's transpose.
static void swapAttributes(GemmOp::Properties &gemm) {
  auto turn = [](DenseI64ArrayAttr &a, DenseI64ArrayAttr &b) {
    std::swap(a, b);
    for (DenseI64ArrayAttr *block : {&a, &b})
      if (*block)
        *block = DenseI64ArrayAttr::get(block->getContext(),
                                        {(*block)[1], (*block)[0]});
  };
  turn(gemm.repeat_a, gemm.repeat_b);
  turn(gemm.scale_block_a, gemm.scale_block_b);
  std::swap(gemm.packed_a, gemm.packed_b);
  std::swap(gemm.unsigned_a, gemm.unsigned_b);
}

static void swapOperands(function_ref<MutableOperandRange(int)> getRange) {
  std::array<SmallVector<Value>, 2> values;
  for (int side : {0, 1})
    llvm::append_range(values[side], OperandRange(getRange(side)));
  for (int side : {0, 1})
    getRange(side).assign(values[1 - side]);
}

void transposeProduct(GemmOp gemm) {
  ImplicitLocOpBuilder b(gemm.getLoc(), gemm);
  // An input that is also an output must remain the same value.
  DenseMap<Value, Value> views;
  for (OpOperand &operand : gemm->getOpOperands()) {
    if (operand.get() == gemm.getOffsets())
      continue;
    Value &view = views[operand.get()];
    if (!view) {
      view = buildTranspose(b, operand.get());
      // Or else the product would get kernels for other alignments after all.
      if (std::optional<int> dim = getAlignedDim(operand.get());
          dim && !isBroadcast(operand.get()))
        view = RequireAlignedOp::create(b, view, 1 - *dim);
    }
    operand.set(view);
  }

  Value lhs = gemm.getA();
  gemm.getAMutable().set(gemm.getB().front());
  gemm.getBMutable().assign(lhs);
  swapOperands([&](int side) { return Factor(gemm, side).getInputs(); });
  swapOperands([&](int side) {
    return side == 0 ? gemm.getAScaleMutable() : gemm.getBScaleMutable();
  });
  Region aPrologue;
  aPrologue.takeBody(gemm.getAPrologue());
  gemm.getAPrologue().takeBody(gemm.getBPrologue());
  gemm.getBPrologue().takeBody(aPrologue);
  swapAttributes(gemm.getProperties());

  int64_t rows = getMemRefDim(gemm.getOutputs().front(), 0);
  for (IndexOp index : gemm.getEpilogue().getOps<IndexOp>())
    if (index.getDim() >= rows)
      index.setDim(index.getDim() == rows ? rows + 1 : rows);
}

void splitPrologue(Factor factor, int dim) {
  ImplicitLocOpBuilder b(factor.gemm.getLoc(), factor.gemm);
  SmallVector<Value> sources = factor.getSources();
  Value result =
      allocateCopy(b, sources.front(), dim, /*pad=*/false, factor.getType());
  ElementwiseOp::create(b, sources, result)
      .getRegion()
      .takeBody(factor.getPrologue());
  factor.getInputs().clear();
  factor.getOperands().front().set(result);
}

bool isBroadcast(Value matrix) { return !getBroadcastDims(matrix).empty(); }

std::optional<SmallVector<OpOperand *>> findPrologueLoads(Value tile) {
  auto last = tile.getDefiningOp<MapOp>();
  if (!last)
    return std::nullopt;
  SetVector<Operation *> maps;
  maps.insert(last);
  SmallVector<OpOperand *> loads;
  for (size_t i = 0; i < maps.size(); ++i) {
    for (OpOperand &input : maps[i]->getOpOperands()) {
      Operation *source = input.get().getDefiningOp();
      if (!isa_and_present<MapOp, UnpackOp, LoadOp, RepeatOp, IotaOp, FillOp>(
              source))
        return std::nullopt;
      if (isa<MapOp, UnpackOp>(source))
        maps.insert(source);
      else if (isa<LoadOp>(source))
        loads.push_back(&input);
    }
  }
  return loads;
}

} // namespace tilegemm::tile
