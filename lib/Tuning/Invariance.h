//===- Invariance.h - Sums whose order no size but K decides ----*- C++ -*-===//
//
// An element's sum is a chain of instructions along K. Its bits follow from the
// kind of instruction, from the steps after which fp8 sums are promoted, and
// from where K is cut among blocks. With those fixed, tiles may still suit the
// sizes.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_TUNING_INVARIANCE_H
#define TILEGEMM_TUNING_INVARIANCE_H

#include "Tuning/Search.h"

namespace tilegemm {

/// `problem` as it would be if only the launch knew its batch, M and N. All
/// three go, since a caller's rows may have become any of them.
Problem forgetRows(const Problem &problem);

/// Fails if the fields make blocks share K.
llvm::Error checkInvariant(tile::ScheduleAttr given);

/// As chooseVariants, but all schedules add in one order, which is the same for
/// every problem that forgetRows makes equal.
llvm::Expected<Variants> chooseInvariantVariants(tile::ScheduleAttr given,
                                                 const Problem &problem,
                                                 const Target &target);

} // namespace tilegemm

#endif // TILEGEMM_TUNING_INVARIANCE_H
