//===- BankCounter.cpp - Counts bank conflicts ----------------------------===//
//
// Shared memory has 32 banks of 4-byte words, and serves one word of each bank
// in a wavefront. Lanes that want the same word share it.
//
//===----------------------------------------------------------------------===//

#include "Simulator/Machine/BankCounter.h"

#include "Simulator/Machine/Machine.h"

using namespace tilegemm::sim;

static constexpr uint32_t kBanks = 32;
static constexpr uint32_t kWordBytes = 4;

int BankCounter::Request::countConflicts() const {
  // Wide accesses are served by half or quarter warps. Being aligned, two of
  // them collide in all of their banks or in none, so the first word decides.
  uint32_t groupSize = kWarpSize / std::clamp(bytes / kWordBytes, 1u, 4u);
  int conflicts = 0;
  for (uint32_t first = 0; first < kWarpSize; first += groupSize) {
    llvm::SmallVector<uint32_t, kWarpSize> words;
    std::array<int, kBanks> wordsInBank = {};
    int wavefronts = 1;
    for (uint32_t lane = first; lane < first + groupSize; ++lane) {
      if (!(lanes >> lane & 1))
        continue;
      uint32_t word = addresses[lane] / kWordBytes;
      int &count = wordsInBank[word % kBanks];
      if (count && llvm::is_contained(words, word))
        continue;
      words.push_back(word);
      wavefronts = std::max(wavefronts, ++count);
    }
    conflicts += wavefronts - 1;
  }
  return conflicts;
}

void BankCounter::record(const Thread &thread, uint32_t address,
                         uint32_t bytes) {
  if (!statistics)
    return;
  auto &[list, countByLane] = requests[thread.instruction];
  uint32_t lane = thread.getLane();
  if (countByLane[lane] == list.size())
    list.emplace_back();
  Request &request = list[countByLane[lane]++];
  request.lanes |= 1u << lane;
  request.bytes = bytes;
  request.addresses[lane] = address;
}

void BankCounter::finishTurn() {
  for (auto &entry : requests) {
    for (const Request &request : entry.second.list) {
      ++statistics->sharedAccesses;
      statistics->bankConflicts += request.countConflicts();
    }
  }
  requests.clear();
}
