//===- DefaultSchedule.h - Completing a schedule ----------------*- C++ -*-===//
//
// The compiler's only heuristics.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_TUNING_DEFAULTSCHEDULE_H
#define TILEGEMM_TUNING_DEFAULTSCHEDULE_H

#include "Tuning/Legality.h"

namespace tilegemm {

/// What a size that is known only at launch is taken to be.
constexpr int64_t kLargeSize = 8192;

/// The legal schedule that keeps the fields of `given` and promises to be
/// fastest; or, if none is legal, why the likeliest is not.
llvm::Expected<Schedule> completeSchedule(tile::ScheduleAttr given,
                                          const Problem &problem,
                                          const Target &target);

/// Proportional to the time of a step along K with tiles of `block`, for the
/// kernels that the cost model does not cover.
double estimateByArea(TileShape block, const Problem &problem,
                      const Target &target);

/// `problem` with small values for the sizes that are known only at launch,
/// which completeSchedule otherwise takes to be large.
Problem getSmallInstance(Problem problem);

/// Whether the prologue of A (`side` 0) or B (1), at `instructions` for each
/// element, is better run as a kernel of its own; and if so, why.
std::optional<llvm::StringRef> findReasonToSplit(const Problem &problem,
                                                 int side, int64_t instructions,
                                                 const Target &target);

/// The tile of a kernel with no product, whose result has these `sizes` and is
/// contiguous along `dim`. With `transposes`, another of its matrices is not.
TileShape chooseElementwiseTile(TileShape sizes, int dim, bool transposes);

tile::StoreKind getUsualStore(tile::CopyKind copy, const Problem &problem);

/// The depth beyond which a ring gains nothing.
int64_t getMostStages(tile::CopyKind copy);

} // namespace tilegemm

#endif // TILEGEMM_TUNING_DEFAULTSCHEDULE_H
