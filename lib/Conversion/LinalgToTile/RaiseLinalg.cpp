//===- RaiseLinalg.cpp - From linalg to tile.gemm -------------------------===//
//
// Tensors become memrefs, and the ops on them become as few kernels as Fusion.h
// allows. Each stored tensor gets a new `memref.alloc`; one that is returned is
// the caller's memory, and any other is part of the workspace.
//
//   %wt = linalg.transpose %w
//   %sums = linalg.matmul ins(%x, %wt) outs(%zeros)
//   %y = linalg.generic ins(%sums, %bias) { yield sum + bias }
//
//   %y = memref.alloc()
//   tile.gemm %x, (memref.transpose %w) inputs(%bias with a row stride of 0)
//       outputs(%y) { yield sum + bias }
//
//===----------------------------------------------------------------------===//

#include "Conversion/LinalgToTile/Contraction.h"
#include "Conversion/LinalgToTile/Normalize.h"
#include "Conversion/LinalgToTile/Shapes.h"
#include "Conversion/LinalgToTile/Storing.h"
#include "Conversion/PassDetail.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Transforms/RegionUtils.h"
#include "tilegemm/Runtime/ABI.h"
#include "llvm/Support/SaveAndRestore.h"

namespace tilegemm::tile {
#define GEN_PASS_DEF_RAISELINALGPASS
#include "tilegemm/Conversion/Passes.h.inc"
} // namespace tilegemm::tile

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

constexpr StringLiteral kElementTypes =
    "f16, bf16, f32, f64, f8E4M3FN, f8E5M2, i8, i16, i32 or i64";

/// Null unless `type` is a tensor that can cross a call or a branch.
static MemRefType toMemRef(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor || tensor.getEncoding() || tensor.getRank() > TILEGEMM_MAX_RANK ||
      !isElementType(tensor.getElementType()))
    return nullptr;
  return MemRefType::get(tensor.getShape(), tensor.getElementType());
}

static InFlightDiagnostic refuseType(Location loc, Type type) {
  return emitError(loc, "unsupported type ")
         << type << "; a tensor has a rank of at most " << TILEGEMM_MAX_RANK
         << ", and holds " << kElementTypes;
}

static bool touchesTensors(Operation *op) {
  return llvm::any_of(op->getOperandTypes(), isTensor) ||
         llvm::any_of(op->getResultTypes(), isTensor);
}

namespace {
class Raiser {
public:
  Raiser(func::FuncOp func, Constants &constants)
      : func(func), b(func.getLoc(), func), sizes(b), tensors(sizes),
        storing(b, tensors, constants) {}

  LogicalResult run();

private:
  LogicalResult raiseBlock(Block &block);
  LogicalResult raise(Operation *op);
  LogicalResult raiseScalar(Operation *op);
  LogicalResult raiseRegions(Operation *op);
  LogicalResult raiseOnMemRefs(linalg::LinalgOp op);
  LogicalResult raiseDim(tensor::DimOp op);
  LogicalResult raiseYield(scf::YieldOp op);
  LogicalResult raiseReturn(func::ReturnOp op);
  LogicalResult becomeMemRef(Value tensor);
  bool usesDeviceScalar(Operation *op) const;

  func::FuncOp func;
  ImplicitLocOpBuilder b;
  Sizes sizes;
  Tensors tensors;
  Storing storing;
  /// The ops to erase at the end, each after its operands.
  SmallVector<Operation *> raised;
  /// The tensor that the last op on memrefs left for the next to build on.
  Value unwritten;
};
} // namespace

/// Makes an argument or a branch's result the memref that holds it.
LogicalResult Raiser::becomeMemRef(Value tensor) {
  MemRefType type = toMemRef(tensor.getType());
  if (!type)
    return refuseType(tensor.getLoc(), tensor.getType());
  // Ops on tensors get a stand-in, so that they still see their own types.
  auto standIn =
      UnrealizedConversionCastOp::create(b, tensor.getType(), tensor);
  tensor.replaceAllUsesExcept(standIn.getResult(0), standIn);
  tensor.setType(type);
  tensors.bind(standIn.getResult(0), tensor);
  raised.push_back(standIn);
  return success();
}

