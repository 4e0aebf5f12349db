//===- Storing.cpp - Bringing tensors into memory -------------------------===//

#include "Conversion/LinalgToTile/Storing.h"

#include "Conversion/LinalgToTile/BuildKernel.h"
#include "Conversion/LinalgToTile/Remarks.h"

#include "mlir/IR/Matchers.h"
#include "tilegemm/Runtime/ABI.h"

using namespace mlir;
using namespace tilegemm::tile;

static InFlightDiagnostic refuseType(Value tensor) {
  return emitError(tensor.getLoc(), "unsupported element type ")
         << getElementTypeOrSelf(tensor) << "; the types in memory are f16, "
         << "bf16, f32, f64, f8E4M3FN, f8E5M2, i8, i16, i32 and i64";
}

FailureOr<Value> Constants::get(ImplicitLocOpBuilder &b,
                                arith::ConstantOp constant) {
  auto elements = cast<ElementsAttr>(constant.getValue());
  memref::GlobalOp &global = globals[elements];
  if (!global) {
    Type stored = getStoredType(elements.getElementType());
    if (auto integers = dyn_cast<DenseIntElementsAttr>(elements);
        integers && stored && stored != elements.getElementType())
      elements = integers.mapValues(stored, [&](const APInt &value) {
        return value.zext(stored.getIntOrFloatBitWidth());
      });
    if (stored != elements.getElementType())
      return refuseType(constant);
    OpBuilder detached(b.getContext());
    global = memref::GlobalOp::create(
        detached, constant.getLoc(),
        "constant_" + std::to_string(globals.size() - 1),
        b.getStringAttr("private"),
        MemRefType::get(elements.getShapedType().getShape(), stored), elements,
        /*constant=*/true, b.getI64IntegerAttr(TILEGEMM_WORKSPACE_ALIGNMENT));
    symbols.insert(global);
  }
  return Value(
      memref::GetGlobalOp::create(b, global.getType(), global.getName()));
}

FailureOr<Value> Storing::allocate(Value tensor) {
  Type stored = getStoredType(getElementTypeOrSelf(tensor));
  if (!stored)
    return refuseType(tensor);
  return tensors.sizes.allocate(tensors.getSizes(tensor), stored);
}

LogicalResult Storing::write(Value tensor, Value memref, OpOperand *use) {
  return run({{Need::Stored, tensor, ""},
              memref,
              tensors.sizes.describe(memref),
              use});
}

/// Has each slice of a chain written straight into its place.
LogicalResult Storing::assemble(tensor::InsertSliceOp last) {
  FailureOr<Value> memref = allocate(last);
  if (failed(memref))
    return failure();
  Sizes &sizes = tensors.sizes;
  Strided whole = sizes.describe(*memref);
  tensors.progress.memory[last] = *memref;
  auto add = [&](OpOperand &use, Strided window) {
    tasks.push_back(
        {{Need::Stored, use.get(), ""}, *memref, std::move(window), &use});
  };

  // The last task runs first.
  for (tensor::InsertSliceOp slice = last;;) {
    Strided window{
        whole.getAddress(sizes.get(slice.getMixedOffsets())), {}, {}};
    llvm::SmallBitVector dropped = slice.getDroppedDims();
    for (auto [dim, step] : llvm::enumerate(sizes.get(slice.getMixedStrides())))
      if (!dropped[dim])
        window.strides.push_back(step * whole.strides[dim]);
    add(slice.getSourceMutable(), window);

    Value rest = slice.getDest();
    auto earlier = rest.getDefiningOp<tensor::InsertSliceOp>();
    if (!earlier || !rest.hasOneUse() || tensors.getMemory(rest)) {
      if (!rest.getDefiningOp<tensor::EmptyOp>())
        add(slice.getDestMutable(), whole);
      return success();
    }
    slice = earlier;
  }
}

LogicalResult Storing::build(const Task &task, Plan &plan) {
  Kernel &kernel = *plan.kernel;
  auto addOutput = [&](const Plan::Element &element, Value memref,
                       const Strided &layout) {
    Value value = element.value;
    if (Type stored = getElementTypeOrSelf(memref); value.getType() != stored)
      value = Int(kernel.b, value).to(stored);
    kernel.outputs.push_back(
        {value, {memref, layout.getAddress(element.indices)}});
  };
  ArrayRef<Plan::Element> kept = plan.results;
  if (task.memref) {
    addOutput(kept.front(), task.memref, task.window);
    kept = kept.drop_front(plan.rootEscapes ? 0 : 1);
  }
  for (const Plan::Element &element : kept) {
    FailureOr<Value> memref = allocate(element.tensor);
    if (failed(memref))
      return failure();
    addOutput(element, *memref, tensors.sizes.describe(*memref));
    tensors.progress.memory[element.tensor] = *memref;
  }

  remarkOnPlan(plan);
  if (!task.need.reason.empty())
    remarkUnfused(plan.results.front().tensor.getLoc(),
                  "this result is kept in memory", task.need.reason);
  if (!plan.products.empty())
    b.setLoc(plan.products.front()->getLoc());
  kernels += buildKernel(b, tensors.sizes, plan.space, kernel);
  tensors.progress.products.insert_range(plan.products);
  return success();
}

bool Storing::isDone(const Task &task) const {
  Value tensor = task.need.tensor;
  return !task.memref &&
         (tensors.getMemory(tensor) || (task.need.kind == Need::Settled &&
                                        !tensors.getPendingProduct(tensor)));
}

LogicalResult Storing::run(Task first) {
  tasks = {std::move(first)};
  while (!tasks.empty()) {
    Task task = tasks.pop_back_val();
    if (isDone(task))
      continue;
    Value root = task.need.kind == Need::Settled
                     ? getStoredForm(task.need.tensor)
                     : task.need.tensor;
    b.setLoc(root.getLoc());

    auto constant = root.getDefiningOp<arith::ConstantOp>();
    if (!task.memref && constant &&
        !isa<SplatElementsAttr>(constant.getValue())) {
      FailureOr<Value> global = constants.get(b, constant);
      if (failed(global))
        return failure();
      tensors.progress.memory[root] = *global;
      continue;
    }
    if (auto slice = root.getDefiningOp<tensor::InsertSliceOp>();
        slice && !task.memref) {
      if (failed(assemble(slice)))
        return failure();
      continue;
    }

    auto outcome = planKernel(tensors, root, task.use, b.getBlock());
    if (failed(outcome))
      return failure();
    if (const Need *need = std::get_if<Need>(&*outcome))
      tasks.append({task, {*need}});
    else if (failed(build(task, std::get<Plan>(*outcome))))
      return failure();
  }
  return success();
}
