//===- Attributes.cpp - Schedules and fragments ---------------------------===//

#include "Dialect/Tile/IR/Utils.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

#include "tilegemm/Dialect/Tile/IR/TileEnums.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "tilegemm/Dialect/Tile/IR/TileAttrs.cpp.inc"

void TileDialect::registerAttributes() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "tilegemm/Dialect/Tile/IR/TileAttrs.cpp.inc"
      >();
}

//===----------------------------------------------------------------------===//
// ScheduleAttr
//===----------------------------------------------------------------------===//

/// Checks the form alone. Whether a schedule is legal depends on the problem
/// and the target; see Tuning/Legality.h.
LogicalResult
ScheduleAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                     DenseI64ArrayAttr cluster, DenseI64ArrayAttr block,
                     DenseI64ArrayAttr warp, std::optional<MmaKind>,
                     std::optional<CopyKind>, std::optional<int64_t> stages,
                     std::optional<RolesKind>, std::optional<WorkKind>,
                     std::optional<int64_t> group, DenseI64ArrayAttr epilogue,
                     std::optional<StoreKind>, std::optional<int64_t> split,
                     std::optional<OperandsKind>, std::optional<BandsKind>,
                     std::optional<EvictKind>, std::optional<StartKind>) {
  auto checkRange = [&](StringRef name, int64_t value,
                        int64_t most) -> LogicalResult {
    if (value < 1 || value > most)
      return emitError() << "'" << name << "' takes values from 1 to " << most
                         << ", not " << value;
    return success();
  };
  auto checkSizes = [&](StringRef name, DenseI64ArrayAttr sizes, int64_t count,
                        int64_t most) -> LogicalResult {
    if (!sizes)
      return success();
    if (sizes.size() != count)
      return emitError() << "'" << name << "' takes " << count << " sizes, not "
                         << sizes.size();
    return success(llvm::all_of(sizes.asArrayRef(), [&](int64_t size) {
      return succeeded(checkRange(name, size, most));
    }));
  };
  return success(succeeded(checkSizes("cluster", cluster, 2, 8)) &&
                 succeeded(checkSizes("block", block, 3, 1024)) &&
                 succeeded(checkSizes("warp", warp, 2, 1024)) &&
                 succeeded(checkSizes("epilogue", epilogue, 2, 1024)) &&
                 succeeded(checkRange("split", split.value_or(1), 256)) &&
                 succeeded(checkRange("stages", stages.value_or(1), 32)) &&
                 succeeded(checkRange("group", group.value_or(1), 1024)));
}

//===----------------------------------------------------------------------===//
// FragmentAttr
//===----------------------------------------------------------------------===//

llvm::hash_code tilegemm::hash_value(const Fragment &fragment) {
  return llvm::hash_combine(fragment.threads().str(), fragment.values().str());
}

/// Parses `name = (4, 8):([0, 2], [1, 0])`.
static ParseResult parseDigits(AsmParser &parser, StringRef name,
                               Layout &layout) {
  SMLoc loc = parser.getCurrentLocation();
  SmallVector<int64_t> sizes;
  SmallVector<TileShape> strides;
  auto parseSize = [&] { return parser.parseInteger(sizes.emplace_back()); };
  auto parseStride = [&] {
    auto &[rows, columns] = strides.emplace_back();
    return failure(parser.parseLSquare() || parser.parseInteger(rows) ||
                   parser.parseComma() || parser.parseInteger(columns) ||
                   parser.parseRSquare());
  };
  constexpr auto kParen = AsmParser::Delimiter::Paren;
  if (parser.parseKeyword(name) || parser.parseEqual() ||
      parser.parseCommaSeparatedList(kParen, parseSize) ||
      parser.parseColon() ||
      parser.parseCommaSeparatedList(kParen, parseStride))
    return failure();
  if (sizes.size() != strides.size())
    return parser.emitError(loc, "expected as many strides as sizes");

  auto inRange = [](int64_t n) { return n >= 0 && n < kPositionPitch; };
  std::vector<Layout::Leaf> digits;
  int64_t total = 1;
  for (auto [size, stride] : llvm::zip_equal(sizes, strides)) {
    if (size < 1 || !inRange(size) || !inRange(total * size) ||
        !llvm::all_of(stride, inRange))
      return parser.emitError(loc, "a size or stride is out of range");
    total *= size;
    digits.push_back({size, position(stride[0], stride[1])});
  }
  layout = Layout::fromLeaves(digits);
  return success();
}

static void printDigits(AsmPrinter &printer, StringRef name,
                        const Layout &layout) {
  std::vector<Layout::Leaf> digits = layout.leaves();
  printer << name << " = (";
  llvm::interleaveComma(digits, printer,
                        [&](Layout::Leaf digit) { printer << digit.size; });
  printer << "):(";
  llvm::interleaveComma(digits, printer, [&](Layout::Leaf digit) {
    printer << "[" << coordinate(digit.stride, 0) << ", "
            << coordinate(digit.stride, 1) << "]";
  });
  printer << ")";
}

Attribute FragmentAttr::parse(AsmParser &parser, Type) {
  SMLoc loc = parser.getCurrentLocation();
  Layout threads, values;
  if (parser.parseLess() || parseDigits(parser, "threads", threads) ||
      parser.parseComma() || parseDigits(parser, "values", values) ||
      parser.parseGreater())
    return {};
  return parser.getChecked<FragmentAttr>(loc, parser.getContext(),
                                         Fragment(threads, values));
}

void FragmentAttr::print(AsmPrinter &printer) const {
  printer << "<";
  printDigits(printer, "threads", getFragment().threads());
  printer << ", ";
  printDigits(printer, "values", getFragment().values());
  printer << ">";
}

LogicalResult FragmentAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                   Fragment fragment) { // NOLINT: as declared.
  if (!fragment.coversShape())
    return emitError() << "a fragment must hold each element of a tile once";
  return success();
}
