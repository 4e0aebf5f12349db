//===- Reader.cpp - One element of a tensor, as scalar ops ----------------===//

#include "Conversion/LinalgToTile/Reader.h"

#include "Conversion/LinalgToTile/Contraction.h"
#include "Conversion/LinalgToTile/Sums.h"
#include "Dialect/Tile/IR/Marks.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/Matchers.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace tilegemm::tile;

static Plan startPlan(Location loc) {
  Plan plan;
  plan.kernel = std::make_unique<Kernel>(loc);
  return plan;
}

Reader::Reader(Tensors &tensors, Lessons &lessons, Value root)
    : plan(startPlan(root.getLoc())), tensors(tensors), lessons(lessons),
      root(root), kernel(*plan.kernel), b(kernel.b) {}

Value Reader::stop(Obstacle cause) {
  if (!obstacle)
    obstacle = std::move(cause);
  return nullptr;
}

static Polynomials pick(ArrayRef<Polynomial> all, ArrayRef<unsigned> which) {
  return llvm::map_to_vector<0>(which, [&](unsigned i) { return all[i]; });
}

static ScheduleAttr getSchedule(Operation *product) {
  return product->getAttrOfType<ScheduleAttr>(kScheduleAttrName);
}

/// Whether `product` may well share a factor with the first. addSum decides.
bool Reader::canPair(linalg::LinalgOp product) const {
  auto first = cast<linalg::LinalgOp>(admitted.front());
  auto getSources = [](linalg::LinalgOp op) {
    return llvm::map_to_vector(op.getDpsInputs(), [](Value input) {
      while (Value source = getViewSource(input))
        input = source;
      return input;
    });
  };
  return admitted.size() == 1 && !lessons.excluded.contains(product) &&
         getSchedule(first) == getSchedule(product) &&
         pick(tensors.getLoops(first), getSummedLoops(first)) ==
             pick(tensors.getLoops(product), getSummedLoops(product)) &&
         llvm::any_of(getSources(first), [&](Value source) {
           return llvm::is_contained(getSources(product), source);
         });
}

/// Whether this kernel is the place to compute `tensor`.
bool Reader::admit(Value tensor, const Polynomials &indices) {
  auto decline = [&](Need::Kind kind, StringRef reason) {
    stop(Need{kind, tensor, reason});
    return false;
  };
  if (tensor != root && tensors.isTooLong(tensor))
    return decline(Need::Stored, "the ops before it fill a kernel");

  // A product that an earlier kernel left unstored must be computed again.
  Operation *product = tensors.getPendingProduct(tensor);
  Need::Kind kind = product ? Need::Settled : Need::Stored;
  if (auto op = tensor.getDefiningOp<linalg::LinalgOp>();
      op && matchContraction(op))
    product = op;
  if (!product)
    return true;

  if (isInFactor)
    return decline(kind, "another product multiplies it");
  for (const Axis &axis : lessons.space.getAxes(/*isReduction=*/false))
    if (llvm::none_of(indices, [&](const Polynomial &index) {
          return index.uses(axis.variable);
        }))
      return decline(kind, "a later op broadcasts it");
  if (!admitted.empty() && !admitted.contains(product) &&
      !canPair(cast<linalg::LinalgOp>(product)))
    return decline(kind, "it meets a product with other operands");
  admitted.insert(product);
  return true;
}

void Reader::record(const Plan::Element &element, bool isDependent) {
  known[{element.tensor.getAsOpaquePointer(),
         {element.indices.begin(), element.indices.end()}}] = {element.value,
                                                               isDependent};
  if (isDependent)
    dependents.push_back(element);
}

Value Reader::read(Value tensor, const Polynomials &indices) {
  if (obstacle)
    return nullptr;
  if (Value memref = tensors.getMemory(tensor))
    return load(tensor, memref,
                tensors.sizes.describe(memref).getAddress(indices));
  auto found = known.find(
      {tensor.getAsOpaquePointer(), {indices.begin(), indices.end()}});
  if (found != known.end() && !(isInFactor && found->second.isDependent)) {
    dependentReads += found->second.isDependent;
    return found->second.value;
  }
  if (!admit(tensor, indices))
    return nullptr;

  size_t before = dependentReads;
  Value value = compute(tensor, indices);
  if (!value)
    return nullptr;
  record({tensor, indices, value}, dependentReads != before);
  if (Operation *op = tensor.getDefiningOp(); !plan.products.contains(op))
    (isInFactor ? plan.prologue : plan.epilogue).insert(op);
  return value;
}

Value Reader::load(Value tensor, Value memref, Polynomial address) {
  Value element = kernel.load({memref, std::move(address)});
  Type type = getElementTypeOrSelf(tensor);
  return element.getType() == type ? element : Int(b, element).to(type);
}

