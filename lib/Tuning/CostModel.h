//===- CostModel.h - How long a wgmma kernel takes --------------*- C++ -*-===//
//
// Blocks work in waves. A step along K takes as long as the slowest of the
// tensor cores, the loads into an SM and those from L2. An epilogue follows
// each tile, unless another team multiplies meanwhile. Device memory bounds the
// whole, and its latency less so where an SM holds several blocks.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_TUNING_COSTMODEL_H
#define TILEGEMM_TUNING_COSTMODEL_H

#include "Tuning/Legality.h"

namespace tilegemm {

/// Times are in microseconds.
struct Cost {
  double waves = 0, busyMultiprocessors = 0;
  /// On one SM.
  int64_t residentBlocks = 1;
  /// Of one tile.
  double loop = 0, epilogue = 0;
  /// What the bytes of the matrices alone would take.
  double memory = 0;
  double total = 0;

  std::string describe() const;
};

/// The bytes of a product's matrices.
struct Traffic {
  double a = 0, b = 0, inputs = 0, outputs = 0;
};
Traffic countBytes(const Problem &problem);

/// For a problem whose sizes are all known. Without stages and a subtile, a
/// schedule is taken to get good ones.
Cost estimateCost(const Schedule &schedule, const Problem &given,
                  const Target &target);

} // namespace tilegemm

#endif // TILEGEMM_TUNING_COSTMODEL_H
