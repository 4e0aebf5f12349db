//===- FunctionInfo.cpp - What the harness reads from IR ------------------===//
//
// The matcher shares no code with the compiler's, so that a mistake in one
// shows as a failed check. What it does not accept gets the general reference.
//
//===----------------------------------------------------------------------===//

#include "Execution/FunctionInfo.h"

#include "Execution/Errors.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/StringExtras.h"

#include <cmath>

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::exec;

static_assert(TILEGEMM_DYNAMIC == ShapedType::kDynamic);

std::optional<ElementType> exec::getElementType(Type type) {
  std::string name;
  llvm::raw_string_ostream(name) << type;
  for (int element = TILEGEMM_F16; element <= TILEGEMM_I64; ++element)
    if (getName(ElementType(element)) == name)
      return ElementType(element);
  return std::nullopt;
}

llvm::Expected<func::FuncOp> exec::findFunction(ModuleOp module,
                                                StringRef name) {
  SmallVector<func::FuncOp> functions;
  SmallVector<StringRef> names;
  for (auto function : module.getOps<func::FuncOp>()) {
    if (function.isExternal() || !function.isPublic())
      continue;
    if (!name.empty() && function.getName() == name)
      return function;
    functions.push_back(function);
    names.push_back(function.getName());
  }
  if (functions.empty())
    return makeError("the file has no public func.func");
  if (!name.empty())
    return makeError("no public function is named '{0}'; the file has {1}",
                     name, llvm::join(names, ", "));
  if (functions.size() > 1)
    return makeError("the file has several functions; choose one of {0} with "
                     "--function",
                     llvm::join(names, ", "));
  return functions.front();
}

static std::optional<exec::TensorType> convertScalarType(Type type) {
  if (type.isIndex())
    return {
        {.element = TILEGEMM_I64, .shape = {}, .scalar = ScalarKind::Index}};
  if (type.isSignlessInteger(1))
    return {{.element = TILEGEMM_I8, .shape = {}, .scalar = ScalarKind::Flag}};
  if (std::optional<ElementType> element = getElementType(type))
    return {{.element = *element, .shape = {}, .scalar = ScalarKind::Number}};
  return std::nullopt;
}

static Narrow getNarrow(Type type) {
  return type.isSignlessInteger(4)      ? Narrow::I4
         : isa<Float4E2M1FNType>(type)  ? Narrow::F4E2M1
         : isa<Float8E8M0FNUType>(type) ? Narrow::F8E8M0
                                        : Narrow::None;
}

static FailureOr<exec::TensorType> convertType(func::FuncOp function, Type type,
                                               bool isArgument, size_t index) {
  auto refuse = [&](StringRef reason) {
    return emitError(function.getLoc())
           << (isArgument ? "argument " : "result ") << index << " has type "
           << type << ", but " << reason;
  };
  if (auto scalar = convertScalarType(type); scalar && isArgument)
    return *scalar;
  if (!isa<RankedTensorType, MemRefType>(type))
    return refuse(isArgument
                      ? "must be a ranked tensor or memref, an index, an "
                        "i1, or a scalar of an element type"
                      : "must be a ranked tensor or memref");
  auto shaped = cast<ShapedType>(type);
  Narrow narrow =
      isArgument ? getNarrow(shaped.getElementType()) : Narrow::None;
  std::optional<ElementType> element =
      narrow == Narrow::None ? getElementType(shaped.getElementType())
                             : TILEGEMM_I8;
  if (!element)
    return refuse("its elements must be f16, bf16, f32, f64, f8E4M3FN, f8E5M2, "
                  "i8, i16, i32 or i64");
  if (shaped.getRank() > TILEGEMM_MAX_RANK)
    return refuse("its rank must be at most 8");

  exec::TensorType result{*element, Shape(shaped.getShape())};
  result.narrow = narrow;
  auto memref = dyn_cast<MemRefType>(type);
  if (memref && !memref.getLayout().isIdentity() &&
      failed(
          memref.getStridesAndOffset(result.strides.emplace(), result.offset)))
    return refuse("its layout must be strided");
  return result;
}

FailureOr<Signature> exec::getSignature(func::FuncOp function) {
  Signature signature;
  auto convertAll = [&](TypeRange types, bool isArgument, auto &converted) {
    for (auto [index, type] : llvm::enumerate(types)) {
      auto tensor = convertType(function, type, isArgument, index);
      if (failed(tensor))
        return false;
      converted.push_back(*tensor);
    }
    return true;
  };
  if (!convertAll(function.getArgumentTypes(), true, signature.arguments) ||
      !convertAll(function.getResultTypes(), false, signature.results))
    return failure();
  return signature;
}

bool exec::isLowered(func::FuncOp function) {
  return function
      .walk([](Operation *op) {
        return llvm::is_contained({"tile", "gpu"},
                                  op->getName().getDialectNamespace())
                   ? WalkResult::interrupt()
                   : WalkResult::advance();
      })
      .wasInterrupted();
}

