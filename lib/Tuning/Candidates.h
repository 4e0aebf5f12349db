//===- Candidates.h - The kernels that the cost model ranks -----*- C++ -*-===//

#ifndef TILEGEMM_TUNING_CANDIDATES_H
#define TILEGEMM_TUNING_CANDIDATES_H

#include "Tuning/CostModel.h"

namespace tilegemm {

/// Whether the cost model covers the product, and is left a tile to choose.
bool isModelled(tile::ScheduleAttr given, const Problem &problem,
                const Target &target);

enum class Breadth : uint8_t {
  /// Kernels that can be taken unseen, since they are known not to spill.
  Safe,
  /// Also those that must be assembled and timed before they are trusted.
  Wide,
};

/// Schedules that agree with `given`, with the fields that the model needs. Not
/// all are legal.
llvm::SmallVector<Schedule, 0> listCandidates(tile::ScheduleAttr given,
                                              const Problem &problem,
                                              Breadth breadth);

/// Nothing if the candidate is illegal, or has no room for a deep ring.
std::optional<Schedule> completeCandidate(const Schedule &candidate,
                                          tile::ScheduleAttr given,
                                          const Problem &problem,
                                          const Target &target);

} // namespace tilegemm

#endif // TILEGEMM_TUNING_CANDIDATES_H
