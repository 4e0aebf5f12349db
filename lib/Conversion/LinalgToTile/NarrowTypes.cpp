//===- NarrowTypes.cpp - i4, fp4 and E8M0 in bytes ------------------------===//
//
// IR does not say how such elements share a byte. As in upstream's own lowering
// of memrefs, they do not.
//
//   linalg.generic ins(%w : tensor<64xi4>) { ^bb0(%x: i4): ... }
//
//   linalg.generic ins(%w : tensor<64xi8>) {
//   ^bb0(%byte: i8): %x = arith.trunci %byte ... }
//
//===----------------------------------------------------------------------===//

#include "Conversion/LinalgToTile/NarrowTypes.h"

#include "Conversion/LinalgToTile/Sums.h"
#include "Dialect/Tile/Transforms/Int.h"

#include "mlir/Dialect/Linalg/Transforms/Transforms.h"

using namespace mlir;
using namespace tilegemm::tile;

bool tilegemm::tile::isHeldInByte(Type type) {
  return type.isSignlessInteger(4) ||
         isa<Float4E2M1FNType, Float8E8M0FNUType>(type);
}

static bool isNarrowArray(Type type) {
  auto array = dyn_cast<ShapedType>(type);
  return array && !isa<VectorType>(type) &&
         isHeldInByte(array.getElementType());
}

static IntegerType getBitsType(Type type) {
  return IntegerType::get(type.getContext(), type.getIntOrFloatBitWidth());
}