Value Reader::compute(Value tensor, const Polynomials &indices) {
  Operation *op = tensor.getDefiningOp();
  Type element = getElementTypeOrSelf(tensor);
  if (auto linalgOp = dyn_cast<linalg::LinalgOp>(op))
    return matchContraction(linalgOp)
               ? readProduct(linalgOp, indices)
               : readElementwise(linalgOp, tensor, indices);
  if (auto slice = dyn_cast<tensor::ExtractSliceOp>(op))
    return readSlice(slice, indices);
  if (getReshapeSource(tensor))
    return readReshape(tensor, indices);

  if (isa<tensor::EmptyOp>(op))
    return arith::ConstantOp::create(b, b.getZeroAttr(element));
  if (SplatElementsAttr splat; matchPattern(tensor, m_Constant(&splat)))
    return arith::ConstantOp::create(b, splat.getSplatValue<TypedAttr>());
  if (auto list = dyn_cast<tensor::FromElementsOp>(op)) {
    if (llvm::hasSingleElement(list.getElements()))
      return readScalar(list.getElements().front());
    refuse(op) << ": with several elements, it can only be a shape";
    return stop(ReportedError());
  }
  return stop(Need{Need::Stored, tensor, ""});
}

std::optional<Polynomials> Reader::reshape(Value from, Value to,
                                           const Polynomials &indices) {
  Polynomials shape = tensors.getSizes(from), target = tensors.getSizes(to);
  if (shape == target)
    return indices;
  auto result = lessons.space.delinearize(
      Strided::contiguous(shape).getAddress(indices), target);
  if (auto *found = std::get_if<Polynomials>(&result))
    return *found;
  if (auto *split = std::get_if<Space::Split>(&result))
    stop(*split);
  else
    stop(Need{Need::Stored, to, "strides cannot express its reshape"});
  return std::nullopt;
}

Value Reader::readReshape(Value tensor, const Polynomials &indices) {
  // Tensors in memory are contiguous, and so take any shape.
  for (Value source = tensor; (source = getReshapeSource(source));) {
    if (Value memref = tensors.getMemory(source))
      return load(
          tensor, memref,
          Strided::contiguous(tensors.getSizes(tensor)).getAddress(indices));
    if (source.getDefiningOp<arith::ConstantOp>() &&
        !matchPattern(source, m_Constant<SplatElementsAttr>(nullptr)))
      return stop(Need{Need::Stored, source, ""});
  }
  Value source = getReshapeSource(tensor);
  if (isa_and_present<linalg::FillOp, tensor::EmptyOp, arith::ConstantOp>(
          source.getDefiningOp()))
    return read(source, Polynomials(tensors.getSizes(source).size()));
  std::optional<Polynomials> inner = reshape(tensor, source, indices);
  return inner ? read(source, *inner) : nullptr;
}

Value Reader::readSlice(tensor::ExtractSliceOp slice,
                        const Polynomials &indices) {
  Polynomials outer = tensors.sizes.get(slice.getMixedOffsets());
  Polynomials steps = tensors.sizes.get(slice.getMixedStrides());
  llvm::SmallBitVector dropped = slice.getDroppedDims();
  const Polynomial *index = indices.begin();
  for (size_t dim : llvm::seq(outer.size()))
    if (!dropped[dim])
      outer[dim] = outer[dim] + *index++ * steps[dim];
  return read(slice.getSource(), outer);
}

Value Reader::readScalar(Value scalar) {
  SetVector<Operation *> ops;
  auto visit = [&](Value value) {
    if (tensors.deviceScalars.contains(value) && !scalars.contains(value))
      ops.insert(value.getDefiningOp());
  };
  visit(scalar);
  for (size_t i = 0; i < ops.size(); ++i)
    llvm::for_each(ops[i]->getOperands(), visit);
  auto ordered = ops.takeVector();
  llvm::sort(ordered, [&](Operation *lhs, Operation *rhs) {
    return tensors.deviceScalars.at(lhs->getResult(0)) <
           tensors.deviceScalars.at(rhs->getResult(0));
  });

  for (Operation *op : ordered) {
    auto extract = dyn_cast<tensor::ExtractOp>(op);
    if (!extract) {
      b.clone(*op, scalars);
      continue;
    }
    Value element =
        read(extract.getTensor(),
             tensors.sizes.get(getAsOpFoldResult(extract.getIndices())));
    if (!element)
      return nullptr;
    scalars.map(extract, element);
  }
  return scalars.lookupOrDefault(scalar);
}

