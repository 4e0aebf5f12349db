//===- Replay.h - Running the steps of a trace ------------------*- C++ -*-===//
//
// Values come from the compiled loops. Beside each, its estimate is kept.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_EXECUTION_REPLAY_H
#define TILEGEMM_EXECUTION_REPLAY_H

#include "Execution/Demand.h"

namespace tilegemm::exec {

/// Runs these points of one step.
std::optional<Stop> replay(const Trace &trace, const Step &step,
                           llvm::ArrayRef<Run> runs);

/// Runs every step in full, and takes them off the trace.
std::optional<Stop> replayAll(Trace &trace);

} // namespace tilegemm::exec

#endif // TILEGEMM_EXECUTION_REPLAY_H
