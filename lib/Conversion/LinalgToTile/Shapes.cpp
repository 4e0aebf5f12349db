//===- Shapes.cpp - The sizes of an op's results --------------------------===//

#include "Conversion/LinalgToTile/Shapes.h"

#include "Conversion/LinalgToTile/Contraction.h"
#include "Dialect/Tile/Transforms/Names.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"
#include "tilegemm/Runtime/ABI.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tilegemm::tile;

/// This many bits count more elements than any device holds, and are far from
/// overflowing an address.
constexpr unsigned kElementBits = 56;
constexpr unsigned kMaxLoops = 16;

namespace {
class Shapes {
public:
  Shapes(ImplicitLocOpBuilder &b, Tensors &tensors, Operation *op)
      : b(b), tensors(tensors), sizes(tensors.sizes), op(op) {}

  LogicalResult run();

private:
  LogicalResult inferLoops(linalg::LinalgOp linalgOp);
  FailureOr<Polynomials> inferSizes();
  FailureOr<Polynomials> readShape(Value shape);
  Polynomials checkSlice(OffsetSizeAndStrideOpInterface slice, Value whole,
                         const llvm::SmallBitVector &dropped);
  void requireInside(const Polynomial &first, const Polynomial &last,
                     const Polynomial &size, ArrayRef<Polynomial> counts);
  void requireSame(const Polynomial &lhs, const Polynomial &rhs) {
    sizes.requireEqual(lhs, rhs, "sizes disagree in " + getName());
  }
  std::string getName() {
    return ("'" + op->getName().getStringRef() + "'").str();
  }
  std::string describe(Value tensor, const Polynomial &size);

  ImplicitLocOpBuilder &b;
  Tensors &tensors;
  Sizes &sizes;
  Operation *op;
};
} // namespace

/// Names the argument that `size` of `tensor` comes from.
std::string Shapes::describe(Value tensor, const Polynomial &size) {
  while (Value source = getViewSource(tensor))
    tensor = source;
  Value memref = tensors.getMemory(tensor);
  if (!memref)
    memref = sizes.getOrigin(size);
  return memref ? describeMatrix(memref) : "a computed tensor";
}

/// Indices from `first` to `last` lie below `size`, unless a count is 0.
void Shapes::requireInside(const Polynomial &first, const Polynomial &last,
                           const Polynomial &size,
                           ArrayRef<Polynomial> counts) {
  if (first.getConstant() >= 0 && (size - 1 - last).getConstant() >= 0)
    return;
  Int limit = sizes.materialize(size);
  Int inside =
      (sizes.materialize(first) < limit) & (sizes.materialize(last) < limit);
  for (const Polynomial &count : counts)
    inside = inside | sizes.materialize(count).equals(0);
  if (!matchPattern(Value(inside), m_One()))
    cf::AssertOp::create(b, inside, getName() + " reaches outside a tensor");
}

static LogicalResult verifyBody(linalg::LinalgOp op) {
  for (Operation &inner : op.getBlock()->without_terminator())
    if (!isa<linalg::IndexOp>(inner) &&
        (!isa_and_present<arith::ArithDialect, math::MathDialect>(
             inner.getDialect()) ||
         !llvm::all_of(inner.getResultTypes(),
                       [](Type type) { return type.isIntOrIndexOrFloat(); })))
      return refuse(&inner) << ": the body of '" << op->getName()
                            << "' may hold arith and math ops on scalars";
  return success();
}

/// What a product's user would call the loop.
static StringRef nameLoop(linalg::LinalgOp op, unsigned loop) {
  if (!matchContraction(op) || op.getNumDpsInputs() < 2)
    return "a size";
  if (llvm::is_contained(getSummedLoops(op), loop))
    return "K";
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  bool inA = maps[0].isFunctionOfDim(loop), inB = maps[1].isFunctionOfDim(loop);
  return inA == inB ? "the batch" : inA ? "M" : "N";
}

