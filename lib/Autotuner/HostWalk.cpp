//===- HostWalk.cpp - The products that a call would launch ---------------===//
//
// Host code computes only scalars and views, so it can be interpreted with no
// device: scalars by their ops' own folders, and views as descriptors. What
// depends on an unknown value is unknown too.
//
//===----------------------------------------------------------------------===//

#include "Autotuner/HostWalk.h"

#include "Dialect/Tile/IR/Utils.h"
#include "Execution/FunctionInfo.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/MemRef/Transforms/Transforms.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::autotune;
using namespace tilegemm::tile;
using exec::Placement;
using exec::Shape;

/// Later steps of a loop are unlikely to bring other sizes.
constexpr int64_t kMaxIterations = 4096;
/// In elements. No kernel tells apart addresses that differ by a multiple.
constexpr int64_t kAlignment = 256;

bool autotune::isAligned(const Placement &matrix, int dim) {
  int64_t chunk = kChunkBytes / exec::getBytes(matrix.type);
  size_t unit = matrix.shape.size() - 2 + dim;
  for (auto [i, size, stride] : llvm::enumerate(matrix.shape, matrix.strides))
    if (i == unit ? stride != 1 || size % chunk != 0
                  : size > 1 && stride % chunk != 0)
      return false;
  return matrix.offset % chunk == 0;
}

namespace {
/// What is known of a value: a scalar, or else a memref's descriptor.
struct Known {
  Attribute scalar;
  /// In elements: from an aligned address to the base, and from there on.
  int64_t base = 0, offset = 0;
  Shape sizes = {}, strides = {};
};

class Walker {
public:
  explicit Walker(ProductFn visit) : visit(visit) {}
  void bind(Value argument, const Placement &placement);
  LogicalResult run(Block &block, ValueRange results = {});

private:
  Known get(Value value) const { return values.at(value); }
  int64_t getInteger(OpFoldResult value) const {
    if (auto dynamic = dyn_cast<Value>(value))
      value = get(dynamic).scalar;
    return cast<IntegerAttr>(cast<Attribute>(value)).getValue().getSExtValue();
  }
  Shape getIntegers(ArrayRef<OpFoldResult> list) const {
    return llvm::map_to_vector<4>(
        list, [&](OpFoldResult each) { return getInteger(each); });
  }
  Placement getPlacement(Value memref) const;
  void define(Value value, int64_t number) {
    values[value] = {IntegerAttr::get(value.getType(), number)};
  }
  void assign(ValueRange to, ValueRange from);

  LogicalResult run(Operation *op);
  LogicalResult run(scf::ForOp loop);
  LogicalResult run(GemmOp gemm);
  void runView(Operation *op);
  void fold(Operation *op);

  ProductFn visit;
  DenseMap<Value, Known> values;
};
} // namespace

void Walker::bind(Value argument, const Placement &placement) {
  Type type = argument.getType();
  if (auto memref = dyn_cast<MemRefType>(type)) {
    // The caller passes the first element, which the type may put at an offset.
    int64_t offset = memref.getStridesAndOffset().second;
    offset = ShapedType::isStatic(offset) ? offset : 0;
    values[argument] = {nullptr, placement.offset - offset, offset,
                        placement.shape, placement.strides};
    return;
  }
  APInt bits = APInt(64, placement.scalar.value_or(0))
                   .trunc(type.isIndex() ? 64 : type.getIntOrFloatBitWidth());
  if (auto real = dyn_cast<FloatType>(type))
    values[argument] = {
        FloatAttr::get(type, APFloat(real.getFloatSemantics(), bits))};
  else
    values[argument] = {IntegerAttr::get(type, bits)};
}

Placement Walker::getPlacement(Value memref) const {
  Known view = get(memref);
  return {
      exec::getElementType(getElementTypeOrSelf(memref)).value_or(TILEGEMM_I8),
      view.sizes, view.strides, (view.base + view.offset) & (kAlignment - 1)};
}

/// All at once, since a loop may exchange what it carries.
void Walker::assign(ValueRange to, ValueRange from) {
  SmallVector<std::optional<Known>, 1> sources;
  for (Value value : from)
    sources.push_back(values.contains(value) ? std::optional(get(value))
                                             : std::nullopt);
  for (auto [value, source] : llvm::zip_first(to, sources)) {
    values.erase(value);
    if (source)
      values[value] = *source;
  }
}

void Walker::fold(Operation *op) {
  auto operands = llvm::map_to_vector(
      op->getOperands(), [&](Value value) { return get(value).scalar; });
  SmallVector<OpFoldResult> folded;
  if (failed(op->fold(operands, folded)))
    return;
  for (auto [result, value] : llvm::zip(op->getResults(), folded)) {
    if (auto same = dyn_cast<Value>(value))
      assign(result, same);
    else if (isa<IntegerAttr, FloatAttr>(cast<Attribute>(value)))
      values[result] = {cast<Attribute>(value)};
  }
}

