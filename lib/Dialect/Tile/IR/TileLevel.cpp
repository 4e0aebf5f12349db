//===- TileLevel.cpp - The ops of a sequential program on tiles -----------===//

#include "Dialect/Tile/IR/Packing.h"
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
  auto &properties = state.getOrAddProperties<Properties>();
  properties.steps = builder.getDenseI64ArrayAttr(steps);
  properties.operandSegmentSizes = {static_cast<int32_t>(bounds.size()), 0};
  Block &body = state.addRegion()->emplaceBlock();
  for (Value bound : bounds)
    body.addArgument(bound.getType(), state.location);
}

/// Parses `groups(%offsets along 0 : type)`, if it is there.
static ParseResult parseGroups(OpAsmParser &parser, OperationState &state) {
  if (failed(parser.parseOptionalKeyword("groups")))
    return success();
  auto &properties = state.getOrAddProperties<ForTilesOp::Properties>();
  properties.operandSegmentSizes[1] = 1;
  OpAsmParser::UnresolvedOperand offsets;
  Type type;
  return failure(parser.parseLParen() || parser.parseOperand(offsets) ||
                 parser.parseKeyword("along") ||
                 parser.parseAttribute(properties.grouped_dim,
                                       parser.getBuilder().getI32Type()) ||
                 parser.parseColonType(type) || parser.parseRParen() ||
                 parser.resolveOperand(offsets, type, state.operands));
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
      parseGroups(parser, state) ||
      (succeeded(parser.parseOptionalKeyword("overlap")) &&
       parser.parseCustomAttributeWithFallback(
           state.getOrAddProperties<Properties>().overlap)) ||
      parser.parseOptionalAttrDictWithKeyword(state.attributes))
    return failure();
  state.getOrAddProperties<Properties>().operandSegmentSizes[0] =
      static_cast<int32_t>(bounds.size());
  for (OpAsmParser::Argument &argument : indices)
    argument.type = index;
  return parser.parseRegion(*state.addRegion(), indices);
}

void ForTilesOp::print(OpAsmPrinter &printer) {
  printer << " (" << getBody()->getArguments() << ") in (" << getBounds()
          << ") step [" << getSteps() << "]";
  if (getOffsets())
    printer << " groups(" << getOffsets() << " along " << *getGroupedDim()
            << " : " << getOffsets().getType() << ")";
  if (std::optional<ArrayRef<int64_t>> dims = getOverlap())
    printer << " overlap [" << *dims << "]";
  printer.printOptionalAttrDictWithKeyword(
      (*this)->getDiscardableAttrDictionary().getValue());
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
  if (!getOffsets() != !getGroupedDim())
    return emitOpError("takes offsets and their dimension together");
  if (getOffsets() && (getSteps().size() != 3 || getSteps().front() != 1))
    return emitOpError("visits groups one by one, in the first of three "
                       "dimensions");
  for (int64_t dim : getOverlap().value_or(ArrayRef<int64_t>()))
    if (getOffsets() || (dim != 0 && dim != 1))
      return emitOpError("overlaps along 0 or 1, and only without groups");
  return getOffsets() ? verifyFromHost(*this, getOffsets()) : success();
}

//===----------------------------------------------------------------------===//
// Accesses
//===----------------------------------------------------------------------===//

LogicalResult LoadOp::verify() {
  return verifyAccess(*this, getMatrix(), getIndices(), getType());
}

LogicalResult RepeatOp::verify() {
  return verifyAccess(*this, getMatrix(), getIndices(), getType());
}

LogicalResult OffsetOp::verify() { return verifyFromHost(*this, getOffsets()); }

LogicalResult StoreOp::verify() {
  if (!getEnd() != !getEndDim())
    return emitOpError("takes an end and its dimension together");
  return verifyAccess(*this, getMatrix(), getIndices(), getValue().getType());
}

LogicalResult FetchOp::verify() {
  BufferType each = getBeside() ? getType().getHalf() : getType();
  if (!each)
    return emitOpError("cannot fill this buffer in halves");
  for (Value matrix : {getMatrix(), getBeside()})
    if (matrix && failed(verifyCopy(*this, matrix, getIndices(), each,
                                    getKind(), getMulticast(), getTf32())))
      return failure();
  return success();
}

//===----------------------------------------------------------------------===//
// Computations
//===----------------------------------------------------------------------===//

