//===- OutputFile.cpp - Writing what a tool produces ----------------------===//

#include "Support/OutputFile.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/ToolOutputFile.h"

#include <unistd.h>

using namespace llvm;

using WriteFn = function_ref<void(raw_ostream &)>;

static Error finish(raw_fd_ostream &os, WriteFn write) {
  write(os);
  os.flush();
  std::error_code error = os.error();
  os.clear_error();
  return errorCodeToError(error);
}

static Error writeInPlace(StringRef path, WriteFn write) {
  std::error_code error;
  raw_fd_ostream os(path, error);
  return error ? errorCodeToError(error) : finish(os, write);
}

static Error replace(StringRef path, WriteFn write) {
  // Not a TempFile, which would take each '%' of the path for a wildcard.
  std::string partial = (path + "." + Twine(sys::Process::getProcessId()) +
                         "." + Twine(sys::Process::GetRandomNumber()) + ".tmp")
                            .str();
  int file = -1;
  if (std::error_code error =
          sys::fs::openFileForWrite(partial, file, sys::fs::CD_CreateNew))
    return errorCodeToError(error);
  CleanupInstaller cleanup(partial);
  raw_fd_ostream os(file, /*shouldClose=*/true);
  if (Error error = finish(os, write))
    return error;
  // The new name must not reach the disk before the contents do.
  if (fdatasync(file) != 0 && errno != EINVAL)
    return errorCodeToError(errnoAsErrorCode());
  std::error_code error = sys::fs::rename(partial, path);
  cleanup.Keep = !error;
  return errorCodeToError(error);
}

static Error writeTo(StringRef path, WriteFn write) {
  SmallString<128> real;
  if (path != "-" && sys::fs::is_regular_file(path) &&
      !sys::fs::real_path(path, real))
    return replace(real, write);
  bool exists = sys::fs::exists(path) || sys::fs::is_symlink_file(path);
  return path == "-" || exists ? writeInPlace(path, write)
                               : replace(path, write);
}

Error tilegemm::writeOutputFile(StringRef path, WriteFn write) {
  if (Error error = writeTo(path, write))
    return createStringError("cannot write '" + path +
                             "': " + toString(std::move(error)));
  return Error::success();
}
