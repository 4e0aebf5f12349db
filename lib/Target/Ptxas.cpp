//===- Ptxas.cpp - Assembling PTX -----------------------------------------===//
//
// MLIR can run ptxas too, but drops its log on success, and only the log tells
// of spills and of serialised wgmma.
//
//===----------------------------------------------------------------------===//

#include "Target/Ptxas.h"

#include "Support/Installation.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/Regex.h"

#include <tuple>

using namespace llvm;
using namespace tilegemm;

std::string tilegemm::findPtxas() {
  auto orNothing = [](const std::string &path) {
    return sys::fs::can_execute(path) ? path : std::string();
  };
  // The user's own choice has no fallback, so it can also turn ptxas off.
  if (std::optional<std::string> path = sys::Process::GetEnv("TILEGEMM_PTXAS"))
    return orNothing(*path);

  SmallVector<std::string> candidates;
  if (std::optional<std::string> home = sys::Process::GetEnv("CUDA_HOME"))
    candidates.push_back(*home + "/bin/ptxas");
  if (ErrorOr<std::string> path = sys::findProgramByName("ptxas"))
    candidates.push_back(*path);
  // NVIDIA's wheel, beside ours in site-packages.
  candidates.push_back(getLibraryFolder() + "/../../nvidia/cu13/bin/ptxas");
  candidates.append(
      {TILEGEMM_CUDA_ROOT "/bin/ptxas", "/usr/local/cuda/bin/ptxas"});
  for (const std::string &path : candidates)
    if (!orNothing(path).empty())
      return path;
  return {};
}

static StringMap<KernelReport> parseLog(StringRef log) {
  Regex entry("Compiling entry function '([^']*)'");
  Regex spill("([0-9]+) bytes spill stores");
  Regex used("Used ([0-9]+) registers");
  Regex loss("Potential Performance Loss: (.*)");
  Regex named("function '([^']*)'");

  StringMap<KernelReport> kernels;
  StringRef current;
  for (StringRef line : split(log, '\n')) {
    SmallVector<StringRef> match, name;
    if (entry.match(line, &match))
      current = match[1];
    else if (spill.match(line, &match))
      to_integer(match[1], kernels[current].spillBytes);
    else if (used.match(line, &match))
      to_integer(match[1], kernels[current].registers);
    else if (loss.match(line, &match))
      kernels[named.match(line, &name) ? name[1] : current].performanceLoss =
          match[1];
  }
  return kernels;
}

static std::string readOrNothing(const std::string &path) {
  auto file = MemoryBuffer::getFile(path);
  return file ? (*file)->getBuffer().str() : std::string();
}

Expected<Cubin> tilegemm::assemble(StringRef ptx, const Target &target) {
  std::string ptxas = findPtxas();
  if (ptxas.empty())
    return createStringError("ptxas was not found: set CUDA_HOME to a CUDA "
                             "Toolkit or TILEGEMM_PTXAS to the program, or ask "
                             "for PTX");

  SmallString<128> folder;
  if (std::error_code error =
          sys::fs::createUniqueDirectory("tilegemm", folder))
    return createStringError("cannot make a temporary folder for ptxas: " +
                             error.message());
  // A folder that is left behind is no reason to fail the compilation.
  scope_exit removeFolder(
      [&] { std::ignore = sys::fs::remove_directories(folder); });
  std::string input = (folder + "/kernels.ptx").str();
  std::string output = (folder + "/kernels.cubin").str();
  std::string logPath = (folder + "/log").str();
  if (Error error = writeToOutput(input, [&](raw_ostream &os) {
        os << ptx;
        return Error::success();
      }))
    return error;

  SmallVector<StringRef> command = {ptxas, "-v", "-arch", target.name,
                                    input, "-o", output};
  // Every ptxas that knows this version of PTX can use all cores.
  constexpr int kParallelVersion = 81;
  if (target.ptxVersion >= kParallelVersion)
    command.append({"-split-compile", "0"});
  std::string failure;
  int status = sys::ExecuteAndWait(ptxas, command, std::nullopt,
                                   {"", logPath, logPath}, 0, 0, &failure);
  std::string log = readOrNothing(logPath), image = readOrNothing(output);
  if (status != 0 || image.empty())
    return createStringError(ptxas + " failed: " + failure +
                             StringRef(log).rtrim());
  return Cubin{std::move(image), parseLog(log)};
}
