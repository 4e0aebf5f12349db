//===- BuildKernel.cpp - From a formula to the tile dialect ---------------===//

#include "Conversion/LinalgToTile/BuildKernel.h"

#include "Conversion/LinalgToTile/Matrices.h"
#include "Conversion/LinalgToTile/Remarks.h"
#include "Conversion/LinalgToTile/RowSums.h"

using namespace mlir;
using namespace tilegemm::tile;

namespace {
/// The matrices of a scalar region, and the elements that they stand for.
struct RegionInputs {
  SmallVector<Value> elements, matrices;
  /// The block that each element of a prologue's inputs stands for, or null.
  DenseI64ArrayAttr repeat = nullptr;
};

/// K, as the steps from one group to the next and those within one.
struct GroupedDepth {
  Dimension across;
  int64_t size;
};

class KernelBuilder {
public:
  KernelBuilder(ImplicitLocOpBuilder &b, Sizes &sizes, const Space &space,
                Kernel &kernel)
      : b(b), sizes(sizes), space(space), kernel(kernel) {}

  void buildElementwise(const Axes &axes, ArrayRef<Output> outputs);
  void buildGemm();

  unsigned kernels = 0;

private:
  Axes getAxesOf(Value element) const;
  View allocate(const Axes &axes, const Dimension &depth, Type element);
  Value findMainLoad(Value element) const;
  Dimension chooseDepth() const;
  std::optional<GroupedDepth> findGroups(Value element,
                                         const Dimension &depth) const;
  StringRef getReasonToCopy(const Factor &factor, const Dimension &depth,
                            bool allowsPrologue) const;
  void prepareFactors(const Dimension &depth);
  void buildTotal(const Factor &factor, const Dimension &depth);
  RegionInputs buildFactor(Matrices &matrices, Value element,
                           std::array<Dimension, 2> dims, int kDim);
  RegionInputs buildInputs(Matrices &matrices, ArrayRef<Output> outputs,
                           const Dimension &rows, const Dimension &columns);
  void buildRegion(Region &region, ValueRange arguments, ValueRange results,
                   function_ref<Value(const Polynomial &)> buildIndex);
  void requireDisjoint(ArrayRef<Output> outputs);

  ImplicitLocOpBuilder &b;
  Sizes &sizes;
  const Space &space;
  Kernel &kernel;
};
} // namespace

static SmallVector<Value> getElements(ArrayRef<Output> outputs) {
  return llvm::map_to_vector(
      outputs, [](const Output &output) { return output.element; });
}

/// Of the outputs, and then of what they are computed from.
static Polynomials getAddresses(const Kernel &kernel,
                                ArrayRef<Output> outputs) {
  Polynomials addresses = llvm::map_to_vector<0>(
      outputs, [](const Output &output) { return output.view.address; });
  addresses.append(kernel.getAddresses(getElements(outputs)));
  return addresses;
}

/// Removes the dimension that is best made rows or columns: one that an address
/// is contiguous along, or else the longest.
static Dimension takeBest(Dimensions &dims, ArrayRef<Polynomial> addresses) {
  if (dims.empty())
    return {};
  auto rank = [&](const Dimension &dim) {
    const Polynomial *first = llvm::find_if(
        addresses, [&](const auto &at) { return dim.getStride(at) == 1; });
    return std::pair(addresses.end() - first,
                     dim.getSize().getConstant().value_or(kMaxSize));
  };
  Dimension *best = dims.begin();
  for (Dimension &dim : dims)
    if (rank(dim) >= rank(*best))
      best = &dim;
  Dimension result = *best;
  dims.erase(best);
  return result;
}

//===----------------------------------------------------------------------===//
// Regions
//===----------------------------------------------------------------------===//

void KernelBuilder::buildRegion(
    Region &region, ValueRange arguments, ValueRange results,
    function_ref<Value(const Polynomial &)> buildIndex) {
  OpBuilder::InsertionGuard guard(b);
  Block *body = b.createBlock(&region);
  IRMapping mapping;
  for (Value element : arguments)
    mapping.map(element, body->addArgument(element.getType(), b.getLoc()));
  for (Value element : kernel.getLoads(results))
    if (!mapping.contains(element))
      mapping.map(element, buildIndex(kernel.loads[element].address));
  YieldOp::create(b, kernel.clone(b, results, mapping));
}

