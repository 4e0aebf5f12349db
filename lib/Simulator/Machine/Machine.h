//===- Machine.h - Runs one launch ------------------------------*- C++ -*-===//
//
// Keeps as many clusters resident as there are multiprocessors for, and gives
// their warps turns in an order drawn from the seed. In a turn, each ready lane
// runs until it has to wait.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_SIMULATOR_MACHINE_MACHINE_H
#define TILEGEMM_SIMULATOR_MACHINE_MACHINE_H

#include "Simulator/Machine/BankCounter.h"
#include "Simulator/Machine/GlobalMemory.h"
#include "Simulator/Machine/State.h"
#include "Simulator/Simulator.h"

#include "llvm/Support/Memory.h"

#include <random>

namespace tilegemm::sim {

inline int64_t getResidentClusters(const Options &options,
                                   const TileGemmKernel &kernel) {
  return std::max(1, options.multiprocessors / kernel.clusterSize);
}

class Machine {
public:
  Machine(const Program &program, const TileGemmLaunch &launch,
          const Options &options, Statistics *statistics);

  /// Returns the first fault, or nothing.
  std::optional<std::string> run();

  /// Ends the launch once the running thread suspends. The first fault stays.
  void report(Origin origin, Fault fault, llvm::StringRef details);
  /// Like `report`, but the launch goes on in case a clearer cause turns up.
  void suspect(Origin origin, Fault fault,
               llvm::function_ref<std::string()> details);
  void dropSuspicion() { suspicion.reset(); }

  /// Finishes an asynchronous operation, now or later as the options say.
  void schedule(std::function<void()> completion);
  void makeReady(Warp &warp, uint32_t lanes);

  Thread &getRunningThread() const { return *running; }
  /// Whether an earlier kernel may still be running.
  bool isDependent() const { return launch.kernel->dependent; }
  uint32_t getNumBlocks() const {
    return launch.clusters * launch.kernel->clusterSize;
  }

  const Program &program;
  const Options &options;
  const GlobalMemory global;
  BankCounter banks;

private:
  /// The multiprocessors that one cluster at a time runs on.
  struct Place {
    std::unique_ptr<Cluster> cluster;
    llvm::sys::OwningMemoryBlock stacks;
  };

  void startCluster(Place &place);
  void startBlock(Cluster &cluster, uint32_t index, char *stacks);
  void runThread(Thread &thread);
  void runTurn();
  void finishNextOperation();

  const TileGemmLaunch &launch;
  size_t stackBytes;
  std::mt19937_64 random;
  std::vector<Place> places;
  int64_t clustersStarted = 0;
  std::vector<Warp *> readyWarps;
  Thread *running = nullptr;
  uint64_t turn = 0;
  /// By the turn in which they are due.
  std::multimap<uint64_t, std::function<void()>> completions;
  std::optional<std::string> failure, suspicion;
};

/// Takes `thread` out of its barriers, and checks that its block may end.
void exitThread(Thread &thread);

/// Reports who waits for what in a cluster whose threads all sleep.
void reportDeadlock(Machine &machine, const Cluster &cluster);

} // namespace tilegemm::sim

#endif // TILEGEMM_SIMULATOR_MACHINE_MACHINE_H
