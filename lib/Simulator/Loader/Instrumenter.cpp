//===- Instrumenter.cpp - Makes a kernel call the models ------------------===//
//
// Emits the stores, the call and the loads that stand for one instruction.
//
//===----------------------------------------------------------------------===//

#include "Simulator/Loader/Instrumenter.h"

using namespace mlir;
using namespace tilegemm::sim;

std::string tilegemm::sim::describeLocation(Location loc) {
  if (auto file = loc->findInstanceOf<FileLineColLoc>())
    return llvm::formatv("{0}:{1}:{2}", file.getFilename().getValue(),
                         file.getLine(), file.getColumn());
  return "<unknown>:0:0";
}

Instrumenter::Instrumenter(LLVM::LLVMFuncOp kernel, Program &program)
    : kernel(kernel), builder(kernel), program(program) {
  Location loc = kernel.getLoc();
  Type pointer = builder.getType<LLVM::LLVMPointerType>();
  Type none = builder.getType<LLVM::LLVMVoidType>();
  execute = LLVM::LLVMFuncOp::create(
      builder, loc, kExecuteSymbol,
      LLVM::LLVMFunctionType::get(none, {pointer, builder.getI32Type()}));

  Block &entry = kernel.front();
  thread = entry.addArgument(pointer, loc);
  slots = entry.addArgument(pointer, loc);
  kernel.setFunctionType(LLVM::LLVMFunctionType::get(
      none, llvm::to_vector(entry.getArgumentTypes())));
  // Nothing that describes the function to a GPU applies on the host.
  kernel.removeArgAttrsAttr();
  kernel->setDiscardableAttrs(builder.getDictionaryAttr({}));
  kernel.setCConv(LLVM::CConv::C);
}

Value Instrumenter::getConstant(int32_t value) {
  return LLVM::ConstantOp::create(builder, kernel.getLoc(),
                                  builder.getI32Type(), value);
}

Value Instrumenter::getSlot(Location loc, size_t index) {
  program.numSlots = std::max(program.numSlots, index + 1);
  if (index == 0)
    return slots;
  return LLVM::GEPOp::create(builder, loc, slots.getType(),
                             builder.getI64Type(), slots,
                             ArrayRef<LLVM::GEPArg>{int32_t(index)});
}

SmallVector<Value> Instrumenter::call(Operation *source, Semantics semantics,
                                      ValueRange operands,
                                      TypeRange resultTypes) {
  Location loc = source->getLoc();
  size_t slot = 0;
  auto store = [&](Value value) {
    LLVM::StoreOp::create(builder, loc, value, getSlot(loc, slot++));
  };
  for (Value operand : operands) {
    auto fields = dyn_cast<LLVM::LLVMStructType>(operand.getType());
    if (!fields) {
      store(operand);
      continue;
    }
    for (int64_t i = 0, e = fields.getBody().size(); i < e; ++i)
      store(LLVM::ExtractValueOp::create(builder, loc, operand, i));
  }

  LLVM::CallOp::create(
      builder, loc, execute,
      ValueRange{thread, getConstant(program.instructions.size())});
  program.instructions.push_back({source->getName().getStringRef().str(),
                                  describeLocation(loc), std::move(semantics)});

  slot = 0;
  auto load = [&](Type type) -> Value {
    return LLVM::LoadOp::create(builder, loc, type, getSlot(loc, slot++));
  };
  return llvm::map_to_vector(resultTypes, [&](Type type) -> Value {
    auto fields = dyn_cast<LLVM::LLVMStructType>(type);
    if (!fields)
      return load(type);
    Value result = LLVM::PoisonOp::create(builder, loc, type);
    for (auto [i, field] : llvm::enumerate(fields.getBody()))
      result = LLVM::InsertValueOp::create(builder, loc, result, load(field),
                                           int64_t(i));
    return result;
  });
}

void Instrumenter::replace(Operation *op, Semantics semantics,
                           ValueRange operands) {
  op->replaceAllUsesWith(
      call(op, std::move(semantics), operands, op->getResultTypes()));
  op->erase();
}
