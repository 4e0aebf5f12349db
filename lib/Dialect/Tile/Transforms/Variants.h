//===- Variants.h - A product with several schedules ------------*- C++ -*-===//

#ifndef TILEGEMM_DIALECT_TILE_TRANSFORMS_VARIANTS_H
#define TILEGEMM_DIALECT_TILE_TRANSFORMS_VARIANTS_H

#include "Tuning/Database.h"
#include "Tuning/Search.h"

namespace tilegemm::tile {

/// The schedule of `entry`, complete and legal for `gemm`.
llvm::Expected<Schedule> getTunedSchedule(GemmOp gemm, const TuningEntry &entry,
                                          const Target &target);

/// Gives the sizes that `database` has for `gemm` their tuned schedules. An
/// entry that cannot be used gets a warning that names `path`.
void addTunedVariants(GemmOp gemm, Variants &variants,
                      const TuningDatabase &database, llvm::StringRef path,
                      const Target &target);

/// Says what the cost model expects of each range.
void remarkOnCosts(mlir::Location loc, const Variants &variants);

/// Puts a copy of `gemm` in a branch for each schedule.
void applyVariants(GemmOp gemm, const Variants &variants);

} // namespace tilegemm::tile

#endif // TILEGEMM_DIALECT_TILE_TRANSFORMS_VARIANTS_H
