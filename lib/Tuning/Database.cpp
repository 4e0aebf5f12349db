//===- Database.cpp - The schedules that the tuner has found --------------===//

#include "Tuning/Database.h"

#include "Support/OutputFile.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/ScopedPrinter.h"

#include <cmath>
#include <sys/file.h>
#include <unistd.h>

using namespace llvm;
using namespace tilegemm;
namespace fs = sys::fs;

constexpr int64_t kFormatVersion = 1;
/// Far more than a database has. The parser recurses for each level.
constexpr int kMaxNesting = 32;

//===----------------------------------------------------------------------===//
// Reading
//===----------------------------------------------------------------------===//

static bool require(bool holds, json::Path path, StringLiteral message) {
  if (!holds)
    path.report(message);
  return holds;
}

/// A member that is not read would be lost when the file is next written.
static bool hasNoMoreThan(size_t members, const json::Value &value,
                          json::Path path) {
  return require(value.getAsObject()->size() <= members, path,
                 "unknown member");
}

namespace tilegemm {
// NOLINTNEXTLINE(misc-use-internal-linkage): ObjectMapper finds it by name.
bool fromJSON(const json::Value &value, TuningEntry &entry, json::Path path) {
  json::ObjectMapper object(value, path);
  auto mapTime = [&](StringLiteral name, double &time) {
    return object.map(name, time) &&
           require(time > 0 && std::isfinite(time), path.field(name),
                   "expected a positive number");
  };
  std::vector<int64_t> sizes;
  if (!object || !object.map("target", entry.target) ||
      !object.map("product", entry.product) || !object.map("sizes", sizes) ||
      !object.map("schedule", entry.schedule) ||
      !mapTime("microseconds", entry.microseconds) ||
      !mapTime("default_microseconds", entry.defaultMicroseconds) ||
      !require(sizes.size() == entry.sizes.size() && *min_element(sizes) > 0,
               path.field("sizes"), "expected four positive sizes"))
    return false;
  copy(sizes, entry.sizes.begin());
  return hasNoMoreThan(6, value, path);
}
} // namespace tilegemm

static bool isTooDeep(StringRef text) {
  int depth = 0;
  bool isInString = false;
  for (size_t i = 0; i < text.size() && depth <= kMaxNesting; ++i) {
    if (text[i] == '"')
      isInString = !isInString;
    else if (isInString)
      i += text[i] == '\\';
    else
      depth +=
          StringRef("[{").contains(text[i]) - StringRef("]}").contains(text[i]);
  }
  return depth > kMaxNesting;
}

static Expected<TuningDatabase> parse(StringRef text) {
  text.consume_front("\xEF\xBB\xBF");
  if (isTooDeep(text))
    return createStringError("it is nested too deeply");
  Expected<json::Value> value = json::parse(text);
  if (!value)
    return value.takeError();

  json::Path::Root root("database");
  json::ObjectMapper object(*value, root);
  int64_t version = 0;
  if (!object || !object.map("version", version))
    return root.getError();
  if (version != kFormatVersion)
    return createStringError("it has version " + Twine(version) +
                             ", and this release reads " +
                             Twine(kFormatVersion));
  TuningDatabase database;
  if (!object.map("gpu", database.gpu) ||
      !object.map("entries", database.entries) ||
      !hasNoMoreThan(3, *value, root))
    return root.getError();

  std::ranges::sort(database.entries, {}, &TuningEntry::getKey);
  auto twin =
      std::ranges::adjacent_find(database.entries, {}, &TuningEntry::getKey);
  if (twin != database.entries.end())
    return createStringError(formatv("it has two entries for {0:$[x]} of '{1}'",
                                     iterator_range(twin->sizes),
                                     twin->product));
  return database;
}

static Error refuse(StringRef path, const Twine &reason) {
  return createStringError("cannot use the tuning database '" + path +
                           "': " + reason);
}

Expected<TuningDatabase> TuningDatabase::read(StringRef path) {
  if (fs::exists(path) && !fs::is_regular_file(path))
    return refuse(path, "it is not a file");
  auto file = MemoryBuffer::getFile(path, /*IsText=*/false,
                                    /*RequiresNullTerminator=*/true,
                                    /*IsVolatile=*/true);
  if (!file)
    return refuse(path, file.getError().message());
  Expected<TuningDatabase> database = parse((*file)->getBuffer());
  if (!database)
    return refuse(path, toString(database.takeError()));
  return database;
}