//===----------------------------------------------------------------------===//
// Ops on memrefs
//===----------------------------------------------------------------------===//

/// Whether the next op with an effect rewrites the result of `op` element by
/// element, so that nothing sees that result in memory.
static bool isOverwritten(linalg::LinalgOp op) {
  Operation *next = op;
  do
    next = next->getNextNode();
  while (next && isMemoryEffectFree(next));
  auto user = dyn_cast_if_present<linalg::LinalgOp>(next);
  if (!user || op.getNumDpsInits() != 1 || user.getNumDpsInits() != 1 ||
      user.getDpsInits()[0] != op.getDpsInits()[0])
    return false;
  OpOperand *init = user.getDpsInitOperand(0);
  return llvm::all_of(user.getDpsInputOperands(), [&](OpOperand *input) {
    if (input->get() != init->get())
      return getRootMemRef(input->get()) != getRootMemRef(init->get());
    return !matchContraction(user) && user.getMatchingIndexingMap(input) ==
                                          user.getMatchingIndexingMap(init);
  });
}

/// Raises the same op on tensors, and writes its results back.
LogicalResult Raiser::raiseOnMemRefs(linalg::LinalgOp op) {
  Value destination = op.getDpsInits()[0];
  SmallVector<Value> operands;
  for (Value operand : op->getOperands()) {
    auto type = dyn_cast<MemRefType>(operand.getType());
    if (type && !isElementType(type.getElementType()))
      return refuse(op) << ": unsupported element type "
                        << type.getElementType() << "; a memref holds "
                        << kElementTypes;
    if (type && (!type.isStrided() || type.getMemorySpace()))
      return refuse(op) << ": unsupported type " << type
                        << "; a memref is strided, and has no memory space";
    if (!type || (unwritten && operand == destination)) {
      operands.push_back(type ? unwritten : operand);
      continue;
    }
    // Fusion changes the order in which memory is read and written.
    if (operand != destination && (unwritten || matchContraction(op)))
      RequireDisjointOp::create(b, destination, operand, /*or_same=*/false);
    raised.push_back(UnrealizedConversionCastOp::create(
        b, RankedTensorType::get(type.getShape(), type.getElementType()),
        operand));
    operands.push_back(raised.back()->getResult(0));
    tensors.bind(operands.back(), operand);
  }

  Operation *onTensors = clone(
      b, op.getOperation(),
      ValueRange(operands).take_back(op.getNumDpsInits()).getTypes(), operands);
  raised.append({op, onTensors});
  if (failed(defineResults(b, tensors, onTensors)))
    return failure();
  unwritten = isOverwritten(op) ? onTensors->getResult(0) : Value();
  if (unwritten)
    return success();
  // One result must not overwrite what the next is computed from.
  if (op.getNumDpsInits() > 1)
    for (Value result : onTensors->getResults())
      if (failed(storing.satisfy({Need::Stored, result, ""})))
        return failure();
  for (auto [result, memref] :
       llvm::zip_equal(onTensors->getResults(), op.getDpsInits()))
    if (failed(storing.write(result, memref, nullptr)))
      return failure();
  return success();
}

//===----------------------------------------------------------------------===//
// Scalars
//===----------------------------------------------------------------------===//

bool Raiser::usesDeviceScalar(Operation *op) const {
  return llvm::any_of(op->getOperands(), [&](Value operand) {
    return tensors.deviceScalars.contains(operand);
  });
}

/// Leaves `op` to the kernels that use it, since the host can read no element.
LogicalResult Raiser::raiseScalar(Operation *op) {
  if (auto extract = dyn_cast<tensor::ExtractOp>(op))
    if (failed(defineResults(b, tensors, op)) ||
        failed(storing.satisfy({Need::Stored, extract.getTensor(),
                                "one element of it is extracted"})))
      return failure();
  for (Value result : op->getResults()) {
    size_t number = tensors.deviceScalars.size();
    tensors.deviceScalars[result] = number;
  }
  raised.push_back(op);
  return success();
}

