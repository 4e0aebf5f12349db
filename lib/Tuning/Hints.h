//===- Hints.h - Fields that follow from a kernel's sizes -------*- C++ -*-===//
//
// These change no result and take no more of any resource, so they are chosen
// for each candidate, and do not multiply the candidates.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_TUNING_HINTS_H
#define TILEGEMM_TUNING_HINTS_H

#include "Tuning/Legality.h"

namespace tilegemm {

/// `schedule`, with those fields that are not `given`: `bands` and `evict` by
/// rule, and `start`, `store` and `work` as the cost model prefers them. The
/// sizes of `problem` are known.
Schedule refine(Schedule schedule, tile::ScheduleAttr given,
                const Problem &problem, const Target &target);

/// How badly `bands` and `evict`, which the model does not see, suit `problem`.
/// Each point costs about 2%.
int countMisfits(const Schedule &schedule, tile::ScheduleAttr given,
                 const Problem &problem, const Target &target);

} // namespace tilegemm

#endif // TILEGEMM_TUNING_HINTS_H
