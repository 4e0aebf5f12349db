//===- Hints.h - The fields that the cost model does not rank ---*- C++ -*-===//
//
// `start`, `bands` and `evict` change no result, and no resource. Each has a
// rule, by what bounds the kernel.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_TUNING_HINTS_H
#define TILEGEMM_TUNING_HINTS_H

#include "Tuning/Legality.h"

namespace tilegemm {

/// `schedule`, with hints for those fields that are not `given`. The sizes of
/// `problem` are known.
Schedule addHints(Schedule schedule, tile::ScheduleAttr given,
                  const Problem &problem, const Target &target);

} // namespace tilegemm

#endif // TILEGEMM_TUNING_HINTS_H
