//===- RuntimeCalls.h - Calling the runtime ---------------------*- C++ -*-===//

#ifndef TILEGEMM_CONVERSION_HOSTTOLLVM_RUNTIMECALLS_H
#define TILEGEMM_CONVERSION_HOSTTOLLVM_RUNTIMECALLS_H

#include "Conversion/PassDetail.h"

#include "tilegemm/Runtime/ABI.h"

namespace tilegemm::tile {

/// The declarations and constant data that a module's entries share.
class HostModule {
public:
  explicit HostModule(mlir::ModuleOp module)
      : module(module), symbols(module) {}

  mlir::LLVM::LLVMFuncOp declare(llvm::StringRef name, mlir::Type result,
                                 mlir::TypeRange parameters);
  /// A global that holds `bytes` and a terminating zero.
  mlir::LLVM::GlobalOp getData(llvm::StringRef bytes);
  /// A global that refers to the bytes of `resource`, without a copy.
  mlir::LLVM::GlobalOp getData(mlir::DenseResourceElementsAttr resource);
  mlir::SymbolTable &getSymbols() { return symbols; }

private:
  mlir::LLVM::GlobalOp addData(mlir::Attribute value, size_t bytes);

  mlir::ModuleOp module;
  mlir::SymbolTable symbols;
  llvm::DenseMap<llvm::StringRef, mlir::LLVM::GlobalOp> strings;
  size_t numGlobals = 0;
};

/// Builds a function's calls of those in ABI.h, and their structures.
class RuntimeCalls : public mlir::ImplicitLocOpBuilder {
public:
  /// The first argument of `body`, a function's, is the `TileGemmCall`.
  RuntimeCalls(HostModule &module, mlir::Block &body);

  Int i32(int64_t value) { return Int::i32(*this, value); }
  Int i64(int64_t value) { return {*this, getI64Type(), value}; }
  mlir::Type getPointerType();
  mlir::Value getCall() { return body.getArgument(0); }
  mlir::Value getNull();
  mlir::Value getData(llvm::StringRef bytes);

  /// Calls a function with the `TileGemmCall` and then `arguments`.
  mlir::Value call(llvm::StringRef name, llvm::ArrayRef<mlir::Value> arguments,
                   mlir::Type result = nullptr);

  /// Stack memory, in which C structures are filled by offset.
  mlir::Value allocate(size_t bytes, unsigned alignment = 8);
  /// The same, but only until `releaseScratch`. Without that reuse, the frame
  /// of a long function would outgrow a thread's stack.
  mlir::Value getScratch(size_t bytes);
  void releaseScratch();
  void store(mlir::Value value, mlir::Value record, size_t offset = 0);
  mlir::Value load(mlir::Type type, mlir::Value record, size_t offset);

  /// The fields of a `TileGemmView`, as a pointer and i64 values.
  struct View {
    mlir::Value data;
    llvm::SmallVector<mlir::Value> sizes, strides;
  };
  View getView(mlir::Value memref);
  mlir::Value getMemRef(const View &view, mlir::MemRefType type);
  /// Fills a `TileGemmView` in scratch memory.
  mlir::Value storeView(const View &view, mlir::Type elementType);
  View loadView(mlir::Value record, int64_t rank);

private:
  HostModule &module;
  mlir::Block &body;
  llvm::SmallVector<std::pair<size_t, mlir::Value>> takenScratch;
  llvm::DenseMap<size_t, llvm::SmallVector<mlir::Value>> freeScratch;
};

/// The `TileGemmType` of an element type.
TileGemmType getRuntimeType(mlir::Type type);

} // namespace tilegemm::tile

#endif // TILEGEMM_CONVERSION_HOSTTOLLVM_RUNTIMECALLS_H