void Walker::runView(Operation *op) {
  using namespace memref;
  auto defineCompact = [&](Value memref, const Shape &sizes) {
    values[memref] = {nullptr, 0, 0, sizes, exec::getCompactStrides(sizes)};
  };
  TypeSwitch<Operation *>(op)
      .Case([&](memref::AllocOp op) {
        defineCompact(op, getIntegers(op.getMixedSizes()));
      })
      .Case([&](GetGlobalOp op) {
        defineCompact(op, Shape(op.getType().getShape()));
      })
      .Case<CastOp, RequireAlignedOp>(
          [&](auto) { assign(op->getResults(), op->getOperands()); })
      .Case([&](IsAlignedOp op) {
        values[op] = {BoolAttr::get(op.getContext(),
                                    isAligned(getPlacement(op.getMatrix()),
                                              static_cast<int>(op.getDim())))};
      })
      .Case([&](DimOp op) {
        Shape sizes = get(op.getSource()).sizes;
        if (uint64_t dim = getInteger(op.getIndex()); dim < sizes.size())
          define(op, sizes[dim]);
      })
      .Case([&](ExtractStridedMetadataOp op) {
        Known view = get(op.getSource());
        values[op.getBaseBuffer()] = {nullptr, view.base};
        define(op.getOffset(), view.offset);
        for (auto [result, number] :
             llvm::zip_equal(op.getResults().drop_front(2),
                             llvm::concat<int64_t>(view.sizes, view.strides)))
          define(result, number);
      })
      .Case([&](ReinterpretCastOp op) {
        values[op] = {nullptr, get(op.getSource()).base,
                      getInteger(op.getMixedOffsets().front()),
                      getIntegers(op.getMixedSizes()),
                      getIntegers(op.getMixedStrides())};
      })
      .Case([&](memref::TransposeOp op) {
        Known view = get(op.getIn());
        for (Shape *list : {&view.sizes, &view.strides})
          *list =
              Shape(applyPermutationMap<int64_t>(op.getPermutation(), *list));
        values[op] = view;
      })
      .Default([&](Operation *op) {
        if (isPure(op) && op->getNumRegions() == 0)
          fold(op);
      });
}

LogicalResult Walker::run(scf::ForOp loop) {
  int64_t index = getInteger(loop.getLowerBound());
  int64_t end = getInteger(loop.getUpperBound());
  assign(loop.getResults(), loop.getInitArgs());
  for (int64_t count = 0; index < end; ++count) {
    if (count == kMaxIterations) {
      llvm::for_each(loop.getResults(), [&](Value v) { values.erase(v); });
      break;
    }
    define(loop.getInductionVar(), index);
    assign(loop.getRegionIterArgs(), loop.getResults());
    if (failed(run(*loop.getBody(), loop.getResults())))
      return failure();
    int64_t step = getInteger(loop.getStep());
    if (step <= 0 || llvm::AddOverflow(index, step, index))
      break;
  }
  return success();
}

LogicalResult Walker::run(GemmOp gemm) {
  auto operands = llvm::map_to_vector(
      gemm.getOperands(), [&](Value matrix) { return getPlacement(matrix); });
  auto isNegative = [](int64_t number) { return number < 0; };
  for (const Placement &matrix : operands)
    if (llvm::any_of(matrix.shape, isNegative) ||
        llvm::any_of(matrix.strides, isNegative))
      return emitError(gemm.getLoc(), "on these inputs, an operand has a "
                                      "negative size or stride");
  visit(gemm, operands);
  return success();
}

LogicalResult Walker::run(Operation *op) {
  for (Value result : op->getResults())
    values.erase(result);
  if (!llvm::all_of(isa<scf::ForOp>(op) ? op->getOperands().take_front(3)
                                        : op->getOperands(),
                    [&](Value value) { return values.contains(value); })) {
    if (!op->walk([](GemmOp) {
             return WalkResult::interrupt();
           }).wasInterrupted())
      return success();
    return emitError(op->getLoc(),
                     "cannot tune this: on these inputs it "
                     "depends on an address or an undefined value");
  }

  auto require = [&](bool holds, StringRef message) -> LogicalResult {
    return holds ? success() : emitError(op->getLoc(), message);
  };
  return TypeSwitch<Operation *, LogicalResult>(op)
      .Case<GemmOp, scf::ForOp>([&](auto op) { return run(op); })
      .Case([&](scf::IfOp op) {
        Block *taken =
            getInteger(op.getCondition()) ? op.thenBlock() : op.elseBlock();
        return taken ? run(*taken, op.getResults()) : success();
      })
      .Case([&](cf::AssertOp op) {
        return require(getInteger(op.getArg()), op.getMsg());
      })
      .Case([&](RequireEqualOp op) {
        return require(getInteger(op.getLhs()) == getInteger(op.getRhs()),
                       op.getMessage());
      })
      .Default([&](Operation *op) {
        runView(op);
        return success();
      });
}

LogicalResult Walker::run(Block &block, ValueRange results) {
  for (Operation &op : block.without_terminator())
    if (failed(run(&op)))
      return failure();
  assign(results, block.getTerminator()->getOperands());
  return success();
}

/// Leaves only `memref.reinterpret_cast` to make windows and reshapes.
static LogicalResult expandViews(func::FuncOp function) {
  SmallVector<Operation *> views;
  function.walk([&](Operation *op) {
    if (isa<memref::SubViewOp, memref::ExpandShapeOp, memref::CollapseShapeOp>(
            op))
      views.push_back(op);
  });
  function.getContext()->loadDialect<affine::AffineDialect>();
  RewritePatternSet patterns(function.getContext());
  memref::populateExpandStridedMetadataPatterns(patterns);
  // The products must stay as they are, for their names' sake.
  GreedyRewriteConfig config;
  config.setStrictness(GreedyRewriteStrictness::ExistingOps)
      .enableFolding(false)
      .enableConstantCSE(false);
  return applyOpPatternsGreedily(views, std::move(patterns), config);
}

LogicalResult autotune::walkProducts(func::FuncOp function,
                                     ArrayRef<Placement> arguments,
                                     ProductFn visit) {
  if (failed(expandViews(function)))
    return emitError(function.getLoc(), "cannot follow this function's views");
  Walker walker(visit);
  for (auto [argument, placement] :
       llvm::zip_equal(function.getArguments(), arguments))
    walker.bind(argument, placement);
  return walker.run(function.front());
}
