//===- Target.h - What each GPU can do --------------------------*- C++ -*-===//
//
// A target is a row of capabilities and limits. Passes ask for a capability,
// and never compare architecture numbers.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_TARGET_TARGET_H
#define TILEGEMM_TARGET_TARGET_H

#include "mlir/IR/Operation.h"

namespace tilegemm {

enum Capability : unsigned {
  kCpAsync = 1U << 0,
  /// mma.sync on bf16, tf32 and f64, and with twice sm_75's K on the rest.
  kWideMma = 1U << 1,
  kFp8Mma = 1U << 2,
  /// mma.sync on f64 with 16 rows.
  kTallF64Mma = 1U << 3,
  kStMatrix = 1U << 4,
  /// TMA, with the clusters and the byte-counting mbarriers that it uses.
  kTma = 1U << 5,
  kWgmma = 1U << 6,
  kSetMaxNReg = 1U << 7,
};

/// Limits that every target shares.
constexpr int64_t kRegistersPerSM = 65536;
constexpr int64_t kMaxRegistersPerThread = 255;
constexpr int64_t kMaxTmaBox = 256;
constexpr int64_t kMBarrierBytes = 8;
/// The lines after which a swizzle repeats, and the rows of an ldmatrix.
constexpr int64_t kSwizzleLines = 8;

struct Target {
  llvm::StringLiteral name;
  /// Ten times the major version plus the minor.
  int computeCapability;
  /// The PTX ISA that the code declares, such as 80 for 8.0.
  int ptxVersion;
  /// The most that a block can have.
  int64_t sharedBytes;
  /// Of a typical chip. It guides the choice of tiles, never the grid.
  int64_t multiprocessors;
  unsigned capabilities;

  bool has(Capability capability) const { return capabilities & capability; }
  /// Code for such a target runs on that architecture alone.
  bool isArchitectureSpecific() const { return name.ends_with("a"); }
};

/// Every target, oldest first.
llvm::ArrayRef<Target> getTargets();

/// The target of this name, or null.
const Target *findTarget(llvm::StringRef name);
/// The same, with an error at `loc` that lists the names.
const Target *findTarget(llvm::StringRef name, mlir::Location loc);
/// The target that the module around `op` names, or null and an error.
const Target *getTarget(mlir::Operation *op);

} // namespace tilegemm

#endif // TILEGEMM_TARGET_TARGET_H