RegionInputs KernelBuilder::buildInputs(Matrices &matrices,
                                        ArrayRef<Output> outputs,
                                        const Dimension &rows,
                                        const Dimension &columns) {
  RegionInputs inputs;
  for (Value element : kernel.getLoads(getElements(outputs))) {
    if (const View &view = kernel.loads[element]; view.memref) {
      inputs.elements.push_back(element);
      inputs.matrices.push_back(matrices.build(view, rows, columns));
    }
  }
  return inputs;
}

/// A launch checks only its own matrices, not those of the host loop's others.
void KernelBuilder::requireDisjoint(ArrayRef<Output> outputs) {
  for (const Output &output : outputs)
    for (const View &view : llvm::make_second_range(kernel.loads))
      if (view.memref && view != output.view)
        RequireDisjointOp::create(b, output.view.memref, view.memref, false);
}

void KernelBuilder::buildElementwise(const Axes &axes,
                                     ArrayRef<Output> outputs) {
  Polynomials addresses = getAddresses(kernel, outputs);
  Dimensions batch = mergeAxes(axes, addresses, /*enough=*/2);
  Dimension columns = takeBest(batch, addresses);
  Dimension rows = takeBest(batch, addresses);

  Matrices matrices(b, sizes, axes, batch);
  if (matrices.hasHostLoops())
    requireDisjoint(outputs);
  RegionInputs inputs = buildInputs(matrices, outputs, rows, columns);
  auto results = llvm::map_to_vector(outputs, [&](const Output &output) {
    return matrices.build(output.view, rows, columns);
  });
  buildRegion(ElementwiseOp::create(b, inputs.matrices, results).getRegion(),
              inputs.elements, getElements(outputs),
              [&](const Polynomial &address) {
                return matrices.buildIndex(address, rows, columns);
              });
  ++kernels;
}

//===----------------------------------------------------------------------===//
// Factors
//===----------------------------------------------------------------------===//

Axes KernelBuilder::getAxesOf(Value element) const {
  return llvm::filter_to_vector<0>(
      space.getAxes(/*isReduction=*/false),
      [&](const Axis &axis) { return kernel.uses(element, axis); });
}

/// A matrix in the workspace, with a row of `depth` for each point of `axes`.
View KernelBuilder::allocate(const Axes &axes, const Dimension &depth,
                             Type element) {
  Polynomials shape, indices;
  for (const Axis &axis : llvm::concat<const Axis>(axes, depth.axes)) {
    shape.push_back(axis.size);
    indices.push_back(Polynomial::of(axis.variable));
  }
  return {sizes.allocate({Dimension{axes}.getSize(), depth.getSize()}, element),
          Strided::contiguous(shape).getAddress(indices)};
}

/// The load that varies along all axes of the factor; null if none does.
Value KernelBuilder::findMainLoad(Value element) const {
  Axes axes = getAxesOf(element);
  axes.append(space.getAxes(/*isReduction=*/true));
  for (Value load : kernel.getLoads(element))
    if (llvm::all_of(axes,
                     [&](const Axis &axis) { return kernel.uses(load, axis); }))
      return load;
  return nullptr;
}

/// Orders the reductions to suit a factor, if that can be done.
Dimension KernelBuilder::chooseDepth() const {
  Axes reductions = space.getAxes(/*isReduction=*/true);
  for (const Factor &factor : {kernel.sums[0].b, kernel.sums[0].a})
    if (Dimensions dims =
            mergeAxes(reductions, kernel.getAddresses(factor.element));
        dims.size() == 1)
      return dims.front();
  return {reductions};
}

