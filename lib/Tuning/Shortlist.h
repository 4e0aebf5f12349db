//===- Shortlist.h - The schedules that a tuner tries -----------*- C++ -*-===//

#ifndef TILEGEMM_TUNING_SHORTLIST_H
#define TILEGEMM_TUNING_SHORTLIST_H

#include "Tuning/Legality.h"

namespace tilegemm {

/// Up to `count` legal schedules for a problem whose sizes are all known, the
/// most promising first. `given` may only say which way the operands are.
std::vector<Schedule> makeShortlist(tile::ScheduleAttr given,
                                    const Problem &problem,
                                    const Target &target, size_t count);

/// The legal schedules that differ from `schedule` in one field, other than the
/// block tile.
std::vector<Schedule> getNeighbours(const Schedule &schedule,
                                    const Problem &problem,
                                    const Target &target);

} // namespace tilegemm

#endif // TILEGEMM_TUNING_SHORTLIST_H
