//===- HostTarget.h - LLVM's back end for this CPU --------------*- C++ -*-===//

#ifndef TILEGEMM_SUPPORT_HOSTTARGET_H
#define TILEGEMM_SUPPORT_HOSTTARGET_H

#include "llvm/Support/TargetSelect.h"

namespace tilegemm {

/// Registers it once. LLVM's own functions must not run in two threads at once.
inline void initializeHostTarget() {
  [[maybe_unused]] static bool initialized =
      !llvm::InitializeNativeTarget() &&
      !llvm::InitializeNativeTargetAsmPrinter();
}

} // namespace tilegemm

#endif // TILEGEMM_SUPPORT_HOSTTARGET_H