/// Whether the inputs of a factor's prologue stay the same within groups along
/// K, as the scales of weights do. The other factor must need no prologue.
std::optional<GroupedDepth>
KernelBuilder::findGroups(Value element, const Dimension &depth) const {
  // Smaller groups would have a thread load more scales than it can hold.
  constexpr int64_t kLeastGroup = 32;
  const Sum &sum = kernel.sums.front();
  Value other = element == sum.a.element ? sum.b.element : sum.a.element;
  Value main = findMainLoad(element);
  if (kernel.sums.size() > 1 || depth.axes.size() < 2 || !main ||
      !element.getType().isFloat(16) || !kernel.loads.contains(other))
    return std::nullopt;
  Dimension across = depth;
  Axis within = across.axes.pop_back_val();
  int64_t size = within.size.getConstant().value_or(1);
  bool isGrouped = llvm::all_of(kernel.getLoads(element), [&](Value load) {
    Polynomial address = kernel.loads.lookup(load).address;
    return load == main ? depth.suits(address)
                        : !kernel.uses(load, within) && across.suits(address);
  });
  if (!isGrouped || size % kLeastGroup != 0 || size >= kMaxSize / 2 ||
      llvm::all_of(
          kernel.getAddresses(element),
          [&](const Polynomial &address) { return depth.suits(address); }))
    return std::nullopt;
  return GroupedDepth{across, size};
}

/// Empty if tile.gemm can take the factor as it is.
StringRef KernelBuilder::getReasonToCopy(const Factor &factor,
                                         const Dimension &depth,
                                         bool allowsPrologue) const {
  for (Value load : kernel.getLoads(factor.element)) {
    View view = kernel.loads.lookup(load);
    if (!view.memref)
      return "it depends on its indices";
    if (!depth.suits(view.address) && !findGroups(factor.element, depth))
      return "no single stride runs through K";
  }
  Value main = findMainLoad(factor.element);
  if (!main)
    return "it is only a broadcast";
  if (main != factor.element && factor.total)
    return "it is also summed for a zero point";
  if (main != factor.element && !allowsPrologue)
    return "a pair of products has no prologue for it";
  return "";
}

void KernelBuilder::buildTotal(const Factor &factor, const Dimension &depth) {
  Axes axes = getAxesOf(factor.element);
  View source = kernel.loads[factor.element];
  View total = allocate(axes, {}, b.getI32Type());
  kernel.loads[factor.total] = total;

  Polynomials addresses = {source.address, total.address};
  Dimensions batch = mergeAxes(axes, addresses);
  Dimension rows = takeBest(batch, addresses);
  Matrices matrices(b, sizes, space.getAxes(), batch);
  Value matrix = matrices.build(source, rows, depth);
  buildRowSums(b, matrix, factor.isUnsigned, matrices.build(total, rows, {}));
  ++kernels;
}

void KernelBuilder::prepareFactors(const Dimension &depth) {
  SmallVector<Factor *> factors;
  for (Sum &sum : kernel.sums)
    factors.append({&sum.a, &sum.b});
  for (auto [index, factor] : llvm::enumerate(factors)) {
    StringRef reason = getReasonToCopy(
        *factor, depth, kernel.sums.size() == 1 || index % 2 == 0);
    if (reason.empty())
      continue;
    remarkUnfused(b.getLoc(), "a factor is first copied", reason);
    Value element = factor->element;
    Axes axes = getAxesOf(element);
    View copy = allocate(axes, depth, element.getType());
    axes.append(depth.axes);
    buildElementwise(axes, Output{element, copy});
    for (Factor *other : factors)
      if (other->element == element)
        other->element = kernel.load(copy);
  }
  for (Factor *factor : factors)
    if (factor->total)
      buildTotal(*factor, depth);
}

/// The first matrix is the operand, and the others are its prologue's inputs.
RegionInputs KernelBuilder::buildFactor(Matrices &matrices, Value element,
                                        std::array<Dimension, 2> dims,
                                        int kDim) {
  RegionInputs inputs{kernel.getLoads(element), {}};
  std::iter_swap(inputs.elements.begin(),
                 llvm::find(inputs.elements, findMainLoad(element)));
  bool isShared = matrices.isShared(kernel.loads[inputs.elements[0]].address);
  auto add = [&](Value load) {
    inputs.matrices.push_back(
        matrices.build(kernel.loads[load], dims[0], dims[1], isShared));
  };
  add(inputs.elements.front());
  if (std::optional<GroupedDepth> groups = findGroups(element, dims[kDim])) {
    std::array<int64_t, 2> block = {1, 1};
    block[kDim] = groups->size;
    inputs.repeat = b.getDenseI64ArrayAttr(block);
    dims[kDim] = groups->across;
  }
  llvm::for_each(llvm::drop_begin(inputs.elements), add);
  return inputs;
}

