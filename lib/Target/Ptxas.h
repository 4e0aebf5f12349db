//===- Ptxas.h - Assembling PTX ---------------------------------*- C++ -*-===//

#ifndef TILEGEMM_TARGET_PTXAS_H
#define TILEGEMM_TARGET_PTXAS_H

#include "Target/Target.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Error.h"

namespace tilegemm {

/// What ptxas says of one kernel.
struct KernelReport {
  int64_t registers = 0;
  int64_t spillBytes = 0;
  /// Its words, if it serialised wgmma or ignored setmaxnreg.
  std::string performanceLoss;
};

struct Cubin {
  std::string image;
  llvm::StringMap<KernelReport> kernels;
};

/// The path of ptxas; empty if there is none.
std::string findPtxas();

llvm::Expected<Cubin> assemble(llvm::StringRef ptx, const Target &target);

} // namespace tilegemm

#endif // TILEGEMM_TARGET_PTXAS_H
