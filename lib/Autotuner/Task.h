//===- Task.h - A product to tune -------------------------------*- C++ -*-===//
//
// Each product is tuned apart from its function: it then compiles quickly, its
// time is not lost among the others', and it never sees the user's buffers.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_AUTOTUNER_TASK_H
#define TILEGEMM_AUTOTUNER_TASK_H

#include "Autotuner/Arena.h"
#include "Tuning/Database.h"
#include "Tuning/Legality.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tilegemm::autotune {

/// A product at the sizes of one launch, as a function of its own.
struct Task {
  /// The product where it was found, which has the default schedule.
  tile::GemmOp gemm;
  /// With the sizes of the launch.
  Problem problem;
  Schedule defaultSchedule;
  /// Only the key is set.
  TuningEntry entry;

  /// The function's text, whose product has no schedule.
  std::string source;
  std::vector<exec::Placement> arguments;
  /// The arguments that it writes, and those of them that it also reads.
  llvm::SmallVector<unsigned, 1> outputs, inPlace;
  std::optional<Offsets> offsets;
};

/// Chooses default schedules in `function`, which must be at the problem level,
/// and lists the different products that it launches on these arguments. Those
/// that are empty, or were given schedule fields, get a line in `notes`.
mlir::FailureOr<std::vector<Task>>
findTasks(mlir::func::FuncOp function,
          llvm::ArrayRef<exec::Placement> arguments, llvm::raw_ostream &notes);

} // namespace tilegemm::autotune

#endif // TILEGEMM_AUTOTUNER_TASK_H