bool Reader::evaluate(linalg::LinalgOp op, const Polynomials &loops,
                      bool isProduct, IRMapping &mapping) {
  for (OpOperand &operand : op->getOpOperands()) {
    if (!readsElements(operand) || (isProduct && op.isDpsInit(&operand)))
      continue;
    std::optional<Polynomials> indices =
        applyMap(op.getMatchingIndexingMap(&operand), loops);
    mapping.map(op.getMatchingBlockArgument(&operand),
                isTensor(operand.get().getType()) && indices
                    ? read(operand.get(), *indices)
                    : readScalar(operand.get()));
  }
  for (Operation &inner : *op.getBlock())
    for (Value operand : inner.getOperands())
      if (operand.getParentBlock() != op.getBlock())
        mapping.map(operand, readScalar(operand));
  if (obstacle)
    return false;

  Operation *update =
      isProduct ? *op.getRegionOutputArgs().front().user_begin() : nullptr;
  for (Operation &inner : op.getBlock()->without_terminator()) {
    if (auto index = dyn_cast<linalg::IndexOp>(inner))
      mapping.map(index, kernel.load({nullptr, loops[index.getDim()]}));
    else if (&inner != update)
      b.clone(inner, mapping);
  }
  return true;
}

Value Reader::readElementwise(linalg::LinalgOp op, Value tensor,
                              const Polynomials &indices) {
  auto getMap = [&](Value result) {
    return op.getIndexingMapMatchingResult(cast<OpResult>(result));
  };
  Polynomials loops = invertMap(getMap(tensor), indices);
  size_t before = dependentReads;
  IRMapping mapping;
  if (!evaluate(op, loops, /*isProduct=*/false, mapping))
    return nullptr;

  Value wanted;
  for (auto [result, yielded] : llvm::zip_equal(
           op->getResults(), op.getBlock()->getTerminator()->getOperands())) {
    if (result == tensor)
      wanted = mapping.lookup(yielded);
    else if (auto others = applyMap(getMap(result), loops))
      record({result, *others, mapping.lookup(yielded)},
             dependentReads != before);
  }
  return wanted;
}

/// Adds in the type of the sum, and rounds once.
Value Reader::addInitial(Value sum, Value initial, bool isNegated) {
  Type type = initial.getType();
  bool isZero = matchPattern(initial, m_PosZeroFloat()) ||
                matchPattern(initial, m_Zero());
  if (isZero && !isNegated)
    return resize(b, sum, type);
  Value addend = resize(b, initial, sum.getType());
  if (type.isInteger())
    return resize(b, isNegated ? Int(b, addend) - sum : Int(b, sum) + addend,
                  type);
  if (isNegated)
    return resize(b, arith::SubFOp::create(b, addend, sum), type);

  // An empty sum leaves the initial value as it is, even -0, which adding +0
  // would not.
  Value total = resize(b, arith::AddFOp::create(b, sum, addend), type);
  Polynomial depth =
      Dimension{lessons.space.getAxes(/*isReduction=*/true)}.getSize();
  if (depth.getConstant() > 0)
    return total;
  return arith::SelectOp::create(
      b, Int(b, kernel.load({nullptr, depth})).equals(0), initial, total);
}

Value Reader::readProduct(linalg::LinalgOp op, const Polynomials &indices) {
  SmallVector<unsigned> summed = getSummedLoops(op);
  if (!lessons.reductionIndices)
    lessons.reductionIndices = lessons.space.addAxes(
        pick(tensors.getLoops(op), summed), /*isReduction=*/true);
  OpOperand *init = op.getDpsInitOperand(0);
  Polynomials loops = invertMap(op.getMatchingIndexingMap(init), indices);
  for (auto [loop, index] : llvm::zip_equal(summed, *lessons.reductionIndices))
    loops[loop] = index;

  IRMapping mapping;
  {
    llvm::SaveAndRestore inFactor(isInFactor, true);
    if (!evaluate(op, loops, /*isProduct=*/true, mapping))
      return nullptr;
  }
  Value initial = read(init->get(), indices);
  std::optional<Contraction> body = matchContraction(op);
  if (!initial || !body)
    return nullptr;

  b.setLoc(op.getLoc());
  FailureOr<Value> sum =
      addSum(kernel, lessons.space.getAxes(/*isReduction=*/true),
             mapping.lookup(body->lhs), mapping.lookup(body->rhs));
  if (failed(sum))
    return stop(ReportedError());
  if (!*sum && admitted.size() > 1)
    return stop(Exclude{admitted.back()});
  if (!*sum)
    return stop(Need{Need::Stored, op->getResult(0),
                     "one element needs sums that no pair of tiles holds"});
  plan.products.insert(op);
  kernel.schedule = getSchedule(op);
  ++dependentReads;
  return addInitial(*sum, initial, body->isNegated);
}
