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

LogicalResult WgmmaOp::verify() {
  Type a = getAType(), b = getBType();
  auto isFp8 = llvm::IsaPred<Float8E4M3FNType, Float8E5M2Type>;
  auto isByte = [](Type type) {
    return type.isInteger(8) && !type.isSignlessInteger();
  };
  bool halves = a == b && (a.isF16() || a.isBF16());
  bool bytes = isByte(a) && isByte(b);
  if (!halves && !bytes && !(isFp8(a) && isFp8(b)) && !(a == b && a.isTF32()))
    return emitOpError("cannot multiply ") << a << " by " << b;
  if (getTransposed() && !halves)
    return emitOpError("can transpose only f16 and bf16");
  if (getA().size() != 4)
    return emitOpError("expects 4 registers of A");

  Builder builder(getContext());
  Type sum = bytes ? Type(builder.getI32Type()) : builder.getF32Type();
  ArrayRef<Type> sums = cast<LLVM::LLVMStructType>(getType()).getBody();
  size_t n = 2 * sums.size();
  if (n == 0 || n > 256 || n % (bytes && n > 24 ? 16 : 8) != 0 ||
      !llvm::all_equal(sums) || sums.front() != sum)
    return emitOpError("expects N / 2 sums of ")
           << sum << ", for an N that wgmma has";
  return success();
}
