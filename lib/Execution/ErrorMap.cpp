//===- ErrorMap.cpp - Where a result is wrong -----------------------------===//
//
// A report reads:
//
//   512 of 65536 elements are wrong; 512 were never written
//     rows: 128-135
//     columns: 0-63
//     tiles of 128x128: (1, 0) has 512
//     at (128, 0): got nan, expected -17
//
//===----------------------------------------------------------------------===//

#include "Execution/ErrorMap.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemAlloc.h"

#include <array>
#include <map>
#include <vector>

using namespace llvm;
using namespace tilegemm::exec;

static constexpr size_t kMaxListed = 8, kMaxExamples = 4;

ErrorMap::ErrorMap(int64_t batches, int64_t rows, int64_t columns)
    : batches(batches), rows(rows), columns(columns),
      isWrong(static_cast<uint8_t *>(safe_calloc(batches * rows * columns, 1)),
              &std::free) {}

void ErrorMap::mark(int64_t batch, int64_t row, int64_t column) {
  std::atomic_ref flag(isWrong[(batch * rows + row) * columns + column]);
  if (!flag.exchange(1))
    ++numWrong;
}

static std::string abbreviate(ArrayRef<std::string> items) {
  std::string text = join(items.take_front(kMaxListed), ", ");
  if (items.size() > kMaxListed)
    text += formatv(" and {0} more", items.size() - kMaxListed);
  return text;
}

/// Such as "0-63, 70".
static std::string formatRuns(const std::vector<bool> &isSet) {
  std::vector<std::string> runs;
  for (size_t i = 0; i < isSet.size(); ++i) {
    if (!isSet[i])
      continue;
    size_t first = i;
    while (i + 1 < isSet.size() && isSet[i + 1])
      ++i;
    runs.push_back(utostr(first) + (i > first ? "-" + utostr(i) : ""));
  }
  return abbreviate(runs);
}

std::string ErrorMap::describe(TileSize tile, Lookup lookup,
                               Predicate isPoison) const {
  if (numWrong == 0)
    return "";
  using Index = std::array<int64_t, 3>;
  std::vector<bool> inBatch(batches), inRow(rows), inColumn(columns);
  std::map<Index, int64_t> perTile;
  std::vector<Index> examples;
  int64_t numPoison = 0;
  for (int64_t i = 0; i < batches * rows * columns; ++i) {
    if (!isWrong[i])
      continue;
    int64_t batch = i / columns / rows, row = i / columns % rows;
    int64_t column = i % columns;
    inBatch[batch] = inRow[row] = inColumn[column] = true;
    numPoison += isPoison(batch, row, column);
    if (tile.rows > 0 && tile.columns > 0)
      ++perTile[{batch, row / tile.rows, column / tile.columns}];
    if (examples.size() < kMaxExamples)
      examples.push_back({batch, row, column});
  }

  auto formatIndex = [&](const Index &index) -> std::string {
    return formatv("({0})",
                   make_range(index.begin() + (batches == 1), index.end()));
  };
  std::string text;
  raw_string_ostream os(text);
  os << count() << " of " << batches * rows * columns << " elements are wrong";
  if (numPoison > 0)
    os << "; " << numPoison << " were never written";
  if (batches > 1)
    os << "\n  batches: " << formatRuns(inBatch);
  os << "\n  rows: " << formatRuns(inRow)
     << "\n  columns: " << formatRuns(inColumn);
  std::vector<std::string> tiles;
  tiles.reserve(perTile.size());
  for (const auto &[index, wrong] : perTile)
    tiles.push_back(formatIndex(index) + " has " + itostr(wrong));
  if (!tiles.empty())
    os << "\n  tiles of " << tile.rows << "x" << tile.columns << ": "
       << abbreviate(tiles);
  for (const Index &index : examples) {
    Element element = std::apply(lookup, index);
    os << "\n  at " << formatIndex(index)
       << format(": got %.10g", element.observed);
    if (element.expected)
      os << format(", expected %.10g", *element.expected);
  }
  return text;
}
