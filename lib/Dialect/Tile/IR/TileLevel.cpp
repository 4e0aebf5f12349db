//===- TileLevel.cpp - The ops of a sequential program on tiles -----------===//

#include "Dialect/Tile/IR/Verifiers.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

//===----------------------------------------------------------------------===//
// LaunchOp
//===----------------------------------------------------------------------===//

void LaunchOp::build(OpBuilder &, OperationState &state,
                     ScheduleAttr schedule) {
  state.getOrAddProperties<Properties>().schedule = schedule;
  state.addRegion()->emplaceBlock();
}

TileShape LaunchOp::getClusterShape() {
  if (!getScheduleAttr() || !getScheduleAttr().getCluster())
    return {1, 1};
  DenseI64ArrayAttr cluster = getScheduleAttr().getCluster();
  return {cluster[0], cluster[1]};
}

LogicalResult LaunchOp::verify() {
  if (static_cast<bool>(getClusters()) != getThreads().has_value())
    return emitOpError("takes 'clusters' and 'threads' together");
  auto threads = static_cast<int64_t>(getThreads().value_or(kWarpThreads));
  if (threads < 1 || threads > kMaxBlockThreads || threads % kWarpThreads != 0)
    return emitOpError("has whole warps and at most ")
           << kMaxBlockThreads << " threads, not " << threads;
  if (getClusterSize() > 8)
    return emitOpError("a cluster has at most 8 blocks, not ")
           << getClusterSize();
  return success();
}

//===----------------------------------------------------------------------===//
// ForTilesOp
//===----------------------------------------------------------------------===//

void ForTilesOp::build(OpBuilder &builder, OperationState &state,
                       ValueRange bounds, ArrayRef<int64_t> steps) {
  state.addOperands(bounds);
  state.getOrAddProperties<Properties>().steps =
      builder.getDenseI64ArrayAttr(steps);
  Block &body = state.addRegion()->emplaceBlock();
  for (Value bound : bounds)
    body.addArgument(bound.getType(), state.location);
}

ParseResult ForTilesOp::parse(OpAsmParser &parser, OperationState &state) {
  constexpr auto kParen = AsmParser::Delimiter::Paren;
  Type index = parser.getBuilder().getIndexType();
  SmallVector<OpAsmParser::Argument> indices;
  SmallVector<OpAsmParser::UnresolvedOperand> bounds;
  if (parser.parseArgumentList(indices, kParen) || parser.parseKeyword("in") ||
      parser.parseOperandList(bounds, kParen) ||
      parser.resolveOperands(bounds, index, state.operands) ||
      parser.parseKeyword("step") ||
      parser.parseCustomAttributeWithFallback(
          state.getOrAddProperties<Properties>().steps) ||
      parser.parseOptionalAttrDictWithKeyword(state.attributes))
    return failure();
  for (OpAsmParser::Argument &argument : indices)
    argument.type = index;
  return parser.parseRegion(*state.addRegion(), indices);
}

void ForTilesOp::print(OpAsmPrinter &printer) {
  printer << " (" << getBody()->getArguments() << ") in (" << getBounds()
          << ") step [" << getSteps() << "]";
  printer.printOptionalAttrDictWithKeyword((*this)->getAttrs(),
                                           {getStepsAttrName()});
  printer << " ";
  printer.printRegion(getRegion(), /*printEntryBlockArgs=*/false);
}

LogicalResult ForTilesOp::verify() {
  if (getBounds().size() < 2 || getSteps().size() != getBounds().size() ||
      TypeRange(getBody()->getArguments()) != TypeRange(getBounds()))
    return emitOpError("needs an index, a bound and a step for each of at "
                       "least two dimensions");
  for (int64_t step : getSteps())
    if (step < 1 || step >= kPositionPitch)
      return emitOpError("a step lies between 1 and ") << kPositionPitch - 1;
  return success();
}

//===----------------------------------------------------------------------===//
// Accesses
//===----------------------------------------------------------------------===//

LogicalResult LoadOp::verify() {
  return verifyAccess(*this, getMatrix(), getIndices(), getType());
}

LogicalResult StoreOp::verify() {
  return verifyAccess(*this, getMatrix(), getIndices(), getValue().getType());
}

LogicalResult FetchOp::verify() {
  return verifyCopy(*this, getMatrix(), getIndices(), getType(), getKind(),
                    getMulticast(), getTf32());
}

//===----------------------------------------------------------------------===//
// Computations
//===----------------------------------------------------------------------===//

LogicalResult MmaOp::verify() {
  FailureOr<Type> sum =
      verifyProduct(*this, getA().getType(), getB().getType(),
                    getUnsignedA() || getUnsignedB(), getTf32());
  if (failed(sum))
    return failure();
  if (getType().getElementType() != *sum)
    return emitOpError("sums these operands in ") << *sum;
  TileShape a = getTileShape(getA().getType());
  TileShape b = getTileShape(getB().getType());
  if (a[1] != b[0] || getTileShape(getType()) != TileShape{a[0], b[1]})
    return emitOpError("expects shapes MxK, KxN and MxN");
  if (getAsync() &&
      (!getInstruction() || getInstruction()->getKind() != MmaKind::Wgmma))
    return emitOpError("only wgmma is asynchronous");
  return success();
}

LogicalResult MapOp::verify() {
  if (getInputs().empty() || getResults().empty())
    return emitOpError("needs an input and a result");
  auto first = cast<RankedTensorType>(getInputs().front().getType());
  auto isLikeFirst = [&](Type type) {
    return cast<RankedTensorType>(type).clone(first.getElementType()) == first;
  };
  if (!llvm::all_of(getOperandTypes(), isLikeFirst) ||
      !llvm::all_of(getResultTypes(), isLikeFirst))
    return emitOpError("expects tiles of one shape and one fragment");
  return success();
}

LogicalResult MapOp::verifyRegions() {
  return verifyScalarRegion(
      getRegion(), llvm::map_to_vector(getOperandTypes(), getTileElementType),
      llvm::map_to_vector(getResultTypes(), getTileElementType));
}

/// A map that only yields its arguments is its inputs.
LogicalResult MapOp::canonicalize(MapOp op, PatternRewriter &rewriter) {
  SmallVector<Value> inputs;
  for (Value yielded : op.getBody()->getTerminator()->getOperands()) {
    auto argument = dyn_cast<BlockArgument>(yielded);
    if (!argument || argument.getOwner() != op.getBody())
      return failure();
    inputs.push_back(op.getInputs()[argument.getArgNumber()]);
  }
  rewriter.replaceOp(op, inputs);
  return success();
}

LogicalResult ReduceOp::verify() {
  RankedTensorType source = getSource().getType();
  Type element = source.getElementType();
  if (!element.isF32() && !element.isInteger(32))
    return emitOpError("combines f32 or i32, not ") << element;
  auto dim = static_cast<int>(getDim());
  TileShape shape = getTileShape(source);
  shape[dim] = 1;
  Type expected = source.getEncoding()
                      ? getTileType(getFragment(source).reduce(dim), element)
                      : source.clone(shape);
  if (getType() != expected)
    return emitOpError("expects the result ") << expected;
  return success();
}

LogicalResult SliceOp::verify() {
  Type source = getSource().getType();
  if (failed(verifyWindow(*this, source, getType(), getOffsets())))
    return failure();
  if (getFragment(source).slice(getTileShape(getType())) !=
      getFragment(getType()))
    return emitOpError("cannot move elements between threads");
  return success();
}

LogicalResult ConvertOp::verify() {
  return verifySameTile(*this, getSource().getType(), getType());
}
