//===- DecodeMath.cpp - Finds the model of a call -------------------------===//
//
// A kernel may call the intrinsics of the special function unit, and libdevice.
//
//===----------------------------------------------------------------------===//

#include "Simulator/Instructions/Instructions.h"
#include "Simulator/Loader/Instrumenter.h"

#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace tilegemm::sim;

static Semantics decodeIntrinsic(LLVM::CallIntrinsicOp call) {
  auto function =
      llvm::StringSwitch<std::optional<Approximation>>(call.getIntrin())
          .Case("llvm.nvvm.ex2.approx.ftz.f32", Approximation::Exp2)
          .Case("llvm.nvvm.lg2.approx.ftz.f", Approximation::Log2)
          .Case("llvm.nvvm.rcp.approx.ftz.f", Approximation::Reciprocal)
          .Case("llvm.nvvm.rsqrt.approx.ftz.f", Approximation::Rsqrt)
          .Case("llvm.nvvm.sqrt.approx.ftz.f", Approximation::Sqrt)
          .Case("llvm.tanh.f32", Approximation::Tanh)
          .Default(std::nullopt);
  if (!function || call->getNumOperands() != 1 || !call.getType(0).isF32())
    return nullptr;
  return approximate(*function);
}

static Semantics decode(Operation *op) {
  Type type = op->getNumResults() == 1 ? op->getResult(0).getType() : nullptr;
  if (!isa_and_present<Float32Type, Float64Type>(type) ||
      llvm::any_of(op->getOperandTypes(),
                   [&](Type operand) { return operand != type; }))
    return nullptr;
  if (auto intrinsic = dyn_cast<LLVM::CallIntrinsicOp>(op))
    return decodeIntrinsic(intrinsic);
  return callLibdevice(cast<LLVM::CallOp>(op).getCallee().value_or(""),
                       type.isF32(), op->getNumOperands());
}

LogicalResult tilegemm::sim::decodeMathCall(Instrumenter &instrumenter,
                                            Operation *op) {
  Semantics semantics = decode(op);
  if (!semantics)
    return op->emitError("cannot simulate a call");
  instrumenter.replace(op, std::move(semantics), op->getOperands());
  return success();
}
