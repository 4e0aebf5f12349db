//===- DefaultSchedule.h - Completing a schedule ----------------*- C++ -*-===//
//
// The compiler's only heuristics.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_TUNING_DEFAULTSCHEDULE_H
#define TILEGEMM_TUNING_DEFAULTSCHEDULE_H

#include "Tuning/Legality.h"

namespace tilegemm {

/// The legal schedule that keeps the fields of `given` and promises to be
/// fastest; or, if none is legal, why the likeliest is not.
llvm::Expected<Schedule> completeSchedule(tile::ScheduleAttr given,
                                          const Problem &problem,
                                          const Target &target);

/// `problem` with small values for the sizes that are known only at launch,
/// which completeSchedule otherwise takes to be large.
Problem getSmallInstance(Problem problem);

} // namespace tilegemm

#endif // TILEGEMM_TUNING_DEFAULTSCHEDULE_H