LogicalResult Raiser::raiseDim(tensor::DimOp op) {
  Polynomials shape = tensors.getSizes(op.getSource());
  int64_t dim = op.getConstantIndex().value_or(-1);
  if (dim < 0 || dim >= std::ssize(shape))
    return refuse(op) << ": the dimension must be a constant in range";
  op.replaceAllUsesWith(Value(sizes.materialize(shape[dim])));
  raised.push_back(op);
  return success();
}

//===----------------------------------------------------------------------===//
// Control flow
//===----------------------------------------------------------------------===//

LogicalResult Raiser::raiseRegions(Operation *op) {
  SetVector<Value> captured;
  getUsedValuesDefinedAbove(op->getRegions(), captured);
  for (Value value : captured)
    if (isTensor(value.getType()) &&
        failed(storing.satisfy({Need::Settled, value, "a branch uses it"})))
      return failure();

  for (Region &region : op->getRegions()) {
    llvm::SaveAndRestore facts(sizes.facts);
    llvm::SaveAndRestore progress(tensors.progress);
    if (!region.empty() && failed(raiseBlock(region.front())))
      return failure();
  }
  b.setInsertionPointAfter(op);
  for (Value result : op->getResults())
    if (isTensor(result.getType()) && failed(becomeMemRef(result)))
      return failure();
  return success();
}

LogicalResult Raiser::raiseYield(scf::YieldOp op) {
  for (OpOperand &operand : op->getOpOperands()) {
    Value tensor = operand.get();
    if (!isTensor(tensor.getType()))
      continue;
    MemRefType type = toMemRef(tensor.getType());
    if (!type)
      return refuseType(op.getLoc(), tensor.getType());
    if (failed(storing.satisfy({Need::Stored, tensor, "a branch yields it"})))
      return failure();
    operand.set(
        b.createOrFold<memref::CastOp>(type, tensors.getMemory(tensor)));
  }
  return success();
}

LogicalResult Raiser::raiseReturn(func::ReturnOp op) {
  SmallVector<OpOperand *> results;
  for (OpOperand &result : op->getOpOperands()) {
    Type type = result.get().getType();
    if (isTensor(type) && !toMemRef(type))
      return refuseType(op.getLoc(), type);
    if (isTensor(type))
      results.push_back(&result);
  }
  // A later result's kernel can often store the earlier ones on its way.
  llvm::sort(results, [&](OpOperand *lhs, OpOperand *rhs) {
    return std::pair(tensors.getNumber(lhs->get()), lhs->getOperandNumber()) >
           std::pair(tensors.getNumber(rhs->get()), rhs->getOperandNumber());
  });
  for (OpOperand *result : results)
    if (failed(storing.satisfy({Need::Stored, result->get(), ""})))
      return failure();

  SetVector<Value> memrefs;
  for (OpOperand *result : results) {
    Value tensor = result->get(), memref = tensors.getMemory(tensor);
    if (!memref.getDefiningOp<memref::AllocOp>() || memrefs.contains(memref)) {
      FailureOr<Value> copy = storing.allocate(tensor);
      if (failed(copy) || failed(storing.write(tensor, *copy, result)))
        return failure();
      memref = *copy;
    }
    memref.getDefiningOp<memref::AllocOp>().removeAlignmentAttr();
    memrefs.insert(memref);
    b.setLoc(op.getLoc());
    result->set(
        b.createOrFold<memref::CastOp>(toMemRef(tensor.getType()), memref));
  }

  // No single kernel of several sees all that a result could overwrite.
  if (storing.kernels < 2)
    return success();
  auto others = llvm::filter_to_vector(
      ValueRange(func.getArguments()), [](Value argument) {
        auto type = dyn_cast<MemRefType>(argument.getType());
        return type && type.isStrided();
      });
  for (Value memref : memrefs) {
    for (Value other : others)
      RequireDisjointOp::create(b, memref, other, /*or_same=*/false);
    others.push_back(memref);
  }
  return success();
}

//===----------------------------------------------------------------------===//
// Functions
//===----------------------------------------------------------------------===//

