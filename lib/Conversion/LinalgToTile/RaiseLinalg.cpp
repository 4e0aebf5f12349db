//===- RaiseLinalg.cpp - From linalg to tile.gemm -------------------------===//
//
// A tensor becomes a memref, or the scalar that fills it. Transposes become
// strides. Each product gets a new `memref.alloc`; one that is returned is the
// caller's memory, and any other is part of the workspace.
//
//   %zeros = linalg.fill ins(%zero) outs(%empty)
//   %d = linalg.matmul indexing_maps = [mk, nk, mn] ins(%a, %b) outs(%zeros)
//
//   %d = memref.alloc()
//   tile.gemm %a, (memref.transpose %b) outputs(%d) { yield the sum }
//
//===----------------------------------------------------------------------===//

#include "Conversion/LinalgToTile/BuildGemm.h"
#include "Conversion/PassDetail.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Interfaces/CastInterfaces.h"
#include "tilegemm/Runtime/ABI.h"
#include "llvm/ADT/TypeSwitch.h"

namespace tilegemm::tile {
#define GEN_PASS_DEF_RAISELINALGPASS
#include "tilegemm/Conversion/Passes.h.inc"
} // namespace tilegemm::tile

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

static bool isTensor(Type type) { return isa<TensorType>(type); }

static MemRefType toMemRef(Type tensor) {
  auto type = cast<RankedTensorType>(tensor);
  return MemRefType::get(type.getShape(), type.getElementType());
}

static InFlightDiagnostic refuse(Operation *op) {
  return emitError(op->getLoc(), "cannot compile '") << op->getName() << "'";
}

/// The op that maps each element of `product` alone, if that is its only use.
static linalg::GenericOp findElementwiseUser(Value product) {
  if (!product.hasOneUse())
    return nullptr;
  auto op = dyn_cast<linalg::GenericOp>(*product.user_begin());
  if (!op || op->getNumOperands() != 2 || op.getNumDpsInits() != 1 ||
      op->getOperand(0) != product || !op.hasPureTensorSemantics() ||
      op->getBlock() != product.getParentBlock() ||
      op.getShape(op.getDpsInitOperand(0)) !=
          op.getShape(&*product.use_begin()) ||
      !op.isAllParallelLoops() || !op.getBlock()->getArgument(1).use_empty() ||
      !llvm::all_of(op.getIndexingMapsArray(),
                    [](AffineMap map) { return map.isIdentity(); }))
    return nullptr;
  bool isArith =
      llvm::all_of(op.getBlock()->without_terminator(), [](Operation &x) {
        return isa_and_present<arith::ArithDialect>(x.getDialect());
      });
  return isArith ? op : nullptr;
}

namespace {
/// What stands for a tensor.
struct Contents {
  /// A memref, a scalar, or null if the tensor is uninitialised.
  Value value;
  SmallVector<OpFoldResult> sizes;

  bool isInMemory() const { return value && isa<MemRefType>(value.getType()); }
};

class Raiser {
public:
  explicit Raiser(func::FuncOp func) : func(func), b(func.getLoc(), func) {}

  LogicalResult run();

private:
  LogicalResult raise(Operation *op);
  LogicalResult raiseOnTensors(linalg::LinalgOp op);
  LogicalResult raiseOnMemRefs(linalg::LinalgOp op);
  LogicalResult raiseReturn(func::ReturnOp op);
  void requireFreshResults(func::ReturnOp op);
  void bind(Value tensor, Value memref) {
    tensors[tensor] = {memref, memref::getMixedSizes(b, b.getLoc(), memref)};
  }

  func::FuncOp func;
  ImplicitLocOpBuilder b;
  DenseMap<Value, Contents> tensors;
  /// The ops that have been accounted for, in order.
  SetVector<Operation *> raised;
  SmallVector<Value> tensorArguments;
  SmallVector<memref::AllocOp> products;
};
} // namespace