//===----------------------------------------------------------------------===//
// Work
//===----------------------------------------------------------------------===//

static std::optional<unsigned> getArgumentNumber(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  if (argument && argument.getOwner()->isEntryBlock() &&
      isa<func::FuncOp>(argument.getOwner()->getParentOp()))
    return argument.getArgNumber();
  return std::nullopt;
}

static int64_t countSteps(linalg::LinalgOp op, ArrayRef<Placement> arguments) {
  Shape ranges(op.getStaticLoopRanges());
  for (OpOperand &operand : op->getOpOperands()) {
    std::optional<unsigned> number = getArgumentNumber(operand.get());
    if (!number || !isa<ShapedType>(operand.get().getType()))
      continue;
    for (auto [index, size] :
         llvm::zip_equal(op.getMatchingIndexingMap(&operand).getResults(),
                         arguments[*number].shape))
      if (auto loop = dyn_cast<AffineDimExpr>(index))
        ranges[loop.getPosition()] = size;
  }
  llvm::replace(ranges, ShapedType::kDynamic, int64_t(1));
  return countElements(ranges);
}

/// Takes the first two arguments for A and B. Of each, the size that is not K
/// is taken to be the one that the other lacks.
static int64_t guessMultiplyAdds(ArrayRef<Placement> arguments) {
  if (arguments.size() < 2 || arguments[0].shape.size() < 2 ||
      arguments[1].shape.size() < 2)
    return 0;
  ArrayRef<int64_t> a = ArrayRef(arguments[0].shape).take_back(2);
  ArrayRef<int64_t> b = ArrayRef(arguments[1].shape).take_back(2);
  int64_t depth = llvm::is_contained(b, a[1]) ? a[1] : a[0];
  return countElements(
      {countElements(arguments[0].shape), b[0] == depth ? b[1] : b[0]});
}

int64_t exec::estimateMultiplyAdds(func::FuncOp function,
                                   ArrayRef<Placement> arguments) {
  uint64_t steps = 0;
  function.walk([&](linalg::LinalgOp op) {
    if (op.getNumReductionLoops() > 0)
      steps = llvm::SaturatingAdd<uint64_t>(steps, countSteps(op, arguments));
  });
  if (steps == 0 && isLowered(function))
    return guessMultiplyAdds(arguments);
  return std::min<uint64_t>(steps, INT64_MAX);
}

//===----------------------------------------------------------------------===//
// One matmul
//===----------------------------------------------------------------------===//

/// Gives the axes that the window keeps the loops of `map`, in order.
static bool assignLoops(MatmulOperand &operand, AffineMap map,
                        const llvm::SmallBitVector &dropped) {
  if (!map.isProjectedPermutation())
    return false;
  unsigned firstLoop = map.getNumDims() == 4 ? LoopBatch : LoopM;
  unsigned next = 0;
  for (auto [index, axis] : llvm::enumerate(operand.axes))
    if (!dropped[index])
      axis.loop = Loop(firstLoop + map.getDimPosition(next++));
  return true;
}

static std::optional<MatmulOperand> wholeTensor(unsigned tensor,
                                                AffineMap map) {
  MatmulOperand operand{tensor, {}};
  operand.axes.resize(map.getNumResults());
  if (!assignLoops(operand, map, llvm::SmallBitVector(operand.axes.size())))
    return std::nullopt;
  return operand;
}

template <typename SliceOp>
static std::optional<MatmulOperand> matchSlice(SliceOp slice, AffineMap map) {
  std::optional<unsigned> number = getArgumentNumber(slice.getSource());
  if (!number || slice->getNumOperands() > 1)
    return std::nullopt;
  MatmulOperand operand{*number, {}};
  for (auto [start, step, size] :
       llvm::zip_equal(slice.getStaticOffsets(), slice.getStaticStrides(),
                       slice.getStaticSizes()))
    operand.axes.push_back({start, step, size, std::nullopt});
  if (!assignLoops(operand, map, slice.getDroppedDims()))
    return std::nullopt;
  return operand;
}

/// Matches an argument, or a static window of one.
static std::optional<MatmulOperand> matchOperand(Value value, AffineMap map) {
  if (!isa<ShapedType>(value.getType()))
    return std::nullopt;
  if (std::optional<unsigned> number = getArgumentNumber(value))
    return wholeTensor(*number, map);
  if (auto slice = value.getDefiningOp<memref::SubViewOp>())
    return matchSlice(slice, map);
  if (auto slice = value.getDefiningOp<tensor::ExtractSliceOp>())
    return matchSlice(slice, map);
  return std::nullopt;
}

