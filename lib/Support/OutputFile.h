//===- OutputFile.h - Writing what a tool produces --------------*- C++ -*-===//

#ifndef TILEGEMM_SUPPORT_OUTPUTFILE_H
#define TILEGEMM_SUPPORT_OUTPUTFILE_H

#include "llvm/Support/Error.h"

namespace tilegemm {

/// Writes to `path`, or to standard output for "-". A file is replaced only by
/// a complete one, also behind a link; a pipe or a device is written in place.
llvm::Error
writeOutputFile(llvm::StringRef path,
                llvm::function_ref<void(llvm::raw_ostream &)> write);

} // namespace tilegemm

#endif // TILEGEMM_SUPPORT_OUTPUTFILE_H
