//===- HostLinker.h - Moving host code into another module ------*- C++ -*-===//

#ifndef TILEGEMM_PIPELINE_HOSTLINKER_H
#define TILEGEMM_PIPELINE_HOSTLINKER_H

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "llvm/ADT/StringMap.h"

namespace tilegemm {

/// Adds the output of `tile-lower-host-code` to a module, and changes nothing
/// that is there. Definitions become internal and take names that are free, and
/// equal data is kept once.
class HostLinker {
public:
  /// Functions, by the symbols that they had.
  using Functions = llvm::StringMap<mlir::LLVM::LLVMFuncOp>;

  explicit HostLinker(mlir::SymbolTable &symbols) : symbols(symbols) {}

  /// Fails if the module has another meaning for a name that `code` declares.
  mlir::FailureOr<Functions> link(mlir::ModuleOp code);

  /// The module's declaration of an external function, which is added if need
  /// be. Null, after an error, if the name means something else.
  mlir::LLVM::LLVMFuncOp declare(llvm::StringRef name,
                                 mlir::LLVM::LLVMFunctionType type);

private:
  mlir::SymbolTable &symbols;
  llvm::DenseMap<mlir::Attribute, mlir::StringAttr> data;
};

} // namespace tilegemm

#endif // TILEGEMM_PIPELINE_HOSTLINKER_H
