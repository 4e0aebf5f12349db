//===- ThreadLevel.cpp - The ops that upstream lacks for a thread ---------===//

#include "Dialect/Tile/IR/Utils.h"

using namespace mlir;
using namespace tilegemm::tile;

LogicalResult AsMemRefOp::verify() {
  auto space = dyn_cast_if_present<IntegerAttr>(getType().getMemorySpace());
  if (!getType().getLayout().isIdentity() || !space ||
      space.getValue() != getAddress().getType().getAddressSpace())
    return emitOpError("gives a plain memref in the pointer's address space");
  return success();
}

LogicalResult MmaSyncOp::verify() {
  Builder builder(getContext());
  auto isFp8 = llvm::IsaPred<Float8E4M3FNType, Float8E5M2Type>;
  ArrayRef<int64_t> shape = getShape();
  int64_t k = shape[2];
  bool fp8 = isFp8(getAType()) && isFp8(getBType()) && k == 32;
  bool f64 = getAType().isF64() && getBType().isF64() &&
             llvm::is_contained({4, 8, 16}, k);
  if (shape[0] != 16 || shape[1] != 8 || (!fp8 && !f64))
    return emitOpError("is m16n8k32 on fp8, or m16n8k4, k8 or k16 on f64");

  Type operand = fp8 ? Type(builder.getI32Type()) : builder.getF64Type();
  Type sum = fp8 ? builder.getF32Type() : builder.getF64Type();
  int64_t bRegisters = fp8 ? 2 : k / 4;
  auto has = [](ValueRange values, int64_t count, Type type) {
    return llvm::equal(values.getTypes(), SmallVector<Type>(count, type));
  };
  if (!has(getA(), 2 * bRegisters, operand) ||
      !has(getB(), bRegisters, operand) || !has(getC(), 4, sum) ||
      !has(getD(), 4, sum))
    return emitOpError("expects ")
           << 2 * bRegisters << " and " << bRegisters << " registers of "
           << operand << ", and 4 of " << sum;
  return success();
}
