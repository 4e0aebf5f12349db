//===- KernelCache.cpp - Compiled programs on disk ------------------------===//

#include "CAPI/KernelCache.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <tuple>

using namespace llvm;
using namespace tilegemm::capi;
namespace fs = sys::fs;

constexpr StringLiteral kEntrySuffix = ".kernel", kPartialSuffix = ".partial";
constexpr uint32_t kDefaultMiB = 1024;
/// No writer that is still alive takes this long.
constexpr std::chrono::minutes kAbandonedAfter(10);

Expected<KernelCache> KernelCache::fromEnvironment() {
  uint32_t mebibytes = kDefaultMiB;
  std::string limit = sys::Process::GetEnv("TILEGEMM_CACHE_MIB").value_or("");
  if (!limit.empty() && !to_integer(limit, mebibytes, 10))
    return createStringError("TILEGEMM_CACHE_MIB must be a whole number of "
                             "mebibytes, not '" +
                             limit + "'");
  SmallString<128> folder(
      sys::Process::GetEnv("TILEGEMM_CACHE_DIR").value_or(""));
  if (folder.empty() && sys::path::cache_directory(folder) && !folder.empty())
    sys::path::append(folder, "tilegemm");

  KernelCache cache;
  cache.maxBytes = uint64_t(mebibytes) << 20;
  if (mebibytes != 0 && !folder.empty())
    cache.folder = (folder + "/kernels-v1").str();
  return cache;
}

/// An entry is code that we run, so not just anybody may have written it.
bool KernelCache::isUsable() const {
  ErrorOr<fs::perms> permissions = fs::getPermissions(folder);
  return permissions && !(*permissions & fs::others_write);
}

std::string KernelCache::getPath(StringRef key) const {
  return (folder + "/" + toHex(key, /*LowerCase=*/true) + kEntrySuffix).str();
}

std::optional<Record> KernelCache::load(StringRef key) const {
  std::string path = getPath(key);
  if (!isUsable() || !fs::is_regular_file(path))
    return std::nullopt;
  // A mapped file that someone truncates would be a bus error.
  auto file = MemoryBuffer::getFile(path, /*IsText=*/false,
                                    /*RequiresNullTerminator=*/true,
                                    /*IsVolatile=*/true);
  if (!file)
    return std::nullopt;
  utimensat(AT_FDCWD, path.c_str(), /*times=*/nullptr, 0);
  return decodeRecord((*file)->getBuffer(), key);
}

void KernelCache::store(StringRef key, const Record &record) const {
  std::string bytes = encodeRecord(record, key);
  if (bytes.size() > maxBytes || folder.empty() ||
      fs::create_directories(folder, /*IgnoreExisting=*/true,
                             fs::all_all & ~fs::others_write) ||
      !isUsable())
    return;

  // Not a TempFile, which would install signal handlers in the host. The name
  // is no pattern for createUniqueFile either, as the folder may hold a '%'.
  std::string path = getPath(key);
  std::string partial =
      (path + "." + Twine(sys::Process::getProcessId()) + "." +
       Twine(sys::Process::GetRandomNumber()) + kPartialSuffix)
          .str();
  int file = -1;
  if (fs::openFileForWrite(partial, file, fs::CD_CreateNew, fs::OF_None,
                           fs::all_read | fs::owner_write))
    return;
  raw_fd_ostream os(file, /*shouldClose=*/true);
  os << bytes;
  os.close();
  if (os.has_error() || fs::rename(partial, path))
    std::ignore = fs::remove(partial);
  os.clear_error();
  trim();
}

void KernelCache::trim() const {
  std::vector<std::tuple<sys::TimePoint<>, uint64_t, std::string>> entries;
  uint64_t total = 0;
  std::error_code error;
  for (fs::directory_iterator file(folder, error), end; !error && file != end;
       file.increment(error)) {
    ErrorOr<fs::basic_file_status> status = file->status();
    if (!status)
      continue;
    StringRef path = file->path();
    sys::TimePoint<> used = status->getLastModificationTime();
    if (path.ends_with(kEntrySuffix)) {
      entries.emplace_back(used, status->getSize(), path);
      total += status->getSize();
    } else if (path.ends_with(kPartialSuffix) &&
               used + kAbandonedAfter < std::chrono::system_clock::now()) {
      std::ignore = fs::remove(path);
    }
  }
  sort(entries);
  for (const auto &[used, bytes, path] : entries)
    if (total > maxBytes && !fs::remove(path))
      total -= bytes;
}
