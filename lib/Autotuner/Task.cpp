//===- Task.cpp - A product to tune ---------------------------------------===//

#include "Autotuner/Task.h"

#include "Autotuner/HostWalk.h"
#include "Dialect/Tile/Transforms/Builders.h"
#include "Dialect/Tile/Transforms/Describe.h"
#include "Execution/FunctionInfo.h"
#include "Execution/Scalars.h"
#include "Tuning/Fields.h"

#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/RegionUtils.h"
#include "tilegemm/Dialect/Tile/Transforms/Passes.h"

#include <set>

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::autotune;
using namespace tilegemm::tile;
using exec::Placement;

/// Marks a product that had fields before the rest were chosen.
constexpr StringLiteral kGivenMark = "given";

/// Gives `task` its function. Its types stay as they are, so that the kernels
/// are those that the whole function will have.
static LogicalResult isolate(Task &task, ArrayRef<Placement> operands) {
  GemmOp gemm = task.gemm;
  ImplicitLocOpBuilder b(gemm.getLoc(), gemm.getContext());
  OwningOpRef<ModuleOp> module = ModuleOp::create(b.getLoc());
  for (StringRef name :
       {TileDialect::kTargetAttrName, TileDialect::kVersionAttrName})
    (*module)->setAttr(name, gemm->getParentOfType<ModuleOp>()->getAttr(name));
  b.setInsertionPointToStart(module->getBody());
  auto function = func::FuncOp::create(b, "product", b.getFunctionType({}, {}));
  Block *body = function.addEntryBlock();
  b.setInsertionPointToStart(body);

  IRMapping mapping;
  for (auto [matrix, placement] :
       llvm::zip_equal(gemm.getOperands(), operands)) {
    if (mapping.contains(matrix))
      continue;
    if (llvm::is_contained(gemm.getOutputs(), matrix)) {
      task.outputs.push_back(body->getNumArguments());
      if (llvm::is_contained(gemm.getInputs(), matrix))
        task.inPlace.push_back(body->getNumArguments());
    }
    task.arguments.push_back(placement);
    Value argument = body->addArgument(matrix.getType(), b.getLoc());
    // This spares the kernels for other alignments.
    if (matrix == gemm.getOffsets())
      task.offsets = {body->getNumArguments() - 1, gemm.getGroupedDim() == 0
                                                       ? task.problem.m
                                                       : task.problem.n};
    else if (int dim = guessContiguousDim(matrix);
             !hasOpenLayout(matrix) && isAligned(placement, dim))
      argument = RequireAlignedOp::create(b, argument, dim);
    mapping.map(matrix, argument);
  }

  SetVector<Value> captures;
  getUsedValuesDefinedAbove(gemm->getRegions(), captures);
  for (Value scalar : captures) {
    if (auto constant = scalar.getDefiningOp<arith::ConstantOp>())
      b.clone(*constant, mapping);
    else
      mapping.map(scalar, body->addArgument(scalar.getType(), b.getLoc()));
  }
  cast<GemmOp>(b.clone(*gemm, mapping)).removeScheduleAttr();
  func::ReturnOp::create(b);
  function.setType(b.getFunctionType(body->getArgumentTypes(), {}));

  FailureOr<exec::Signature> signature = exec::getSignature(function);
  if (failed(signature))
    return failure();
  // The caller's scalars might be 0, and hide the rest from the check.
  for (const exec::TensorType &type :
       llvm::drop_begin(signature->arguments, task.arguments.size())) {
    exec::TensorSpec drawn;
    drawn.scalar = exec::drawScalar(type, /*seed=*/0, task.arguments.size());
    task.arguments.push_back(cantFail(exec::place(type, drawn)));
  }
  llvm::raw_string_ostream(task.source) << *module;
  return success();
}

static ProblemSizes getSizes(GemmOp gemm, ArrayRef<Placement> operands) {
  ArrayRef<int64_t> result =
      operands[gemm.getOutputs().getBeginOperandIndex()].shape;
  int64_t depth = gemm.getPackedA() ? operands[1].shape.end()[-2]
                                    : operands[0].shape.back();
  return {exec::countElements(result.drop_back(2)), result.end()[-2],
          result.back(), depth};
}

FailureOr<std::vector<Task>> autotune::findTasks(func::FuncOp function,
                                                 ArrayRef<Placement> arguments,
                                                 raw_ostream &notes) {
  auto module = function->getParentOfType<ModuleOp>();
  function.walk([](GemmOp gemm) {
    if (!isEmpty(gemm.getScheduleAttr()))
      gemm->setDiscardableAttr(kGivenMark, UnitAttr::get(gemm.getContext()));
  });
  PassManager passes(module.getContext());
  passes.addPass(createSelectSchedulePass());
  if (failed(passes.run(module)))
    return failure();

  std::vector<Task> tasks;
  std::set<std::pair<Operation *, ProblemSizes>> seen;
  bool isIntact = true;
  auto visit = [&](GemmOp gemm, ArrayRef<Placement> operands) {
    ProblemSizes sizes = getSizes(gemm, operands);
    if (!seen.emplace(gemm, sizes).second)
      return;
    std::optional<Schedule> schedule =
        Schedule::fromAttr(gemm.getScheduleAttr());
    bool isGiven = !schedule || gemm->hasAttr(kGivenMark);
    if (isGiven || llvm::is_contained(sizes, 0)) {
      notes << "note: the product of " << exec::formatShape(sizes)
            << (isGiven ? " has schedule fields of its own" : " is empty")
            << ", and is not tuned\n";
      return;
    }
    TuningEntry entry{getTarget(module)->name.str(), nameProduct(gemm), sizes,
                      ""};
    if (llvm::any_of(tasks, [&](const Task &earlier) {
          return earlier.entry.getKey() == entry.getKey();
        }))
      return;
    Task &task = tasks.emplace_back();
    task.gemm = gemm;
    task.problem = describe(gemm).withSizes(sizes);
    task.defaultSchedule = *schedule;
    task.entry = entry;
    isIntact &= succeeded(isolate(task, operands));
  };
  if (failed(walkProducts(function, arguments, visit)) || !isIntact)
    return failure();
  return tasks;
}