LogicalResult Raiser::raiseOnTensors(linalg::LinalgOp op) {
  FailureOr<Contraction> contraction = matchContraction(op);
  if (failed(contraction))
    return failure();
  Contents lhs = tensors[contraction->a.value];
  Contents rhs = tensors[contraction->b.value];
  Contents initial = tensors[contraction->result.value];
  if (!lhs.isInMemory() || !rhs.isInMemory())
    return refuse(op) << ": an operand is a constant, or is uninitialised";

  GemmBuffers buffers{lhs.value, rhs.value, nullptr, initial.value};
  Value result = op->getResult(0);
  if (linalg::GenericOp user = findElementwiseUser(result)) {
    buffers.epilogue = user.getBlock();
    result = user->getResult(0);
    raised.insert(user);
    // The body may use scalars that are defined after the product.
    b.setInsertionPoint(user);
  }
  MemRefType type = toMemRef(result.getType());
  SmallVector<Value> dynamicSizes;
  for (auto [dim, size] : llvm::enumerate(initial.sizes))
    if (type.isDynamicDim(dim))
      dynamicSizes.push_back(
          getValueOrCreateConstantIndexOp(b, b.getLoc(), size));
  auto alloc = memref::AllocOp::create(b, type, dynamicSizes);
  alloc.setAlignment(TILEGEMM_WORKSPACE_ALIGNMENT);
  products.push_back(alloc);
  tensors[result] = {buffers.result = alloc, initial.sizes};
  return buildGemm(b, *contraction, buffers);
}

/// The fill of `memref` that only scalar and view ops separate from `op`.
static linalg::FillOp findFill(Operation *op, Value memref) {
  do
    op = op->getPrevNode();
  while (op && isMemoryEffectFree(op));
  auto fill = dyn_cast_if_present<linalg::FillOp>(op);
  return fill && fill.output() == memref ? fill : nullptr;
}

LogicalResult Raiser::raiseOnMemRefs(linalg::LinalgOp op) {
  FailureOr<Contraction> contraction = matchContraction(op);
  if (failed(contraction))
    return failure();
  Value result = contraction->result.value;
  GemmBuffers buffers{contraction->a.value, contraction->b.value, result,
                      result};
  if (linalg::FillOp fill = findFill(op, result)) {
    buffers.initial = fill.value();
    raised.insert(fill);
  }
  return buildGemm(b, *contraction, buffers);
}

/// With several products, no single kernel sees every tensor that a result
/// could overwrite.
void Raiser::requireFreshResults(func::ReturnOp op) {
  SmallVector<Value> others = tensorArguments;
  for (Value result : op.getOperands()) {
    if (products.size() < 2 || !isMatrixType(result.getType()))
      continue;
    for (Value other : others)
      if (isMatrixType(other.getType()))
        RequireDisjointOp::create(b, result, other, false);
    others.push_back(result);
  }
}

LogicalResult Raiser::raiseReturn(func::ReturnOp op) {
  for (OpOperand &result : op->getOpOperands()) {
    Type type = result.get().getType();
    if (!isTensor(type))
      continue;
    Value memref = tensors[result.get()].value;
    auto alloc = memref ? memref.getDefiningOp<memref::AllocOp>() : nullptr;
    if (!alloc || !alloc.getAlignment())
      return refuse(op) << ": result " << result.getOperandNumber()
                        << " is not a product of its own";
    alloc.removeAlignmentAttr();
    result.set(b.createOrFold<memref::CastOp>(toMemRef(type), memref));
  }
  requireFreshResults(op);
  return success();
}

LogicalResult Raiser::raise(Operation *op) {
  auto define = [&](Contents contents) {
    tensors[op->getResult(0)] = std::move(contents);
    return success();
  };
  return TypeSwitch<Operation *, LogicalResult>(op)
      .Case([&](tensor::EmptyOp empty) {
        return define({nullptr, empty.getMixedSizes()});
      })
      .Case([&](arith::ConstantOp constant) -> LogicalResult {
        auto splat = dyn_cast<SplatElementsAttr>(constant.getValue());
        if (!splat || !isElementType(splat.getElementType()))
          return refuse(op)
                 << ": only a tensor of equal numbers can be constant";
        return define(
            {arith::ConstantOp::create(
                 b, cast<TypedAttr>(splat.getSplatValue<Attribute>())),
             getAsIndexOpFoldResult(b.getContext(),
                                    splat.getType().getShape())});
      })
      .Case([&](linalg::FillOp fill) {
        return define({fill.value(), tensors[fill.output()].sizes});
      })
      .Case([&](tensor::DimOp dim) -> LogicalResult {
        SmallVector<OpFoldResult> sizes = tensors[dim.getSource()].sizes;
        int64_t index = dim.getConstantIndex().value_or(-1);
        if (index < 0 || index >= std::ssize(sizes))
          return refuse(op) << ": the dimension must be a constant in range";
        dim.replaceAllUsesWith(
            getValueOrCreateConstantIndexOp(b, b.getLoc(), sizes[index]));
        return success();
      })
      .Case([&](linalg::TransposeOp transpose) -> LogicalResult {
        Contents source = tensors[transpose.getInput()];
        if (!transpose.hasPureTensorSemantics() || !source.isInMemory())
          return refuse(op) << ": it does not transpose a tensor in memory";
        bind(op->getResult(0),
             permute(b, source.value,
                     llvm::to_vector_of<unsigned>(transpose.getPermutation())));
        return success();
      })
      .Case([&](linalg::LinalgOp product) {
        return product.hasPureBufferSemantics() ? raiseOnMemRefs(product)
                                                : raiseOnTensors(product);
      })
      .Default([](Operation *other) { return refuse(other); });
}

