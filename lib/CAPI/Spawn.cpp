//===- Spawn.cpp - Running the worker -------------------------------------===//
//
// The worker's three streams are files in memory. Unlike pipes, they cannot
// fill up or raise SIGPIPE, and a child that the host forks meanwhile does not
// hold them open.
//
//===----------------------------------------------------------------------===//

#include "CAPI/Spawn.h"

#include "Support/Installation.h"

#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"

#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;
using namespace tilegemm;
using namespace tilegemm::capi;

namespace {
class MemoryFile {
public:
  MemoryFile() {
    // If the host has closed a standard stream, its number would be reused.
    int first = memfd_create("tilegemm", MFD_CLOEXEC);
    if (first < 0)
      return;
    descriptor = fcntl(first, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(first);
  }
  MemoryFile(const MemoryFile &) = delete;
  MemoryFile &operator=(const MemoryFile &) = delete;
  ~MemoryFile() {
    if (descriptor >= 0)
      close(descriptor);
  }

  bool fill(StringRef bytes) const {
    for (size_t done = 0; done < bytes.size();) {
      ssize_t count =
          sys::RetryAfterSignal(-1, pwrite, descriptor, bytes.data() + done,
                                bytes.size() - done, done);
      if (count < 0)
        return false;
      done += count;
    }
    return true;
  }

  /// As much as can be read.
  std::string read() const {
    SmallString<0> bytes;
    lseek(descriptor, 0, SEEK_SET);
    consumeError(sys::fs::readNativeFileToEOF(descriptor, bytes));
    return std::string(bytes);
  }

  int descriptor = -1;
};
} // namespace

/// Returns an `errno`.
static int spawn(Record command, ArrayRef<MemoryFile> streams, pid_t &child) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (auto [number, stream] : enumerate(streams))
    posix_spawn_file_actions_adddup2(&actions, stream.descriptor, number);

  // The worker waits for ptxas, which it cannot if it inherits SIG_IGN.
  sigset_t defaults;
  sigemptyset(&defaults);
  sigaddset(&defaults, SIGCHLD);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigdefault(&attributes, &defaults);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);

  SmallVector<char *> arguments;
  for (std::string &word : command)
    arguments.push_back(word.data());
  arguments.push_back(nullptr);
  int error = posix_spawn(&child, arguments[0], &actions, &attributes,
                          arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

Expected<Reply> capi::runWorker(const Request &request, StringRef source) {
  std::string worker = getLibraryFolder() + "/tilegemm-worker";
  Record command = request.toRecord();
  command.insert(command.begin(), worker);

  MemoryFile streams[3];
  auto isOpen = [](const MemoryFile &file) { return file.descriptor >= 0; };
  pid_t child = 0;
  if (int error = all_of(streams, isOpen) && streams[STDIN_FILENO].fill(source)
                      ? spawn(command, streams, child)
                      : errno)
    return createStringError("cannot start " + worker + ": " +
                             sys::StrError(error));
  // A host that reaps every child takes the status, so only the reply counts.
  int status = 0;
  sys::RetryAfterSignal(-1, waitpid, child, &status, 0);

  std::string diagnostics = streams[STDERR_FILENO].read();
  std::optional<Record> fields = decodeRecord(streams[STDOUT_FILENO].read());
  if (fields && fields->size() > kBodyField) {
    // The worker names its build in the place of what it wrote to stderr.
    std::string build = std::exchange((*fields)[kWarningsField], diagnostics);
    return Reply{std::move(*fields), build == getBuildId()};
  }
  if (WIFSIGNALED(status))
    diagnostics = ("the compiler was ended by signal " +
                   Twine(WTERMSIG(status)) + "\n" + diagnostics)
                      .str();
  return createStringError(diagnostics.empty()
                               ? "the compiler ended without a result"
                               : StringRef(diagnostics).rtrim());
}
