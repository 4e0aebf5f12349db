//===- Problem.h - A matmul from flags alone --------------------*- C++ -*-===//
//
// Writes the function that --shape, --dtype and --layout describe.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_EXECUTION_PROBLEM_H
#define TILEGEMM_EXECUTION_PROBLEM_H

#include "Execution/HostTensor.h"
#include "llvm/Support/Error.h"

#include <array>

namespace tilegemm::exec {

struct ProblemOptions {
  std::string shape; ///< "MxNxK" or "BxMxNxK".
  std::string dtype = "bf16";
  std::string outDtype; ///< Empty for the default of `dtype`.
  std::string layout = "nn";
  bool dynamic = false;
};

struct Problem {
  /// A function on tensors, named "matmul".
  std::string source;
  std::array<Shape, 2> operandShapes;
  bool tf32;
};

llvm::Expected<Problem> generateProblem(const ProblemOptions &options);

} // namespace tilegemm::exec

#endif // TILEGEMM_EXECUTION_PROBLEM_H
