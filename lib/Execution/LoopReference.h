//===- LoopReference.h - Checking any linalg function -----------*- C++ -*-===//
//
// Runs the function on the CPU, and holds each element to its estimate.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_EXECUTION_LOOPREFERENCE_H
#define TILEGEMM_EXECUTION_LOOPREFERENCE_H

#include "Execution/LoopProgram.h"
#include "Execution/Reference.h"

namespace tilegemm::exec {

/// Up to this much work, in multiply-adds, every element is computed.
inline constexpr int64_t kExhaustiveLoopLimit = int64_t(1) << 30;

/// Fails if the function does, such as at a cf.assert.
llvm::Expected<std::unique_ptr<Reference>>
createLoopReference(const LoopProgram &program, const ReferenceInputs &inputs,
                    int64_t exhaustiveLimit = kExhaustiveLoopLimit);

} // namespace tilegemm::exec

#endif // TILEGEMM_EXECUTION_LOOPREFERENCE_H
