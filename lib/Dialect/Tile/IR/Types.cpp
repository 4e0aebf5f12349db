//===- Types.cpp - Buffers and rings --------------------------------------===//

#include "Dialect/Tile/IR/Utils.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

#include <numeric>

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

#define GET_TYPEDEF_CLASSES
#include "tilegemm/Dialect/Tile/IR/TileTypes.cpp.inc"

void TileDialect::registerTypes() {
  addTypes<
#define GET_TYPEDEF_LIST
#include "tilegemm/Dialect/Tile/IR/TileTypes.cpp.inc"
      >();
}

//===----------------------------------------------------------------------===//
// BufferType
//===----------------------------------------------------------------------===//

constexpr int64_t kMaxSwizzleBytes = 128;

BufferType BufferType::get(TileShape shape, Type elementType, int contiguousDim,
                           int64_t unit) {
  return get(elementType.getContext(), shape[0], shape[1], elementType,
             static_cast<Order>(contiguousDim),
             std::gcd(unit * getElementBytes(elementType), kMaxSwizzleBytes),
             kChunkBytes);
}

BufferType BufferType::withAtomBytes(int64_t bytes) const {
  return get(getContext(), getRows(), getColumns(), getElementType(),
             getOrder(), getSwizzleBytes(), bytes);
}

BufferType BufferType::getHalf() const {
  int64_t unit = getContiguousDim() == 1
                     ? getPanelWidth()
                     : getSwizzle().period() / getSwizzleBytes();
  if (getColumns() % (2 * unit) != 0)
    return nullptr;
  return get(getContext(), getRows(), getColumns() / 2, getElementType(),
             getOrder(), getSwizzleBytes(), getAtomBytes());
}

int64_t BufferType::getPanelWidth() const {
  return getSwizzleBytes() / getElementBytes(getElementType());
}

Layout BufferType::getByteLayout() const {
  int dim = getContiguousDim();
  int64_t lines = getShape()[1 - dim];
  Layout across(lines, getSwizzleBytes());
  Layout contiguous = Layout::fromLeaves(
      {{getPanelWidth(), getElementBytes(getElementType())},
       {getShape()[dim] / getPanelWidth(), lines * getSwizzleBytes()}});
  return dim == 1 ? Layout::tuple({across, contiguous})
                  : Layout::tuple({contiguous, across});
}

int64_t BufferType::getBytes() const {
  return getRows() * getColumns() * getElementBytes(getElementType());
}

int64_t BufferType::getPitch() const {
  return llvm::divideCeilSigned(getBytes(), getAlignment()) * getAlignment();
}

Type BufferType::parse(AsmParser &parser) {
  SMLoc loc = parser.getCurrentLocation();
  SmallVector<int64_t> shape;
  Type elementType;
  if (parser.parseLess() ||
      parser.parseDimensionList(shape, /*allowDynamic=*/false) ||
      parser.parseType(elementType) || parser.parseComma())
    return {};
  FailureOr<Order> order = FieldParser<Order>::parse(parser);
  int64_t swizzleBytes = 0, atomBytes = kChunkBytes;
  if (failed(order) || parser.parseComma() || parser.parseKeyword("swizzle") ||
      parser.parseEqual() || parser.parseInteger(swizzleBytes))
    return {};
  if (succeeded(parser.parseOptionalComma()) &&
      (parser.parseKeyword("atom") || parser.parseEqual() ||
       parser.parseInteger(atomBytes)))
    return {};
  if (parser.parseGreater())
    return {};
  if (shape.size() != 2) {
    parser.emitError(loc, "a buffer has two dimensions");
    return {};
  }
  return parser.getChecked<BufferType>(loc, parser.getContext(), shape[0],
                                       shape[1], elementType, *order,
                                       swizzleBytes, atomBytes);
}

void BufferType::print(AsmPrinter &printer) const {
  printer << "<" << getRows() << "x" << getColumns() << "x" << getElementType()
          << ", " << stringifyOrder(getOrder())
          << ", swizzle = " << getSwizzleBytes();
  if (getAtomBytes() != kChunkBytes)
    printer << ", atom = " << getAtomBytes();
  printer << ">";
}

LogicalResult BufferType::verify(function_ref<InFlightDiagnostic()> emitError,
                                 int64_t rows, int64_t columns,
                                 Type elementType, Order order,
                                 int64_t swizzleBytes, int64_t atomBytes) {
  if (!isElementType(elementType))
    return emitError() << "a buffer cannot hold " << elementType;
  if (std::min(rows, columns) < 1 || std::max(rows, columns) >= kPositionPitch)
    return emitError() << "a buffer's sizes lie between 1 and "
                       << kPositionPitch - 1;
  if (!llvm::is_contained({16, 32, 64, 128}, swizzleBytes))
    return emitError() << "the swizzle is 16, 32, 64 or 128 bytes, not "
                       << swizzleBytes;
  if (!llvm::is_contained({16, 32, 64}, atomBytes) || atomBytes > swizzleBytes)
    return emitError() << "an atom is 16, 32 or 64 bytes and no wider than the "
                          "swizzle, not "
                       << atomBytes;
  int64_t lineBytes = (order == Order::RowMajor ? columns : rows) *
                      getElementBytes(elementType);
  if (lineBytes % swizzleBytes != 0)
    return emitError() << "panels of " << swizzleBytes
                       << " bytes do not divide a contiguous dimension of "
                       << lineBytes << " bytes";
  return success();
}

//===----------------------------------------------------------------------===//
// RingType
//===----------------------------------------------------------------------===//

LogicalResult RingType::verify(function_ref<InFlightDiagnostic()> emitError,
                               int64_t slots, ArrayRef<Type> buffers) {
  if (slots < 1 || slots > 32)
    return emitError() << "a ring has from 1 to 32 slots, not " << slots;
  if (!llvm::all_of(buffers, llvm::IsaPred<BufferType>))
    return emitError() << "a ring's slots hold buffers";
  return success();
}
