//===- Tuner.h - Finding the fastest schedule of a product ------*- C++ -*-===//

#ifndef TILEGEMM_AUTOTUNER_TUNER_H
#define TILEGEMM_AUTOTUNER_TUNER_H

#include "Autotuner/Task.h"
#include "tilegemm/Runtime/Runtime.h"

namespace tilegemm::autotune {

struct TunerOptions {
  /// On the simulator, candidates are checked and nothing is stored.
  TileGemmDevice *device = nullptr;
  /// The database's file; by default that of the device's model.
  std::string path;
  /// For each task.
  double seconds = 0;
  /// Whether each candidate gets a line.
  bool explains = false;
  /// Where the progress bar goes, if anywhere.
  llvm::raw_ostream *progress = nullptr;
};

/// Finds and stores the schedule of each task, and writes the lines that
/// docs/tuning.md describes.
llvm::Error tune(llvm::ArrayRef<Task> tasks, TunerOptions options,
                 llvm::raw_ostream &os);

} // namespace tilegemm::autotune

#endif // TILEGEMM_AUTOTUNER_TUNER_H
