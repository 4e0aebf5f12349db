//===- Scalars.h - Scalar arguments -----------------------------*- C++ -*-===//
//
// A scalar travels as its bits, extended with zeros to 64.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_EXECUTION_SCALARS_H
#define TILEGEMM_EXECUTION_SCALARS_H

#include "Execution/Signature.h"

namespace tilegemm::exec {

/// Reads a number, `true` or `false`, or a .npy file of one element.
llvm::Expected<int64_t> readScalar(const TensorType &type,
                                   llvm::StringRef text);

int64_t drawScalar(const TensorType &type, uint64_t seed, uint64_t stream);

HostTensor getScalarTensor(const Placement &placement);

/// Text from which readScalar gets the same bits.
std::string formatScalar(const Placement &placement);

} // namespace tilegemm::exec

#endif // TILEGEMM_EXECUTION_SCALARS_H
