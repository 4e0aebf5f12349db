//===- RandomData.h - Seeded test data --------------------------*- C++ -*-===//
//
// The same seed gives the same tensor, however many cores draw it.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_EXECUTION_RANDOMDATA_H
#define TILEGEMM_EXECUTION_RANDOMDATA_H

#include "Execution/HostTensor.h"

namespace tilegemm::exec {

/// What a run's inputs hold, which decides how exact its results must be.
enum class DataKind {
  /// From -3 to 3: exact in every type, and so are their sums.
  Integers,
  /// Standard normal. Integer types get every value of a byte instead.
  Normal,
  /// The user's, of which nothing is known.
  Given,
};

/// Draws integers or normal data. Each `stream` of a seed is independent. A
/// tensor of one element gets 2 or 3, or else a value from 0.25 to 0.75.
HostTensor drawTensor(ElementType type, llvm::ArrayRef<int64_t> shape,
                      DataKind kind, uint64_t seed, uint64_t stream);

/// For any argument. Scales of E8M0 lie between 1/8 and 8.
HostTensor drawTensor(const Placement &placement, DataKind kind, uint64_t seed,
                      uint64_t stream);

} // namespace tilegemm::exec

#endif // TILEGEMM_EXECUTION_RANDOMDATA_H
