//===- OutputFile.cpp - Writing what a tool produces ----------------------===//

#include "Support/OutputFile.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"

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
  auto file = sys::fs::TempFile::create(path + ".%%%%%%.tmp");
  if (!file)
    return file.takeError();
  raw_fd_ostream os(file->FD, /*shouldClose=*/false);
  if (Error error = finish(os, write))
    return joinErrors(std::move(error), file->discard());
  return file->keep(path);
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