LogicalResult Shapes::inferLoops(linalg::LinalgOp linalgOp) {
  if (linalgOp.getNumLoops() > kMaxLoops)
    return refuse(op) << ": it has more than " << kMaxLoops << " loops";
  Polynomials loops(linalgOp.getNumLoops());
  SmallVector<Value> origins(loops.size());
  auto operands =
      llvm::make_filter_range(op->getOpOperands(), [](OpOperand &operand) {
        return isTensor(operand.get().getType());
      });
  for (OpOperand &operand : operands) {
    for (auto [expr, size] :
         llvm::zip_equal(linalgOp.getMatchingIndexingMap(&operand).getResults(),
                         tensors.getSizes(operand.get()))) {
      auto dim = dyn_cast<AffineDimExpr>(expr);
      if (!dim)
        continue;
      unsigned loop = dim.getPosition();
      if (!origins[loop]) {
        origins[loop] = operand.get();
        loops[loop] = size;
      } else if (loops[loop] != size) {
        sizes.requireEqual(loops[loop], size,
                           describe(origins[loop], loops[loop]) + " and " +
                               describe(operand.get(), size) + " disagree on " +
                               nameLoop(linalgOp, loop));
      }
    }
  }
  loops = sizes.update(loops);

  Polynomials firsts(loops.size()), lasts;
  for (const Polynomial &size : loops)
    lasts.push_back(size - 1);
  for (OpOperand &operand : operands) {
    AffineMap map = linalgOp.getMatchingIndexingMap(&operand);
    auto first = applyMap(map, firsts), last = applyMap(map, lasts);
    if (!first || !last ||
        (linalgOp.isDpsInit(&operand) &&
         !map.isProjectedPermutation(/*allowZeroInResults=*/true)))
      return refuse(op) << ": strides cannot express its map "
                        << AffineMapAttr::get(map);
    for (auto [dim, size] : llvm::enumerate(tensors.getSizes(operand.get()))) {
      if (isa<AffineDimExpr>(map.getResult(dim)))
        continue;
      if (!linalgOp.isDpsInit(&operand))
        requireInside((*first)[dim], (*last)[dim], size, loops);
      else if (size != 1)
        return refuse(op) << ": it writes only part of its result";
    }
  }

  // A loop that a result lacks is a reduction, unless it runs just once.
  if (!matchContraction(linalgOp))
    for (OpOperand &init : linalgOp.getDpsInitsMutable())
      for (auto [loop, size] : llvm::enumerate(loops))
        if (size != 1 &&
            !linalgOp.getMatchingIndexingMap(&init).isFunctionOfDim(loop))
          return refuse(op) << ": it is neither elementwise nor a sum of "
                               "products";
  tensors.setLoops(linalgOp, loops);
  return success();
}

FailureOr<Polynomials> Shapes::readShape(Value shape) {
  if (auto elements = shape.getDefiningOp<tensor::FromElementsOp>())
    return sizes.get(getAsOpFoldResult(elements.getElements()));
  DenseIntElementsAttr constant;
  if (!matchPattern(shape, m_Constant(&constant)))
    return refuse(op) << ": the shape must be a constant or a "
                         "'tensor.from_elements'";
  return llvm::map_to_vector<0>(constant, [](const APInt &size) -> Polynomial {
    return size.getSExtValue();
  });
}

/// Gives the sizes of the slice as a tensor.
Polynomials Shapes::checkSlice(OffsetSizeAndStrideOpInterface slice,
                               Value whole,
                               const llvm::SmallBitVector &dropped) {
  Polynomials offsets = sizes.get(slice.getMixedOffsets());
  Polynomials counts = sizes.get(slice.getMixedSizes());
  Polynomials steps = sizes.get(slice.getMixedStrides());
  Polynomials kept;
  for (auto [dim, size] : llvm::enumerate(tensors.getSizes(whole))) {
    requireInside(offsets[dim], offsets[dim] + (counts[dim] - 1) * steps[dim],
                  size, counts);
    if (!dropped[dim])
      kept.push_back(counts[dim]);
  }
  return kept;
}

