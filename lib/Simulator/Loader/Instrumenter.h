//===- Instrumenter.h - Makes a kernel call the models ----------*- C++ -*-===//
//
// Rewrites a kernel in the LLVM and NVVM dialects into plain LLVM code.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_SIMULATOR_LOADER_INSTRUMENTER_H
#define TILEGEMM_SIMULATOR_LOADER_INSTRUMENTER_H

#include "Simulator/Program.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/Builders.h"

namespace tilegemm::sim {

class Instrumenter {
public:
  /// Gives `kernel` two more parameters: the thread and its slots.
  Instrumenter(mlir::LLVM::LLVMFuncOp kernel, Program &program);

  /// Emits an instruction at the builder's insertion point, under the name and
  /// location of `source`. A struct takes one slot for each of its fields.
  llvm::SmallVector<mlir::Value> call(mlir::Operation *source,
                                      Semantics semantics,
                                      mlir::ValueRange operands = {},
                                      mlir::TypeRange resultTypes = {});

  /// Replaces `op` with an instruction.
  void replace(mlir::Operation *op, Semantics semantics,
               mlir::ValueRange operands = {});

  mlir::Value getConstant(int32_t value);

  mlir::LLVM::LLVMFuncOp kernel;
  mlir::OpBuilder builder;

private:
  mlir::Value getSlot(mlir::Location loc, size_t index);

  Program &program;
  mlir::LLVM::LLVMFuncOp execute;
  mlir::Value thread, slots;
};

/// `file:line:col`, as near as `loc` tells it.
std::string describeLocation(mlir::Location loc);

/// Makes every use of a wgmma's result check that it has been waited for.
void trackAccumulators(Instrumenter &instrumenter);

/// Replaces a GPU instruction with its model, or reports that it has none.
mlir::LogicalResult decodeInstruction(Instrumenter &instrumenter,
                                      mlir::Operation *op);

/// The same for a call of a function or an intrinsic.
mlir::LogicalResult decodeMathCall(Instrumenter &instrumenter,
                                   mlir::Operation *op);

/// Guards an op of the LLVM dialect, or reports that it cannot be simulated.
mlir::LogicalResult guardLLVMOp(Instrumenter &instrumenter,
                                mlir::Operation *op);

} // namespace tilegemm::sim

#endif // TILEGEMM_SIMULATOR_LOADER_INSTRUMENTER_H