/// A tensor of the host ceases to exist, so a kernel that is given cannot use
/// it, nor an element of it.
static LogicalResult verifyCaptures(Operation *kernel, const Tensors &tensors) {
  LogicalResult result = success();
  visitUsedValuesDefinedAbove(kernel->getRegions(), [&](OpOperand *use) {
    if (succeeded(result) && (isTensor(use->get().getType()) ||
                              tensors.deviceScalars.contains(use->get())))
      result = refuse(use->getOwner())
               << ": it uses a tensor from outside its launch";
  });
  return result;
}

LogicalResult Raiser::raise(Operation *op) {
  auto linalgOp = dyn_cast<linalg::LinalgOp>(op);
  if (isa_and_present<arith::ArithDialect, math::MathDialect>(
          op->getDialect()) &&
      !touchesTensors(op) && usesDeviceScalar(op))
    return raiseScalar(op);
  if (usesDeviceScalar(op) && !linalgOp && !isa<tensor::FromElementsOp>(op))
    return refuse(op) << ": it runs on the host, but only a kernel can compute "
                         "its operand";

  if (isa<tensor::ExtractOp>(op))
    return raiseScalar(op);
  if (auto dim = dyn_cast<tensor::DimOp>(op))
    return raiseDim(dim);
  if (auto exit = dyn_cast<func::ReturnOp>(op))
    return raiseReturn(exit);
  if (auto yield = dyn_cast<scf::YieldOp>(op))
    return raiseYield(yield);
  if (isa<scf::IfOp>(op) || (isa<scf::ForOp>(op) && !touchesTensors(op)))
    return raiseRegions(op);
  if (linalgOp && linalgOp.hasPureBufferSemantics())
    return raiseOnMemRefs(linalgOp);
  if (linalgOp || touchesTensors(op)) {
    raised.push_back(op);
    return defineResults(b, tensors, op);
  }
  if (isa<LaunchOp, GemmOp, ElementwiseOp>(op))
    return verifyCaptures(op, tensors);
  if (op->getNumRegions() > 0)
    return refuse(op);
  sizes.study(op);
  return success();
}

LogicalResult Raiser::raiseBlock(Block &block) {
  for (Operation *op : llvm::to_vector(llvm::make_pointer_range(block))) {
    if (op->getNumResults() == 1 && tensors.isKnown(op->getResult(0)))
      continue;
    b.setInsertionPoint(op);
    b.setLoc(op->getLoc());
    if (failed(raise(op)))
      return failure();
  }
  return success();
}

static bool hasWork(func::FuncOp func) {
  WalkResult result = func.walk<WalkOrder::PreOrder>([](Operation *op) {
    if (isa<LaunchOp>(op))
      return WalkResult::skip();
    return WalkResult(failure(isa<linalg::LinalgOp>(op) || touchesTensors(op)));
  });
  return result.wasInterrupted();
}

LogicalResult Raiser::run() {
  bool isRaised = !hasWork(func);
  if (!isRaised)
    eraseDeadOps(func);

  Block &body = func.front();
  b.setInsertionPointToStart(&body);
  for (BlockArgument argument : body.getArguments())
    if (isTensor(argument.getType()) && failed(becomeMemRef(argument)))
      return failure();
  if (failed(raiseBlock(body)))
    return failure();

  for (Operation *op : llvm::reverse(raised))
    op->erase();
  if (!isRaised)
    eraseDeadOps(func);
  func.setType(b.getFunctionType(body.getArgumentTypes(),
                                 body.getTerminator()->getOperandTypes()));
  return success();
}

namespace {
struct RaiseLinalgPass : tile::impl::RaiseLinalgPassBase<RaiseLinalgPass> {
  void getDependentDialects(DialectRegistry &registry) const override {
    Base::getDependentDialects(registry);
    registry.insert<linalg::LinalgDialect, tensor::TensorDialect>();
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (failed(normalize(module)))
      return signalPassFailure();
    SymbolTable symbols(module);
    Constants constants(symbols);
    for (auto func : module.getOps<func::FuncOp>()) {
      if (func.isExternal())
        continue;
      if (!func.getBody().hasOneBlock() ||
          !isa<func::ReturnOp>(func.front().getTerminator())) {
        refuse(func) << ": its body must be one block";
        signalPassFailure();
      } else if (failed(Raiser(func, constants).run())) {
        signalPassFailure();
      }
    }
  }
};
} // namespace