//===----------------------------------------------------------------------===//
// Writing
//===----------------------------------------------------------------------===//

static void print(const TuningDatabase &database, raw_ostream &os) {
  json::OStream out(os, /*IndentSize=*/2);
  auto printRaw = [&](StringRef name, const std::string &text) {
    out.attributeBegin(name);
    out.rawValue(text);
    out.attributeEnd();
  };
  auto printEntry = [&](const TuningEntry &entry) {
    out.attribute("target", entry.target);
    out.attribute("product", entry.product);
    printRaw("sizes", formatv("[{0}]", iterator_range(entry.sizes)));
    out.attribute("schedule", entry.schedule);
    printRaw("microseconds", to_string(format("%.6g", entry.microseconds)));
    printRaw("default_microseconds",
             to_string(format("%.6g", entry.defaultMicroseconds)));
  };
  out.object([&] {
    out.attribute("version", kFormatVersion);
    out.attribute("gpu", database.gpu);
    out.attributeArray("entries", [&] {
      for (const TuningEntry &entry : database.entries)
        out.object([&] { printEntry(entry); });
    });
  });
  os << "\n";
}

/// Reads the database for a tuner on `gpu`, and keeps other tuners out until
/// `use` returns. The system drops the lock of a process that is killed.
static Error whileLocked(StringRef path, StringRef gpu,
                         function_ref<Error(TuningDatabase &)> use) {
  // All names of a file must lead to one lock.
  SmallString<128> real;
  if (fs::real_path(path, real))
    real = path;
  if (fs::exists(real) && !fs::is_regular_file(real))
    return refuse(path, "it is not a file");
  StringRef folder = sys::path::parent_path(real);
  std::error_code error;
  if (!folder.empty())
    error = fs::create_directories(folder);
  int lock = -1;
  if (!error)
    error = fs::openFileForWrite(real + ".lock", lock, fs::CD_OpenAlways);
  if (error)
    return refuse(path, error.message());
  scope_exit unlock([&] { close(lock); });
  if (sys::RetryAfterSignal(-1, flock, lock, LOCK_EX) != 0)
    return refuse(path, sys::StrError());

  TuningDatabase database{json::isUTF8(gpu) ? gpu.str() : json::fixUTF8(gpu),
                          {}};
  if (!fs::exists(real))
    return use(database);
  Expected<TuningDatabase> stored = TuningDatabase::read(path);
  if (!stored)
    return stored.takeError();
  if (stored->gpu != database.gpu)
    return refuse(path, "it is for " + stored->gpu + ", not for " + gpu);
  return use(*stored);
}

Expected<TuningDatabase> TuningDatabase::open(StringRef path, StringRef gpu) {
  TuningDatabase result;
  if (Error error = whileLocked(path, gpu, [&](TuningDatabase &database) {
        result = std::move(database);
        return Error::success();
      }))
    return error;
  return result;
}

Error TuningDatabase::record(
    StringRef path, StringRef gpu, const TuningEntry &entry,
    function_ref<bool(const TuningEntry &)> supersedes) {
  return whileLocked(path, gpu, [&](TuningDatabase &database) -> Error {
    auto place = std::ranges::lower_bound(database.entries, entry.getKey(), {},
                                          &TuningEntry::getKey);
    if (place == database.entries.end() || place->getKey() != entry.getKey())
      database.entries.insert(place, entry);
    else if (supersedes(*place))
      *place = entry;
    else
      return Error::success();
    return writeOutputFile(path, [&](raw_ostream &os) { print(database, os); });
  });
}

std::string tilegemm::getTuningPath(StringRef gpu) {
  // Not beside the kernel cache, which may be deleted at any time.
  SmallString<128> path(sys::Process::GetEnv("XDG_DATA_HOME").value_or(""));
  if (path.empty() && sys::path::home_directory(path))
    sys::path::append(path, ".local", "share");
  if (!path.empty())
    sys::path::append(path, "tilegemm", "tuning");
  if (std::optional<std::string> folder =
          sys::Process::GetEnv("TILEGEMM_TUNING_DIR"))
    path = *folder;
  if (path.empty() || gpu.empty())
    return "";

  std::string name;
  for (char letter : gpu)
    name += isAlnum(letter) ? toLower(letter) : '-';
  sys::path::append(path, name + ".json");
  return std::string(path);
}
