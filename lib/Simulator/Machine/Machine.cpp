//===- Machine.cpp - Runs one launch --------------------------------------===//
//
// The scheduler of clusters, warps and asynchronous completions.
//
//===----------------------------------------------------------------------===//

#include "Simulator/Machine/Machine.h"

#include <bit>

using namespace tilegemm::sim;

/// Stack for the instructions' own code, beyond the frame of the kernel.
static constexpr size_t kModelStackBytes = 128 << 10;

void tilegemm::sim::executeInstruction(Thread *thread, uint32_t index) {
  ++thread->block->steps;
  thread->instruction = &thread->machine->program.instructions[index];
  thread->instruction->semantics(*thread);
}

Machine::Machine(const Program &program, const TileGemmLaunch &launch,
                 const Options &options, Statistics *statistics)
    : program(program), options(options),
      global({launch.regions, size_t(launch.numRegions)}), banks(statistics),
      launch(launch), random(options.seed) {
  // The odd cache lines keep the threads' frames out of each other's sets.
  stackBytes =
      llvm::alignTo(program.code.frameBytes + kModelStackBytes, 4096) + 5 * 64;
}

void Machine::report(Origin origin, Fault fault, llvm::StringRef details) {
  if (!failure)
    failure = formatFault(origin, fault, details);
}

void Machine::suspect(Origin origin, Fault fault,
                      llvm::function_ref<std::string()> details) {
  if (!suspicion && !failure)
    suspicion = formatFault(origin, fault, details());
}

void Machine::schedule(std::function<void()> completion) {
  // Even a late operation has a deadline, for threads that spin on its result.
  constexpr uint64_t kLateTurns = 1 << 16;
  switch (options.timing) {
  case Options::Timing::Early:
    return completion();
  case Options::Timing::Late:
    completions.emplace(turn + kLateTurns, std::move(completion));
    return;
  case Options::Timing::Random:
    uint64_t range = uint64_t(1) << random() % 12;
    completions.emplace(turn + random() % range, std::move(completion));
    return;
  }
}

void Machine::finishNextOperation() {
  completions.extract(completions.begin()).mapped()();
}

void Machine::makeReady(Warp &warp, uint32_t lanes) {
  warp.ready |= lanes;
  if (lanes && !std::exchange(warp.queued, true))
    readyWarps.push_back(&warp);
}

void Machine::runThread(Thread &thread) {
  program.code.entry(launch.parameters, &thread, thread.slots.data());
  exitThread(thread);
  thread.halt();
}

void Machine::startBlock(Cluster &cluster, uint32_t index, char *stacks) {
  const TileGemmKernel &kernel = *launch.kernel;
  Block &block =
      cluster.blocks.emplace_back(cluster, index, kernel.sharedBytes);
  block.liveThreads = kernel.threads;
  block.threads.resize(kernel.threads);
  block.warps.resize(llvm::divideCeil(kernel.threads, kWarpSize));
  block.warpgroups.resize(llvm::divideCeil(kernel.threads, kWarpgroupSize));

  SharedClock nothing = new Clock;
  for (auto [i, thread] : llvm::enumerate(block.threads)) {
    thread.machine = this;
    thread.block = &block;
    thread.index = i;
    thread.slots.resize(program.numSlots);
    thread.now = {cluster.numActors++, 1};
    thread.seen = nothing;
    thread.warp = &block.warps[i / kWarpSize];
    thread.warp->lanes = {&thread - thread.getLane(), &thread + 1};
    thread.warp->live |= 1u << thread.getLane();
    thread.fiber.start(
        stacks + thread.now.actor * stackBytes, stackBytes,
        [](void *argument) {
          auto *self = static_cast<Thread *>(argument);
          self->machine->runThread(*self);
        },
        &thread);
    thread.wake();
  }
}

void Machine::startCluster(Place &place) {
  const TileGemmKernel &kernel = *launch.kernel;
  place.cluster = std::make_unique<Cluster>();
  Cluster &cluster = *place.cluster;
  cluster.liveThreads = kernel.clusterSize * kernel.threads;
  for (int rank = 0; rank < kernel.clusterSize; ++rank)
    startBlock(cluster, clustersStarted * kernel.clusterSize + rank,
               static_cast<char *>(place.stacks.base()));
  for (Block &block : cluster.blocks)
    for (Warpgroup &warpgroup : block.warpgroups)
      warpgroup.actor = cluster.numActors++;
  ++clustersStarted;
}

void Machine::runTurn() {
  // Mostly the latest warp goes on, so that warps get far ahead of each other.
  if (random() % 8 == 0)
    std::swap(readyWarps.back(), readyWarps[random() % readyWarps.size()]);
  Warp &warp = *readyWarps.back();
  readyWarps.pop_back();
  warp.queued = false;
  for (uint32_t lanes = std::exchange(warp.ready, 0); lanes && !failure;
       lanes &= lanes - 1) {
    int lane = std::countr_zero(lanes);
    // A lane may have been woken twice, and have exited in between.
    if (!(warp.live >> lane & 1))
      continue;
    running = &warp.lanes[lane];
    running->fiber.resume();
  }
  banks.finishTurn();
  ++turn;

  Cluster &cluster = warp.lanes.front().block->cluster;
  if (cluster.liveThreads || failure)
    return;
  llvm::erase_if(readyWarps, [&](Warp *other) {
    return &other->lanes.front().block->cluster == &cluster;
  });
  Place &place = *llvm::find_if(
      places, [&](Place &place) { return place.cluster.get() == &cluster; });
  place.cluster.reset();
  if (clustersStarted < launch.clusters)
    startCluster(place);
}

std::optional<std::string> Machine::run() {
  using llvm::sys::Memory;
  const TileGemmKernel &kernel = *launch.kernel;
  places.resize(
      std::min(launch.clusters, getResidentClusters(options, kernel)));
  for (Place &place : places) {
    std::error_code error;
    place.stacks = llvm::sys::OwningMemoryBlock(Memory::allocateMappedMemory(
        stackBytes * kernel.threads * kernel.clusterSize, nullptr,
        Memory::MF_READ | Memory::MF_WRITE, error));
    if (error)
      return "cannot allocate the stacks of simulated threads: " +
             error.message();
    startCluster(place);
  }

  while (!failure && !(readyWarps.empty() && completions.empty())) {
    if (!completions.empty() &&
        (readyWarps.empty() || completions.begin()->first <= turn))
      finishNextOperation();
    else
      runTurn();
  }
  for (Place &place : places)
    if (place.cluster && !failure)
      reportDeadlock(*this, *place.cluster);
  return suspicion ? suspicion : failure;
}
