//===- Resources.cpp - Shared memory and registers ------------------------===//

#include "Target/Resources.h"

#include "Dialect/Tile/IR/Utils.h"

using namespace tilegemm;
using namespace tilegemm::tile;

/// Registers are handed out in eights.
constexpr int64_t kRegisterUnit = 8;
constexpr int64_t kMinProducerRegisters = 24;
constexpr int64_t kMaxProducerRegisters = 40;
/// The producer of teams has a simple loop, and can do with the fewest.
constexpr int64_t kMaxConsumerRegisters = 232, kMaxTeamRegisters = 240;

int64_t tilegemm::placeInSharedMemory(
    llvm::MutableArrayRef<SharedAllocation> allocations) {
  // Each size is a multiple of its alignment, so this order leaves no gaps.
  auto order = llvm::to_vector(llvm::make_pointer_range(allocations));
  llvm::sort(order, [](SharedAllocation *lhs, SharedAllocation *rhs) {
    return std::tie(rhs->alignment, lhs) < std::tie(lhs->alignment, rhs);
  });
  int64_t end = 0;
  for (SharedAllocation *allocation : order) {
    allocation->offset = end;
    end += allocation->bytes;
  }
  return end;
}

int64_t tilegemm::getRegistersAtLaunch(int64_t threads) {
  // Each quarter of an SM has its own registers, and a quarter of the warps.
  int64_t warpgroups = llvm::divideCeilSigned(threads, kWarpgroupThreads);
  int64_t registers = kRegistersPerSM / (warpgroups * kWarpgroupThreads);
  return std::min(registers / kRegisterUnit * kRegisterUnit,
                  kMaxRegistersPerThread);
}

std::optional<RegisterSplit> tilegemm::splitRegisters(const Target &target,
                                                      int64_t consumerThreads,
                                                      int64_t teams) {
  if (!target.has(kSetMaxNReg) || consumerThreads % kWarpgroupThreads != 0)
    return std::nullopt;
  int64_t consumers = consumerThreads / kWarpgroupThreads;
  int64_t atLaunch = getRegistersAtLaunch(consumerThreads + kWarpgroupThreads);
  int64_t pool = atLaunch * (consumers + 1);
  int64_t consumer =
      std::min((pool - kMinProducerRegisters) / consumers / kRegisterUnit *
                   kRegisterUnit,
               teams > 1 ? kMaxTeamRegisters : kMaxConsumerRegisters);
  if (consumer <= atLaunch)
    return std::nullopt;
  return RegisterSplit{
      consumer, std::min(pool - consumer * consumers, kMaxProducerRegisters)};
}