/// A tensor of the host ceases to exist, so it cannot serve as a tile.
static LogicalResult verifyNoCapturedTensors(func::FuncOp func) {
  WalkResult result = func.walk([](Operation *op) -> WalkResult {
    auto isCaptured = [](Value value) {
      return isTensor(value.getType()) &&
             !value.getParentRegion()->getParentOfType<LaunchOp>();
    };
    if (isInLaunch(op) && llvm::any_of(op->getOperands(), isCaptured))
      return refuse(op) << ": it uses a tensor from outside its launch";
    return success();
  });
  return failure(result.wasInterrupted());
}

LogicalResult Raiser::run() {
  if (failed(verifyNoCapturedTensors(func)))
    return failure();
  Block &body = func.front();
  auto isPlain = [](Type type) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    return !isTensor(type) || (tensor && !tensor.getEncoding() &&
                               isElementType(tensor.getElementType()));
  };
  // Ops on tiles, and ops on neither tensors nor linalg, are not this pass's.
  SmallVector<Operation *> ops;
  func.getBody().walk<WalkOrder::PreOrder>([&](Operation *op) {
    auto fill = dyn_cast<linalg::FillOp>(op);
    if (fill && fill.hasPureBufferSemantics())
      return WalkResult::skip();
    if (isa<linalg::LinalgOp, func::ReturnOp>(op) ||
        llvm::any_of(op->getOperandTypes(), isTensor) ||
        llvm::any_of(op->getResultTypes(), isTensor))
      ops.push_back(op);
    return isa<LaunchOp, linalg::LinalgOp>(op) ? WalkResult::skip()
                                               : WalkResult::advance();
  });

  b.setInsertionPointToStart(&body);
  for (BlockArgument argument : body.getArguments()) {
    if (!isPlain(argument.getType()))
      return emitError(argument.getLoc(), "unsupported type ")
             << argument.getType() << "; a tensor is ranked, and holds f16, "
             << "bf16, f32, f64, f8E4M3FN, f8E5M2, i8, i16, i32 or i64";
    if (!isTensor(argument.getType()))
      continue;
    // A stand-in, so that the ops still see the tensor type until they go.
    Value memref = UnrealizedConversionCastOp::create(
                       b, toMemRef(argument.getType()), argument)
                       .getResult(0);
    tensorArguments.push_back(memref);
    bind(argument, memref);
  }

  for (Operation *op : ops) {
    b.setInsertionPoint(op);
    b.setLoc(op->getLoc());
    if (!llvm::all_of(op->getResultTypes(), isPlain))
      return refuse(op) << ": unsupported type " << op->getResultTypes();
    if (auto exit = dyn_cast<func::ReturnOp>(op)) {
      if (failed(raiseReturn(exit)))
        return failure();
      continue;
    }
    bool isFused = raised.remove(op);
    if (!isFused && failed(raise(op)))
      return failure();
    raised.insert(op);
  }

  for (Operation *op : llvm::reverse(raised))
    op->erase();
  for (Value memref : tensorArguments) {
    Operation *standIn = memref.getDefiningOp();
    standIn->getOperand(0).setType(memref.getType());
    memref.replaceAllUsesWith(standIn->getOperand(0));
    standIn->erase();
  }
  func.setType(b.getFunctionType(body.getArgumentTypes(),
                                 body.getTerminator()->getOperandTypes()));
  return success();
}

namespace {
struct RaiseLinalgPass : tile::impl::RaiseLinalgPassBase<RaiseLinalgPass> {
  void runOnOperation() override {
    for (auto func : getOperation().getOps<func::FuncOp>()) {
      if (func.isExternal())
        continue;
      if (!func.getBody().hasOneBlock() ||
          !isa<func::ReturnOp>(func.front().getTerminator())) {
        refuse(func) << ": its body must be one block";
        signalPassFailure();
      } else if (failed(Raiser(func).run())) {
        signalPassFailure();
      }
    }
  }
};
} // namespace
