//===- Simulator.cpp - A device that runs kernels on the CPU --------------===//
//
// The simulator as a backend of the runtime. A launch runs to its end before it
// returns, so there is nothing to synchronise.
//
//===----------------------------------------------------------------------===//

#include "Simulator/Simulator.h"

#include "Simulator/Instructions/TensorMap.h"
#include "Simulator/Loader/Loader.h"
#include "Simulator/Machine/Machine.h"

#include <mutex>

using namespace tilegemm::sim;

/// Keeps a message for as long as the backend's contract asks.
static const char *keep(std::optional<std::string> message) {
  thread_local std::string kept;
  if (!message)
    return nullptr;
  kept = std::move(*message);
  return kept.c_str();
}

/// The limits that hold on every GPU.
static llvm::Error checkKernel(const TileGemmKernel &kernel) {
  constexpr int kMaxThreads = 1024, kMaxClusterSize = 16;
  constexpr int kMaxSharedBytes = 227 << 10;
  if (kernel.imageKind != TILEGEMM_IMAGE_NVVM)
    return llvm::createStringError(
        format("kernel '{0}' was compiled for a GPU, not for the simulator",
               kernel.name));
  if (kernel.threads < 1 || kernel.threads > kMaxThreads ||
      kernel.clusterSize < 1 || kernel.clusterSize > kMaxClusterSize ||
      kernel.sharedBytes < 0 || kernel.sharedBytes > kMaxSharedBytes)
    return llvm::createStringError(format(
        "no GPU runs kernel '{0}' in clusters of {1}, with {2} threads "
        "and {3} bytes of shared memory a block",
        kernel.name, kernel.clusterSize, kernel.threads, kernel.sharedBytes));
  return llvm::Error::success();
}

namespace {
class Simulator {
public:
  Simulator(const Options &options, Statistics *statistics)
      : options(options), statistics(statistics) {}

  const char *getResidentClusters(const TileGemmKernel &kernel,
                                  int64_t &clusters);
  const char *launch(const TileGemmLaunch &launch);

private:
  /// The caller holds `mutex`.
  llvm::Expected<const Program &> load(const TileGemmKernel &kernel);

  Options options;
  Statistics *statistics;
  std::mutex mutex;
  std::map<std::tuple<uint64_t, uint64_t, std::string>, Program> programs;
};
} // namespace

llvm::Expected<const Program &> Simulator::load(const TileGemmKernel &kernel) {
  if (llvm::Error error = checkKernel(kernel))
    return error;
  std::tuple key(kernel.hash[0], kernel.hash[1], std::string(kernel.name));
  if (auto found = programs.find(key); found != programs.end())
    return found->second;
  llvm::Expected<Program> program = loadProgram(kernel);
  if (!program)
    return program.takeError();
  return programs[key] = std::move(*program);
}

const char *Simulator::getResidentClusters(const TileGemmKernel &kernel,
                                           int64_t &clusters) {
  std::scoped_lock lock(mutex);
  if (llvm::Error error = load(kernel).takeError())
    return keep(toString(std::move(error)));
  clusters = tilegemm::sim::getResidentClusters(options, kernel);
  return nullptr;
}

const char *Simulator::launch(const TileGemmLaunch &launch) {
  std::scoped_lock lock(mutex);
  llvm::Expected<const Program &> program = load(*launch.kernel);
  if (!program)
    return keep(toString(program.takeError()));
  if (launch.clusters > INT32_MAX / launch.kernel->clusterSize)
    return "a grid holds fewer than 2^31 blocks";
  if (statistics)
    ++statistics->launches;
  return keep(Machine(*program, launch, options, statistics).run());
}

static const char *allocate(void *, size_t bytes, void **memory) {
  *memory = nullptr;
  if (posix_memalign(memory, TILEGEMM_WORKSPACE_ALIGNMENT,
                     std::max<size_t>(bytes, 1)))
    return keep(format("the simulator cannot allocate {0} bytes", bytes));
  std::memset(*memory, kPoison, bytes);
  return nullptr;
}

static const char *copyBytes(void *, void *to, const void *from, size_t bytes) {
  std::copy_n(static_cast<const char *>(from), bytes, static_cast<char *>(to));
  return nullptr;
}

static const char *encode(void *, void *map,
                          const TileGemmTensorMapRecipe *recipe) {
  return keep(encodeTensorMap(map, *recipe));
}

static const char *countClusters(void *self, const TileGemmKernel *kernel,
                                 int64_t *clusters) {
  return static_cast<Simulator *>(self)->getResidentClusters(*kernel,
                                                             *clusters);
}

static const char *launchKernel(void *self, const TileGemmLaunch *launch) {
  return static_cast<Simulator *>(self)->launch(*launch);
}

TileGemmDevice *tilegemm::sim::createDevice(const Options &options,
                                            Statistics *statistics) {
  TileGemmBackend backend = {
      .location = {kDLCPU, 0},
      .needsRegions = true,
      .allocate = allocate,
      .deallocate = [](void *, void *memory) { std::free(memory); },
      .copy = copyBytes,
      .synchronize = [](void *, void *) -> const char * { return nullptr; },
      .encodeTensorMap = encode,
      .residentClusters = countClusters,
      .launch = launchKernel,
      .destroy = [](void *self) { delete static_cast<Simulator *>(self); }};
  return tilegemmCreateDevice(&backend, new Simulator(options, statistics));
}
