//===- Dialect.cpp - Registration of the tile dialect ---------------------===//

#include "Dialect/Tile/IR/Marks.h"
#include "Dialect/Tile/IR/Utils.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Interfaces/FoldInterfaces.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

#include "tilegemm/Dialect/Tile/IR/TileDialect.cpp.inc"

/// Nothing, or `keyword (%input : type)? { ... }`.
static ParseResult
parsePrologue(OpAsmParser &parser, StringRef keyword,
              SmallVectorImpl<OpAsmParser::UnresolvedOperand> &inputs,
              SmallVectorImpl<Type> &types, Region &region) {
  if (failed(parser.parseOptionalKeyword(keyword)))
    return success();
  if (succeeded(parser.parseOptionalLParen()) &&
      (parser.parseOperandList(inputs) || parser.parseColonTypeList(types) ||
       parser.parseRParen()))
    return failure();
  return parser.parseRegion(region);
}

static void printPrologue(OpAsmPrinter &printer, Operation *, StringRef keyword,
                          ValueRange inputs, TypeRange types, Region &region) {
  if (region.empty())
    return;
  printer << " " << keyword;
  if (!inputs.empty())
    printer << "(" << inputs << " : " << types << ")";
  printer << " ";
  printer.printRegion(region);
}

#define GET_OP_CLASSES
#include "tilegemm/Dialect/Tile/IR/TileOps.cpp.inc"

namespace {
/// Gives long attributes and types names at the top of the file.
struct TileAsmInterface : OpAsmDialectInterface {
  using OpAsmDialectInterface::OpAsmDialectInterface;

  AliasResult getAlias(Attribute attr, raw_ostream &os) const override {
    if (!isa<FragmentAttr, ScheduleAttr>(attr))
      return AliasResult::NoAlias;
    os << (isa<FragmentAttr>(attr) ? "fragment" : "schedule");
    return AliasResult::FinalAlias;
  }

  AliasResult getAlias(Type type, raw_ostream &os) const override {
    if (!isa<BufferType, RingType>(type))
      return AliasResult::NoAlias;
    os << (isa<BufferType>(type) ? "buffer" : "ring");
    return AliasResult::FinalAlias;
  }
};

/// Keeps a kernel's constants in the kernel.
struct TileFoldInterface : DialectFoldInterface {
  using DialectFoldInterface::DialectFoldInterface;

  bool shouldMaterializeInto(Region *region) const override {
    return isa<LaunchOp>(region->getParentOp());
  }
};
} // namespace

void TileDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "tilegemm/Dialect/Tile/IR/TileOps.cpp.inc"
      >();
  registerAttributes();
  registerTypes();
  addInterfaces<TileAsmInterface, TileFoldInterface>();
}

LogicalResult TileDialect::verifyOperationAttribute(Operation *op,
                                                    NamedAttribute attr) {
  if (attr.getName() == kTargetAttrName) {
    if (!isa<StringAttr>(attr.getValue()))
      return op->emitError() << attr.getName() << " must be a string";
    return success();
  }
  if (attr.getName() == kScheduleAttrName) {
    if (!isa<ScheduleAttr>(attr.getValue()) ||
        op->getName().getDialectNamespace() != "linalg")
      return op->emitError()
             << attr.getName()
             << " takes a #tile.schedule, and marks a linalg op";
    return success();
  }
  if (attr.getName() == kCompileAttrName) {
    if (!isa<UnitAttr>(attr.getValue()) ||
        op->getName().getStringRef() != "func.func" || op->getRegion(0).empty())
      return op->emitError()
             << attr.getName()
             << " takes no value, and marks a 'func.func' that has a body";
    return success();
  }
  if (attr.getName() != kVersionAttrName)
    return op->emitError("unknown attribute ") << attr.getName();
  auto version = dyn_cast<IntegerAttr>(attr.getValue());
  if (!version || version.getValue() != kFormatVersion)
    return op->emitError("this tile IR has version ")
           << attr.getValue() << ", but this compiler reads version "
           << kFormatVersion;
  return success();
}

LogicalResult TileDialect::verifyRegionArgAttribute(Operation *op,
                                                    unsigned /*regionIndex*/,
                                                    unsigned argIndex,
                                                    NamedAttribute attr) {
  if (attr.getName() != kWrittenAttrName)
    return op->emitError("unknown attribute ") << attr.getName();
  Type type = cast<FunctionOpInterface>(op).getArgumentTypes()[argIndex];
  if (!isa<UnitAttr>(attr.getValue()) || !isa<BaseMemRefType>(type))
    return op->emitError() << attr.getName()
                           << " takes no value, and marks a memref";
  return success();
}
