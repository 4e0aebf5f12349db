//===- HostLinker.cpp - Moving host code into another module --------------===//

#include "Pipeline/HostLinker.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"

using namespace mlir;
using namespace tilegemm;

LLVM::LLVMFuncOp HostLinker::declare(StringRef name,
                                     LLVM::LLVMFunctionType type) {
  Operation *known = symbols.lookup(name);
  if (!known) {
    ImplicitLocOpBuilder b(symbols.getOp()->getLoc(), type.getContext());
    symbols.insert(known = LLVM::LLVMFuncOp::create(b, name, type));
  }
  auto function = dyn_cast<LLVM::LLVMFuncOp>(known);
  if (function && function.getFunctionType() == type)
    return function;
  emitError(known->getLoc(), "compiled functions call '")
      << name << "', which must be an 'llvm.func' of type " << type;
  return nullptr;
}

FailureOr<HostLinker::Functions> HostLinker::link(ModuleOp code) {
  auto ops = llvm::to_vector(llvm::make_pointer_range(code.getOps()));
  for (auto function : code.getOps<LLVM::LLVMFuncOp>())
    if (function.isExternal() &&
        !declare(function.getName(), function.getFunctionType()))
      return failure();

  Functions functions;
  DenseMap<StringAttr, StringAttr> newNames;
  auto move = [&](Operation *op) {
    op->remove();
    return symbols.insert(op);
  };
  for (Operation *op : ops) {
    StringAttr name = SymbolTable::getSymbolName(op);
    if (auto global = dyn_cast<LLVM::GlobalOp>(op)) {
      StringAttr &shared = data[global.getValueAttr()];
      if (!shared)
        shared = move(global);
      newNames[name] = shared;
    } else if (auto function = cast<LLVM::LLVMFuncOp>(op);
               !function.isExternal()) {
      function.setLinkage(LLVM::Linkage::Internal);
      function.setPrivate();
      functions[name] = function;
      newNames[name] = move(function);
    }
  }

  for (auto &function : functions) {
    function.second.walk([&](Operation *op) {
      if (auto address = dyn_cast<LLVM::AddressOfOp>(op))
        address.setGlobalName(
            newNames.at(address.getGlobalNameAttr().getAttr()));
      else if (auto call = dyn_cast<LLVM::CallOp>(op))
        if (StringAttr name = newNames.lookup(call.getCalleeAttr().getAttr()))
          call.setCallee(name.getValue());
    });
  }
  return functions;
}