/// Matches a constant scalar or splat, or a fill with one.
static std::optional<double> matchConstant(Value value) {
  if (auto fill = value.getDefiningOp<linalg::FillOp>())
    value = fill.value();
  APFloat real(0.0);
  APInt whole;
  if (matchPattern(value, m_ConstantFloat(&real)))
    return real.convertToDouble();
  if (matchPattern(value, m_ConstantInt(&whole)) && whole.isSignedIntN(32))
    return whole.getSExtValue();
  return std::nullopt;
}

/// Looks through an elementwise op that only rounds.
static Value skipRounding(Value value) {
  auto generic = value.getDefiningOp<linalg::GenericOp>();
  if (!generic || generic->getNumOperands() != 2 ||
      generic.getNumDpsInputs() != 1 ||
      !llvm::all_of(generic.getIndexingMapsArray(),
                    [](AffineMap map) { return map.isIdentity(); }))
    return value;
  Block *body = generic.getBody();
  auto rounding =
      body->getTerminator()->getOperand(0).getDefiningOp<arith::TruncFOp>();
  bool onlyRounds = rounding && !rounding.getRoundingmode() &&
                    rounding.getIn() == body->getArgument(0);
  return onlyRounds ? generic.getInputs()[0] : value;
}

/// Whether linalg's conversion of the operands to the sum's type keeps their
/// values, and doubles then hold every sum.
static bool hasPlainTypes(linalg::LinalgOp matmul) {
  Type sum = getElementTypeOrSelf(matmul.getDpsInits()[0]);
  return llvm::all_of(matmul.getDpsInputs(), [&](Value input) {
    Type type = getElementTypeOrSelf(input);
    bool fits = type == sum ||
                type.getIntOrFloatBitWidth() < sum.getIntOrFloatBitWidth();
    return fits && getElementType(type) &&
           (isa<FloatType>(sum) ? isa<FloatType>(type)
                                : type.isSignlessInteger(8));
  });
}

static linalg::LinalgOp asMatmul(Operation *op) {
  return isa_and_present<linalg::MatmulOp, linalg::BatchMatmulOp>(op)
             ? cast<linalg::LinalgOp>(op)
             : nullptr;
}

/// `start` is what the sums start from: a constant, or a tensor.
static std::optional<MatmulForm> describe(linalg::LinalgOp matmul, Value start,
                                          std::optional<MatmulOperand> result) {
  SmallVector<AffineMap> maps = matmul.getIndexingMapsArray();
  auto a = matchOperand(matmul.getDpsInputs()[0], maps[0]);
  auto b = matchOperand(matmul.getDpsInputs()[1], maps[1]);
  auto addend = matchOperand(start, maps[2]);
  std::optional<double> fill = matchConstant(start);
  if (!a || !b || !result || !(addend || fill) || !hasPlainTypes(matmul))
    return std::nullopt;

  // The reference needs A free of n, and B free of m.
  unsigned n = maps[0].getNumDims() - 2, m = n - 1;
  if (maps[0].isFunctionOfDim(n) || maps[1].isFunctionOfDim(m) ||
      maps[2].isFunctionOfDim(n + 1) || maps[2].getNumResults() != n + 1)
    return std::nullopt;
  auto cast = matmul->getAttrOfType<linalg::TypeFnAttr>("cast");
  bool isUnsigned = cast && cast.getValue() == linalg::TypeFn::cast_unsigned &&
                    isa<IntegerType>(getElementTypeOrSelf(start));
  return MatmulForm{*a, *b, *result, addend, fill.value_or(0), isUnsigned};
}

std::optional<MatmulForm> exec::matchMatmul(func::FuncOp function) {
  if (!function.getBody().hasOneBlock())
    return std::nullopt;
  Block &body = function.front();
  SmallVector<Operation *> writers;
  for (Operation &op : body)
    if (!isMemoryEffectFree(&op) && op.getName().getStringRef() != "cf.assert")
      writers.push_back(&op);

  if (function.getNumResults() == 1 && writers.empty()) {
    Value sum = skipRounding(body.getTerminator()->getOperand(0));
    linalg::LinalgOp matmul = asMatmul(sum.getDefiningOp());
    if (!matmul)
      return std::nullopt;
    return describe(matmul, matmul.getDpsInits()[0],
                    wholeTensor(function.getNumArguments(),
                                matmul.getIndexingMapsArray()[2]));
  }

  linalg::LinalgOp matmul =
      writers.empty() ? nullptr : asMatmul(writers.back());
  if (!matmul || function.getNumResults() > 0 || writers.size() > 2)
    return std::nullopt;
  Value output = matmul.getDpsInits()[0], start = output;
  if (writers.size() == 2) {
    auto fill = dyn_cast<linalg::FillOp>(writers.front());
    if (!fill || fill.output() != output)
      return std::nullopt;
    start = fill.value();
  }
  return describe(matmul, start,
                  matchOperand(output, matmul.getIndexingMapsArray()[2]));
}