//===----------------------------------------------------------------------===//
// Products
//===----------------------------------------------------------------------===//

void KernelBuilder::buildGemm() {
  Dimension depth = chooseDepth();
  prepareFactors(depth);
  const Sum &first = kernel.sums.front();

  Polynomials addresses = kernel.getAddresses(first.a.element);
  for (const Sum &sum : kernel.sums)
    addresses.append(kernel.getAddresses(sum.b.element));
  addresses.append(getAddresses(kernel, kernel.outputs));
  Axes onlyA, onlyB, others;
  for (const Axis &axis : space.getAxes(/*isReduction=*/false)) {
    bool inA = kernel.uses(first.a.element, axis);
    size_t inB = llvm::count_if(kernel.sums, [&](const Sum &sum) {
      return kernel.uses(sum.b.element, axis);
    });
    (inA && inB == 0                     ? onlyA
     : !inA && inB == kernel.sums.size() ? onlyB
                                         : others)
        .push_back(axis);
  }
  Dimensions batch = mergeAxes(others, addresses);
  auto takeOne = [&](const Axes &axes) {
    Dimensions dims = mergeAxes(axes, addresses);
    Dimension best = takeBest(dims, addresses);
    batch.append(dims);
    return best;
  };
  Dimension m = takeOne(onlyA), n = takeOne(onlyB);

  Matrices matrices(b, sizes, space.getAxes(), batch);
  if (matrices.hasHostLoops())
    requireDisjoint(kernel.outputs);
  RegionInputs lhs = buildFactor(matrices, first.a.element, {m, depth}, 1), rhs;
  SmallVector<Value> arguments, rightOperands;
  for (const Sum &sum : kernel.sums) {
    rhs = buildFactor(matrices, sum.b.element, {depth, n}, 0);
    rightOperands.push_back(rhs.matrices.front());
    arguments.push_back(sum.result);
  }
  RegionInputs inputs = buildInputs(matrices, kernel.outputs, m, n);
  arguments.append(inputs.elements);
  auto results = llvm::map_to_vector(kernel.outputs, [&](const Output &output) {
    const auto *same = llvm::find_if(inputs.elements, [&](Value element) {
      return kernel.loads[element] == output.view;
    });
    return same == inputs.elements.end()
               ? matrices.build(output.view, m, n)
               : inputs.matrices[same - inputs.elements.begin()];
  });

  auto gemm =
      GemmOp::create(b, lhs.matrices.front(), rightOperands, inputs.matrices,
                     results, ValueRange(lhs.matrices).drop_front(),
                     ValueRange(rhs.matrices).drop_front(), kernel.schedule);
  gemm.setUnsignedA(first.a.isUnsigned);
  gemm.setUnsignedB(first.b.isUnsigned);
  gemm.setRepeatAAttr(lhs.repeat);
  gemm.setRepeatBAttr(rhs.repeat);
  if (first.a.element != lhs.elements.front())
    buildRegion(gemm.getAPrologue(), lhs.elements, first.a.element, nullptr);
  if (Value element = kernel.sums.back().b.element;
      element != rhs.elements.front())
    buildRegion(gemm.getBPrologue(), rhs.elements, element, nullptr);
  buildRegion(gemm.getEpilogue(), arguments, getElements(kernel.outputs),
              [&](const Polynomial &address) {
                return matrices.buildIndex(address, m, n);
              });
  ++kernels;
}

unsigned tilegemm::tile::buildKernel(ImplicitLocOpBuilder &b, Sizes &sizes,
                                     const Space &space, Kernel &kernel) {
  KernelBuilder builder(b, sizes, space, kernel);
  if (kernel.sums.empty())
    builder.buildElementwise(space.getAxes(/*isReduction=*/false),
                             kernel.outputs);
  else
    builder.buildGemm();
  return builder.kernels;
}
