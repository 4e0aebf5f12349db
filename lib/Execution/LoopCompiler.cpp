//===- LoopCompiler.cpp - Compiling the reference -------------------------===//
//
// Copies a function and its callees into a module of their own, and takes that
// through the lowering to machine code.
//
//===----------------------------------------------------------------------===//

#include "Execution/LoopCompiler.h"

#include "Execution/Errors.h"
#include "Execution/FunctionInfo.h"
#include "Execution/HostCalls.h"
#include "Execution/LoopLowering.h"
#include "mlir/IR/Matchers.h"

#include <set>

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::exec;

/// Calls are followed by recursion, here and when the program runs.
static constexpr int kMaxCallDepth = 256;
/// Larger integers are not sizes that the simulator could run.
static constexpr int64_t kLargestSizeHint = 1 << 14;

namespace {
/// Copies functions, under names that cannot clash with those of libm.
class Isolator {
public:
  Isolator(Operation *source, ModuleOp target)
      : symbols(source), target(target) {}
  FailureOr<func::FuncOp> copy(func::FuncOp function, int depth = 0);

private:
  SymbolTable symbols;
  ModuleOp target;
  DenseMap<Operation *, Operation *> copies;
};
} // namespace

FailureOr<func::FuncOp> Isolator::copy(func::FuncOp function, int depth) {
  if (Operation *known = copies.lookup(function))
    return cast<func::FuncOp>(known);
  if (function.isExternal())
    return emitError(function.getLoc(), "the function has no body to run");
  if (depth > kMaxCallDepth)
    return emitError(function.getLoc(), "calls are recursive, or more than ")
           << kMaxCallDepth << " deep";

  OwningOpRef<func::FuncOp> clone = function.clone();
  WalkResult walk = clone->walk([&](Operation *op) {
    if (auto use = dyn_cast<memref::GetGlobalOp>(op)) {
      Operation *global = symbols.lookup(use.getName());
      if (!copies.contains(global))
        target.push_back(copies[global] = global->clone());
    } else if (auto call = dyn_cast<func::CallOp>(op)) {
      FailureOr<func::FuncOp> callee =
          copy(symbols.lookup<func::FuncOp>(call.getCallee()), depth + 1);
      if (failed(callee))
        return WalkResult::interrupt();
      call.setCallee(callee->getName());
    }
    return WalkResult::advance();
  });
  if (walk.wasInterrupted())
    return failure();
  clone->setName("tilegemm.function" + std::to_string(copies.size()));
  clone.get()->setDiscardableAttrs(ArrayRef<NamedAttribute>());
  clone->removeArgAttrsAttr();
  clone->removeResAttrsAttr();
  clone->setPublic();
  copies[function] = *clone;
  target.push_back(*clone);
  return clone.release();
}

/// Notes what the search for sizes, and the bounds, need to know of the IR.
static void survey(ModuleOp module, LoopProgram &program) {
  std::set<int64_t> constants;
  auto noteType = [&](Type type) {
    program.hasFloat8 |=
        isa<Float8E4M3FNType, Float8E5M2Type>(getElementTypeOrSelf(type));
    if (auto shaped = dyn_cast<ShapedType>(type); shaped && shaped.hasRank())
      constants.insert(shaped.getShape().begin(), shaped.getShape().end());
  };
  module.walk([&](Operation *op) {
    llvm::for_each(op->getOperandTypes(), noteType);
    llvm::for_each(op->getResultTypes(), noteType);
    if (APInt value; matchPattern(op, m_ConstantInt(&value)))
      constants.insert(value.getLimitedValue(INT64_MAX));
  });
  program.constants.assign(constants.upper_bound(1),
                           constants.upper_bound(kLargestSizeHint));
}

static LogicalResult lower(func::FuncOp function, ModuleOp module,
                           LoopProgram &program) {
  FailureOr<func::FuncOp> copy =
      Isolator(function->getParentOp(), module).copy(function);
  if (failed(copy))
    return failure();
  survey(module, program);
  // Otherwise bufferisation would compute in place of a tensor argument.
  for (auto [index, type] : llvm::enumerate(copy->getArgumentTypes()))
    if (isa<RankedTensorType>(type))
      copy->setArgAttr(index, "bufferization.writable",
                       BoolAttr::get(module.getContext(), false));
  if (failed(bufferizeToGenerics(module)))
    return failure();
  SumOps sums = splitSums(module);
  insertBoundsChecks(module);
  if (failed(insertHostCalls(*copy, sums, program)))
    return failure();
  return lowerToLLVM(module);
}

llvm::Expected<LoopProgram> exec::compileLoopProgram(func::FuncOp function) {
  LoopProgram program;
  program.signature = *getSignature(function);
  OwningOpRef<ModuleOp> module = ModuleOp::create(function.getLoc());
  if (failed(lower(function, *module, program)))
    return makeError("cannot lower '{0}' to loops on the CPU",
                     function.getName());
  if (llvm::Error error = jitPacked(*module, kEntrySymbol, getHostSymbols())
                              .moveInto(program.entry))
    return error;
  return program;
}
