//===- FitSwizzles.cpp - Swizzles that suit the threads -------------------===//
//
// The usual swizzle suits a warp that takes 16 bytes from each of 8 lines. For
// f64 operands or f32 sums it takes 32 bytes from each of 4, and pairs of them
// collide. Where neither TMA nor wgmma dictates the swizzle, its atom can grow.
//
//   %x = tile.fetch ... -> !tile.buffer<..., swizzle = 128>
//
//   %x = tile.fetch ... -> !tile.buffer<..., swizzle = 128, atom = 32>
//
//===----------------------------------------------------------------------===//

#include "Dialect/Tile/Transforms/Builders.h"

#include "tilegemm/Dialect/Tile/Transforms/Passes.h"
#include "llvm/ADT/SmallSet.h"

namespace tilegemm::tile {
#define GEN_PASS_DEF_FITSWIZZLESPASS
#include "tilegemm/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace tilegemm::tile

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

/// Shared memory serves one word from each bank in a wavefront.
constexpr int64_t kBanks = 32, kWordBytes = 4;

/// The wavefronts in which the first lanes of a warp get their first run of
/// `tile`. All other lanes and runs lie alike.
static int64_t countWavefronts(BufferType buffer, Type tile) {
  Fragment fragment = getFragment(tile);
  int64_t runBytes =
      getElementBytes(tile) *
      fragment.runs(buffer.getContiguousDim(), getChunkElements(tile)).length;
  int64_t lanes = std::min(kBanks * kWordBytes / std::max(runBytes, kWordBytes),
                           fragment.threads().size());

  Layout bytes = buffer.getByteLayout();
  std::array<llvm::SmallSet<int64_t, 4>, kBanks> words;
  size_t most = 0;
  for (int64_t lane : llvm::seq(lanes)) {
    int64_t at = fragment.threads()(lane);
    int64_t word =
        buffer.getSwizzle()(bytes(coordinate(at, 0), coordinate(at, 1))) /
        kWordBytes;
    words[word % kBanks].insert(word);
    most = std::max(most, words[word % kBanks].size());
  }
  return static_cast<int64_t>(most);
}

static void fitSwizzle(TypedValue<BufferType> buffer) {
  SmallVector<Type> tiles;
  for (Operation *user : buffer.getUsers()) {
    if (auto read = dyn_cast<ReadOp>(user);
        read && read.getType().getEncoding())
      tiles.push_back(read.getType());
    else if (auto write = dyn_cast<WriteOp>(user))
      tiles.push_back(write.getValue().getType());
    else
      return;
  }
  auto cost = [&](BufferType type) {
    int64_t wavefronts = 0;
    for (Type tile : tiles)
      wavefronts += countWavefronts(type, tile);
    return wavefronts;
  };
  // A fetch needs no vote: it fills whole lines, which suits every atom.
  BufferType best = buffer.getType();
  for (int64_t atom = kChunkBytes; atom < best.getSwizzleBytes(); atom *= 2)
    if (BufferType other = best.withAtomBytes(atom); cost(other) < cost(best))
      best = other;
  buffer.setType(best);
}

namespace {
struct FitSwizzlesPass : tile::impl::FitSwizzlesPassBase<FitSwizzlesPass> {
  void runOnOperation() override {
    getOperation().walk([](AllocOp alloc) {
      if (!alloc.getOffset())
        fitSwizzle(alloc.getResult());
    });
    getOperation().walk([](FetchOp fetch) {
      if (fetch.getKind() != CopyKind::Tma)
        fitSwizzle(fetch.getResult());
    });
  }
};
} // namespace