/// Checks that the instruction has fragments, and that each warp's share of the
/// product is whole instructions. Whether a GPU has it is for the target to
/// say.
static LogicalResult verifyInstruction(MmaOp op, InstructionAttr instruction) {
  MmaKind kind = instruction.getKind();
  Type a = op.getA().getType();
  std::array sizes = {instruction.getM(), instruction.getN(),
                      instruction.getK()};
  std::array<int64_t, 3> units = {4, 8, getChunkElements(a)};
  if (kind != MmaKind::Fma)
    units = {kind == MmaKind::Wgmma ? 64 : 8, 8,
             std::max<int64_t>(units[2], 4)};
  for (auto [size, unit] : llvm::zip_equal(sizes, units))
    if (size < 1 || size % unit != 0)
      return op.emitOpError(
                 "the instruction's sizes are positive multiples of ")
             << units[0] << "x" << units[1] << "x" << units[2];

  TileShape grid = {1, 1};
  ScheduleAttr schedule = op->getParentOfType<LaunchOp>().getScheduleAttr();
  if (schedule && schedule.getBlock() && schedule.getWarp())
    for (int dim : {0, 1})
      grid[dim] = schedule.getBlock()[dim] / schedule.getWarp()[dim];
  auto divides = [](int64_t size, int64_t whole, int64_t shares) {
    return shares != 0 && whole % shares == 0 && whole / shares % size == 0;
  };
  TileShape shape = getTileShape(op.getType());
  if (!divides(sizes[0], shape[0], grid[0]) ||
      !divides(sizes[1], shape[1], grid[1]) ||
      !divides(sizes[2], getTileShape(a)[1], 1))
    return op.emitOpError("cannot be split into whole instructions for ")
           << grid[0] << "x" << grid[1] << " warps";
  return success();
}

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
  if (getOverwrite() && !getFirstRow())
    return emitOpError("overwrites only with a first row");
  if (IntegerAttr first = getFirstRowAttr()) {
    int64_t rows = getType().getDimSize(0), row = first.getInt();
    if (!isa<BufferType>(getA().getType()) || !getInstruction() ||
        getInstruction()->getKind() != MmaKind::Wgmma)
      return emitOpError("only wgmma takes some rows of a buffer");
    if (row < 0 || row % rows != 0 || row > a[0] - rows)
      return emitOpError("the first row must be a multiple of ")
             << rows << " within " << a[0];
    a[0] = rows;
  }
  if (a[1] != b[0] || getTileShape(getType()) != TileShape{a[0], b[1]})
    return emitOpError("expects shapes MxK, KxN and MxN");
  if (getAsync() &&
      (!getInstruction() || getInstruction()->getKind() != MmaKind::Wgmma))
    return emitOpError("only wgmma is asynchronous");
  return getInstruction() ? verifyInstruction(*this, *getInstruction())
                          : success();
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

LogicalResult UnpackOp::verify() {
  RankedTensorType words = getWords().getType();
  if (!words.getElementType().isInteger(32) ||
      !getType().getElementType().isFloat(16))
    return emitOpError("takes i32, and gives f16 or bf16");
  auto dim = static_cast<int>(getDim());
  int64_t perWord = getLevelsPerWord(getLevel());
  TileShape shape = getTileShape(words);
  if (shape[dim] % kChunkWords != 0)
    return emitOpError("takes a multiple of ") << kChunkWords << " words";
  shape[dim] *= perWord;
  if (getTileShape(getType()) != shape)
    return emitOpError("gives ") << shape[0] << "x" << shape[1] << " levels";
  if (!words.getEncoding() != !getType().getEncoding() ||
      (words.getEncoding() && packFragment(getFragment(getType()), dim,
                                           perWord) != getFragment(words)))
    return emitOpError("cannot move elements between threads");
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

LogicalResult StackOp::verify() {
  if (getParts().empty())
    return emitOpError("needs a part");
  Type part = getParts().front().getType();
  auto [rows, columns] = getTileShape(part);
  if (getElementTypeOrSelf(part) != getType().getElementType() ||
      getTileShape(getType()) !=
          TileShape{rows * std::ssize(getParts()), columns})
    return emitOpError("expects a result with the rows of all parts");
  if (getFragment(getType()).slice({rows, columns}) != getFragment(part))
    return emitOpError("cannot move elements between threads");
  return success();
}

LogicalResult ConvertOp::verify() {
  return verifySameTile(*this, getSource().getType(), getType());
}
