//===- Database.h - The schedules that the tuner has found ------*- C++ -*-===//
//
// A JSON file for each model of GPU; see docs/tuning.md. A writer holds a lock
// while it reads, adds and renames, so readers need none.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_TUNING_DATABASE_H
#define TILEGEMM_TUNING_DATABASE_H

#include "llvm/Support/Error.h"

#include <array>
#include <string>
#include <vector>

namespace tilegemm {

struct TuningEntry {
  std::string target;
  /// All that tells products apart but their sizes; see nameProduct.
  std::string product;
  /// The batch, M, N and K.
  std::array<int64_t, 4> sizes{};
  std::string schedule;
  /// With that schedule, and with the one that it replaces.
  double microseconds = 0, defaultMicroseconds = 0;

  double getSpeedup() const { return defaultMicroseconds / microseconds; }
  auto getKey() const { return std::tie(target, product, sizes); }
};

struct TuningDatabase {
  std::string gpu;
  /// In the order of their keys.
  std::vector<TuningEntry> entries;

  /// An error names the file, and the place in it.
  static llvm::Expected<TuningDatabase> read(llvm::StringRef path);

  /// The same for a tuner on `gpu`: the file may be missing, but must be one
  /// that can be written, and not of another GPU.
  static llvm::Expected<TuningDatabase> open(llvm::StringRef path,
                                             llvm::StringRef gpu);

  /// Adds `entry` to the file, unless it has one with that key which
  /// `supersedes` denies.
  static llvm::Error
  record(llvm::StringRef path, llvm::StringRef gpu, const TuningEntry &entry,
         llvm::function_ref<bool(const TuningEntry &)> supersedes);
};

/// Where the user keeps the database of this model of GPU, which need not
/// exist. Empty if there is to be none.
std::string getTuningPath(llvm::StringRef gpu);

} // namespace tilegemm

#endif // TILEGEMM_TUNING_DATABASE_H