/// The bits of `element`, with zeros above them.
static Value getBits(ImplicitLocOpBuilder &b, Value element, Type wide) {
  // No folder removes a cast and its inverse.
  auto cast = element.getDefiningOp<arith::BitcastOp>();
  Value bits = cast && cast.getIn().getType().isInteger()
                   ? cast.getIn()
                   : b.createOrFold<arith::BitcastOp>(
                         getBitsType(element.getType()), element);
  return bits.getType() == wide ? bits : arith::ExtUIOp::create(b, wide, bits);
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

/// Makes `element`, which comes from memory, the byte that holds it.
static void loadAsByte(ImplicitLocOpBuilder &b, Value element) {
  Type type = element.getType();
  if (!isHeldInByte(type))
    return;
  auto uses = llvm::to_vector(llvm::make_pointer_range(element.getUses()));
  element.setType(b.getI8Type());
  if (uses.empty())
    return;
  b.setInsertionPointAfterValue(element);
  Value narrow = b.createOrFold<arith::BitcastOp>(
      type, resize(b, element, getBitsType(type)));
  for (OpOperand *use : uses)
    use->set(narrow);
}

/// Gives `op` bytes for the elements that it puts into memory.
static void storeAsBytes(Operation *op) {
  ImplicitLocOpBuilder b(op->getLoc(), op);
  for (OpOperand &element : op->getOpOperands())
    if (isHeldInByte(element.get().getType()))
      element.set(getBits(b, element.get(), b.getI8Type()));
}

/// For an op of the tensor or the memref dialect.
static void accessElements(Operation *op) {
  ImplicitLocOpBuilder b(op->getLoc(), op);
  storeAsBytes(op);
  for (Region &region : op->getRegions())
    storeAsBytes(region.front().getTerminator());
  for (Value result : op->getResults())
    loadAsByte(b, result);
}

static void accessBytes(linalg::LinalgOp op) {
  // The body of a named op is fixed.
  if (!isa<linalg::GenericOp>(op)) {
    DictionaryAttr marks = op->getDiscardableAttrDictionary();
    IRRewriter rewriter(op);
    FailureOr<linalg::GenericOp> generic =
        linalg::generalizeNamedOp(rewriter, op);
    if (failed(generic))
      return;
    op = *generic;
    for (NamedAttribute mark : marks)
      if (mark.getName().strref().starts_with("tile."))
        op->setDiscardableAttr(mark.getName(), mark.getValue());
  }
  ImplicitLocOpBuilder b(op.getLoc(), op);
  storeAsBytes(op);
  for (Value element : op.getBlock()->getArguments())
    loadAsByte(b, element);
  storeAsBytes(op.getBlock()->getTerminator());
}

static void replaceArrays(ModuleOp module) {
  Type byte = IntegerType::get(module.getContext(), 8);
  AttrTypeReplacer replacer;
  replacer.addReplacement([&](ShapedType type) -> std::optional<Type> {
    return isNarrowArray(type) ? std::optional<Type>(type.clone(byte))
                               : std::nullopt;
  });
  replacer.addReplacement(
      [&](DenseIntOrFPElementsAttr values) -> std::optional<Attribute> {
        if (!isNarrowArray(values.getType()))
          return std::nullopt;
        auto bits = cast<DenseIntElementsAttr>(
            values.bitcast(getBitsType(values.getElementType())));
        return bits.mapValues(byte, [](const APInt &x) { return x.zext(8); });
      });
  replacer.recursivelyReplaceElementsIn(module, /*replaceAttrs=*/true,
                                        /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
}

//===----------------------------------------------------------------------===//
// Widening
//===----------------------------------------------------------------------===//

/// Any float of up to 32 bits, exactly, as an f32. `arith-expand` would make
/// the least E8M0 scale a zero, and takes twice the ops for an fp4.
static Value widen(ImplicitLocOpBuilder &b, Value x) {
  if (!isHeldInByte(x.getType()))
    return resize(b, x, b.getF32Type());
  Int bits(b, getBits(b, x, b.getI32Type()));
  auto asFloat = [&](Int word) -> Value {
    return arith::BitcastOp::create(b, b.getF32Type(), word);
  };
  if (isa<Float8E8M0FNUType>(x.getType())) {
    // The least scale is subnormal, and the greatest is a NaN.
    Int isSpecial = bits.equals(0) | bits.equals(255);
    Int power = bits * (1 << 23);
    return asFloat(isSpecial.select(power | (1 << 22), power));
  }
  // Put at the low end of the exponent, the bits are the value times 2^-126.
  Value tiny = asFloat((bits & 7) * (1 << 22) | (bits & 8) * (1 << 28));
  return arith::MulFOp::create(
      b, tiny, arith::ConstantOp::create(b, b.getF32FloatAttr(0x1p126F)));
}

/// Gives `op` the result `value`, an f32. If bf16 holds that exactly, the IR
/// says so, and tensor cores can multiply it.
static void replaceWidening(ImplicitLocOpBuilder &b, Operation *op, Value value,
                            bool fitsBF16) {
  Type type = op->getResult(0).getType();
  if (fitsBF16 && type.getIntOrFloatBitWidth() > 16)
    value = resize(b, value, b.getBF16Type());
  op->getResult(0).replaceAllUsesWith(resize(b, value, type));
  SetVector<Value> inputs(llvm::from_range, op->getOperands());
  op->erase();
  for (Value input : inputs)
    if (auto cast = input.getDefiningOp<arith::BitcastOp>();
        cast && cast->use_empty())
      cast.erase();
}

static void expandWidening(Operation *op) {
  ImplicitLocOpBuilder b(op->getLoc(), op);
  Value x = op->getOperand(0);
  if (isa<arith::ExtFOp>(op)) {
    if (isHeldInByte(x.getType()))
      replaceWidening(b, op, widen(b, x), /*fitsBF16=*/true);
    return;
  }
  Value scale = op->getOperand(1);
  if (!isa<Float8E8M0FNUType>(scale.getType()) || !x.getType().isFloat() ||
      x.getType().getIntOrFloatBitWidth() > 32)
    return;
  Type type =
      op->getResult(0).getType().isF64() ? b.getF64Type() : b.getF32Type();
  Value lhs = resize(b, widen(b, x), type),
        rhs = resize(b, widen(b, scale), type);
  // Under the least scales, bf16 would lose the low bits of an fp8.
  replaceWidening(b, op, arith::MulFOp::create(b, lhs, rhs),
                  isa<Float4E2M1FNType>(x.getType()) && type.isF32());
}

/// For the ops whose results do not depend on how wide their floats are.
static void widenOperands(Operation *op) {
  if (!isa<arith::FPToSIOp, arith::FPToUIOp, arith::CmpFOp>(op))
    return;
  ImplicitLocOpBuilder b(op->getLoc(), op);
  for (OpOperand &x : op->getOpOperands())
    if (isHeldInByte(x.get().getType()))
      x.set(arith::ExtFOp::create(b, b.getF32Type(), x.get()));
}

void tilegemm::tile::holdNarrowTypesInBytes(ModuleOp module) {
  SmallVector<Operation *> users;
  module.walk([&](Operation *op) {
    auto func = dyn_cast<FunctionOpInterface>(op);
    if (llvm::any_of(op->getOperandTypes(), isNarrowArray) ||
        llvm::any_of(op->getResultTypes(), isNarrowArray) ||
        (func && llvm::any_of(func.getArgumentTypes(), isNarrowArray)))
      users.push_back(op);
  });
  for (Operation *op : users) {
    if (auto linalgOp = dyn_cast<linalg::LinalgOp>(op))
      accessBytes(linalgOp);
    else if (isa_and_present<tensor::TensorDialect, memref::MemRefDialect>(
                 op->getDialect()))
      accessElements(op);
  }
  if (!users.empty())
    replaceArrays(module);

  module.walk(widenOperands);
  SmallVector<Operation *> widenings;
  module.walk([&](Operation *op) {
    if (isa<arith::ExtFOp, arith::ScalingExtFOp>(op))
      widenings.push_back(op);
  });
  llvm::for_each(widenings, expandWidening);
}