FailureOr<Polynomials> Shapes::inferSizes() {
  using Result = FailureOr<Polynomials>;
  Result shape =
      TypeSwitch<Operation *, Result>(op)
          .Case<arith::ConstantOp, tensor::FromElementsOp>([&](auto) {
            auto type = cast<ShapedType>(op->getResult(0).getType());
            return llvm::to_vector_of<Polynomial, 0>(type.getShape());
          })
          .Case([&](tensor::EmptyOp empty) {
            return sizes.get(empty.getMixedSizes());
          })
          .Case([&](tensor::CastOp cast) {
            return tensors.getSizes(cast.getSource());
          })
          .Case([&](tensor::CollapseShapeOp collapse) {
            Polynomials source = tensors.getSizes(collapse.getSrc());
            return llvm::map_to_vector<0>(
                collapse.getReassociationIndices(), [&](const auto &group) {
                  return Polynomial::product(
                      ArrayRef(source).slice(group.front(), group.size()));
                });
          })
          .Case([&](tensor::ExpandShapeOp expand) {
            return sizes.get(expand.getMixedOutputShape());
          })
          .Case([&](tensor::ReshapeOp reshape) {
            return readShape(reshape.getShape());
          })
          .Case([&](tensor::ExtractSliceOp slice) {
            return checkSlice(slice, slice.getSource(), slice.getDroppedDims());
          })
          .Case([&](tensor::InsertSliceOp slice) {
            for (auto [size, given] : llvm::zip_equal(
                     checkSlice(slice, slice.getDest(), slice.getDroppedDims()),
                     tensors.getSizes(slice.getSource())))
              requireSame(size, given);
            return tensors.getSizes(slice.getDest());
          })
          .Default([](Operation *other) { return refuse(other); });
  if (failed(shape))
    return failure();

  auto type = cast<ShapedType>(op->getResult(0).getType());
  for (auto [size, declared] : llvm::zip_equal(*shape, type.getShape())) {
    if (size.getConstant().value_or(0) < 0)
      return refuse(op) << ": a size is negative";
    if (ShapedType::isStatic(declared))
      requireSame(std::exchange(size, declared), declared);
  }
  if (Value source = getReshapeSource(op->getResult(0)))
    sizes.requireEqual(Polynomial::product(tensors.getSizes(source)),
                       Polynomial::product(*shape),
                       getName() + " changes the number of elements");
  return shape;
}

static LogicalResult verifyType(Operation *op, Type type) {
  if (!isTensor(type))
    return success();
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor || tensor.getEncoding() || tensor.getRank() > TILEGEMM_MAX_RANK ||
      !tensor.getElementType().isIntOrIndexOrFloat())
    return refuse(op) << ": unsupported type " << type;
  uint64_t elements = 1;
  for (int64_t size : tensor.getShape())
    elements = llvm::SaturatingMultiply<uint64_t>(elements,
                                                  std::max<int64_t>(size, 1));
  if (elements > uint64_t{1} << kElementBits)
    return refuse(op) << ": " << type << " has more than 2^" << kElementBits
                      << " elements";
  return success();
}

LogicalResult Shapes::run() {
  for (TypeRange types :
       {TypeRange(op->getOperandTypes()), TypeRange(op->getResultTypes())})
    for (Type type : types)
      if (failed(verifyType(op, type)))
        return failure();

  if (auto extract = dyn_cast<tensor::ExtractOp>(op)) {
    for (auto [index, size] : llvm::zip_equal(
             extract.getIndices(), tensors.getSizes(extract.getTensor())))
      requireInside(sizes.get(index), sizes.get(index), size, {});
    return success();
  }
  if (auto linalgOp = dyn_cast<linalg::LinalgOp>(op)) {
    if (!linalgOp.hasPureTensorSemantics())
      return refuse(op) << ": it mixes tensors and memrefs";
    if (failed(verifyBody(linalgOp)) || failed(inferLoops(linalgOp)))
      return failure();
    for (auto [result, init] :
         llvm::zip_equal(op->getResults(), linalgOp.getDpsInits()))
      tensors.define(result, tensors.getSizes(init));
    return success();
  }
  FailureOr<Polynomials> shape = inferSizes();
  if (succeeded(shape))
    tensors.define(op->getResult(0), *shape);
  return shape;
}

LogicalResult tilegemm::tile::defineResults(ImplicitLocOpBuilder &b,
                                            Tensors &tensors, Operation *op) {
  return Shapes(b, tensors, op).run();
}
