//===- Packing.cpp - Levels in words, as tile.unpack has them -------------===//

#include "Dialect/Tile/IR/Packing.h"

using namespace mlir;

namespace tilegemm::tile {

std::optional<Fragment> packFragment(const Fragment &levels, int dim,
                                     int64_t perWord) {
  std::vector<Layout::Leaf> threads = levels.threads().leaves();
  std::vector<Layout::Leaf> values = levels.values().leaves();
  if (threads.front() != Layout::Leaf{kChunkWords, along(dim, 2)} ||
      values.front() != Layout::Leaf{2, along(dim, 1)})
    return std::nullopt;
  threads.front().stride = along(dim, 1);

  int64_t chunk = kChunkWords * perWord;
  for (auto &[size, stride] : llvm::drop_begin(threads)) {
    if (coordinate(stride, dim) % chunk != 0)
      return std::nullopt;
    if (coordinate(stride, dim) != 0)
      stride /= perWord;
  }
  // What a digit covers within a chunk is in the same word.
  for (auto &[size, stride] : values) {
    int64_t step = coordinate(stride, dim);
    if (step == 0)
      continue;
    if (step < chunk)
      size = std::max<int64_t>(size * step / chunk, 1);
    stride = along(dim, std::max(step, chunk) / perWord);
  }
  Fragment words(Layout::fromLeaves(threads), Layout::fromLeaves(values));
  if (!words.coversShape() ||
      words.values().size() * perWord != levels.values().size())
    return std::nullopt;
  return words;
}

} // namespace tilegemm::tile
