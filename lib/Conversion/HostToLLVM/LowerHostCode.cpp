//===- LowerHostCode.cpp - Entries that call the runtime ------------------===//
//
//   func.func @f(%a: memref<...>) -> memref<...>
//
//   llvm.func @tilegemm_f(%call: !llvm.ptr)
//
// Arguments, results and constants come from the call, and so does the
// workspace that other allocations borrow from. The same code serves a GPU and
// the simulator.
//
//===----------------------------------------------------------------------===//

#include "Conversion/HostToLLVM/Constants.h"
#include "Conversion/HostToLLVM/Guards.h"
#include "Conversion/HostToLLVM/Lifetimes.h"
#include "Conversion/HostToLLVM/RuntimeCalls.h"
#include "Conversion/HostToLLVM/SharedLaunch.h"
#include "Conversion/PassDetail.h"
#include "Conversion/Symbols.h"
#include "Conversion/UpstreamToLLVM.h"
#include "Target/Target.h"

#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/MathToLibm/MathToLibm.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Dialect/MemRef/Transforms/Transforms.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "llvm/Support/xxhash.h"

namespace tilegemm::tile {
#define GEN_PASS_DEF_LOWERHOSTCODEPASS
#include "tilegemm/Conversion/Passes.h.inc"
} // namespace tilegemm::tile

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

using View = RuntimeCalls::View;

namespace {
/// Bytes in the host's module, and the hash by which a device knows them.
struct Blob {
  LLVM::GlobalOp global;
  int64_t bytes = 0;
  llvm::XXH128_hash_t hash = {};
};

struct Image : Blob {
  TileGemmImageKind kind = TILEGEMM_IMAGE_PTX;
};

struct Constant : Blob {
  int64_t repeatedBytes = 0;
};

/// What the old module's symbols have become.
struct Definitions {
  explicit Definitions(const Target &target) : target(target) {}

  const Target &target;
  DenseMap<StringAttr, Image> images;
  DenseMap<StringAttr, Constant> constants;
  DenseMap<StringAttr, StringAttr> sharedLaunches;
};
} // namespace

static Blob describe(LLVM::GlobalOp global, StringRef bytes) {
  return {global, std::ssize(bytes),
          llvm::xxh3_128bits(llvm::arrayRefFromStringRef(bytes))};
}

static void storeHash(RuntimeCalls &b, const Blob &blob, Value record,
                      size_t offset) {
  b.store(b.i64(static_cast<int64_t>(blob.hash.low64)), record, offset);
  b.store(b.i64(static_cast<int64_t>(blob.hash.high64)), record,
          offset + sizeof(uint64_t));
}

//===----------------------------------------------------------------------===//
// Tensors
//===----------------------------------------------------------------------===//

static SmallVector<Value> getRowMajorStrides(RuntimeCalls &b,
                                             ArrayRef<Value> sizes) {
  SmallVector<Value> strides(sizes.size());
  Int stride = b.i64(1);
  for (size_t dim : llvm::reverse(llvm::seq(sizes.size()))) {
    strides[dim] = stride;
    stride = stride * sizes[dim];
  }
  return strides;
}

static SmallVector<Value> getConstants(RuntimeCalls &b,
                                       ArrayRef<int64_t> values) {
  return llvm::map_to_vector(values,
                             [&](int64_t n) -> Value { return b.i64(n); });
}

static Value readScalar(RuntimeCalls &b, BlockArgument argument) {
  Type type = argument.getType(), i64 = b.getI64Type();
  Value index = b.i32(argument.getArgNumber());
  if (type.isInteger(1))
    return Int(b, b.call("tilegemmAbiReadFlag", {index}, i64)).to(type);
  Value code = b.i32(getRuntimeType(type.isIndex() ? i64 : type));
  Int bits(b, b.call("tilegemmAbiReadScalar", {index, code}, i64));
  if (!type.isFloat())
    return bits.to(type);
  return arith::BitcastOp::create(
      b, type, bits.to(b.getIntegerType(type.getIntOrFloatBitWidth())));
}

static Value bindTensor(RuntimeCalls &b, BlockArgument argument) {
  static_assert(TILEGEMM_DYNAMIC == ShapedType::kDynamic);
  auto type = cast<MemRefType>(argument.getType());
  View expected{b.getNull(), getConstants(b, type.getShape()),
                getConstants(b, type.getStridesAndOffset().first)};
  auto bind = [&] {
    Value record = b.storeView(expected, type.getElementType());
    b.call("tilegemmAbiBindArgument", {b.i32(argument.getArgNumber()), record});
    return b.loadView(record, type.getRank());
  };
  View actual = bind();
  // Without a layout, the strides follow from sizes that are known only now.
  if (type.getLayout().isIdentity() && !type.hasStaticShape()) {
    expected.strides = getRowMajorStrides(b, actual.sizes);
    actual = bind();
    actual.strides = expected.strides;
  }
  return b.getMemRef(actual, type);
}

static Value bindConstant(RuntimeCalls &b, memref::GetGlobalOp op,
                          const Constant &constant) {
  Value record = b.getScratch(sizeof(TileGemmConstant));
  auto set = [&](size_t offset, Value value) {
    b.store(value, record, offset);
  };
  storeHash(b, constant, record, offsetof(TileGemmConstant, hash));
  set(offsetof(TileGemmConstant, name), b.getData(op.getName()));
  set(offsetof(TileGemmConstant, data),
      LLVM::AddressOfOp::create(b, constant.global));
  set(offsetof(TileGemmConstant, dataBytes), b.i64(constant.bytes));
  set(offsetof(TileGemmConstant, bytes), b.i64(constant.repeatedBytes));
  View view{b.call("tilegemmAbiGetConstant", {record}, b.getPointerType()),
            getConstants(b, op.getType().getShape()),
            {}};
  view.strides = getRowMajorStrides(b, view.sizes);
  return b.getMemRef(view, op.getType());
}

/// The number of the result that `alloc` is, if it is one.
static std::optional<unsigned> findResult(Operation *alloc) {
  for (OpOperand &use : alloc->getUses()) {
    if (isa<func::ReturnOp>(use.getOwner()))
      return use.getOperandNumber();
    if (isa<memref::CastOp>(use.getOwner()))
      if (std::optional<unsigned> result = findResult(use.getOwner()))
        return result;
  }
  return std::nullopt;
}

/// Picks `first` and `second` in turn, each time that the code here runs.
static Value alternate(RuntimeCalls &b, Value first, Value second) {
  Value turn = b.allocate(sizeof(int64_t));
  {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointAfterValue(turn);
    b.store(b.i64(0), turn);
  }
  Int current(b, b.load(b.getI64Type(), turn, 0));
  b.store(current ^ 1, turn);
  return LLVM::SelectOp::create(b, current.equals(0), first, second);
}

static Value takeWorkspace(RuntimeCalls &b, Value bytes, Lifetime lifetime) {
  if (!lifetime.end)
    return b.call("tilegemmAbiTakeWorkspace", {bytes}, b.getPointerType());
  SmallVector<Value, 2> loans = {b.allocate(sizeof(TileGemmLoan))};
  Value current = loans[0];
  if (lifetime.overlapsNext) {
    loans.push_back(b.allocate(sizeof(TileGemmLoan)));
    current = alternate(b, loans[0], loans[1]);
  }
  Value data = b.call("tilegemmAbiBorrowWorkspace", {current, bytes},
                      b.getPointerType());
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointAfter(lifetime.end);
  for (Value loan : loans)
    b.call("tilegemmAbiReturnWorkspace", {loan});
  return data;
}

static Value lower(RuntimeCalls &b, memref::AllocOp alloc, Lifetime lifetime) {
  MemRefType type = alloc.getType();
  View view;
  view.data = b.getNull();
  for (OpFoldResult size : alloc.getMixedSizes())
    view.sizes.push_back(
        Int(b, getValueOrCreateConstantIndexOp(b, b.getLoc(), size)).toI64());
  view.strides = getRowMajorStrides(b, view.sizes);
  Value record = b.storeView(view, type.getElementType());
  if (std::optional<unsigned> result = findResult(alloc)) {
    b.call("tilegemmAbiBindResult", {b.i32(*result), record});
    view.data = b.loadView(record, 0).data;
  } else {
    Value bytes = b.call("tilegemmAbiCountBytes", {record}, b.getI64Type());
    view.data = takeWorkspace(b, bytes, lifetime);
  }
  return b.getMemRef(view, type);
}

//===----------------------------------------------------------------------===//
// Checks
//===----------------------------------------------------------------------===//

static Value isAligned(RuntimeCalls &b, Value matrix, unsigned dim) {
  View view = b.getView(matrix);
  int64_t unit = getMemRefDim(matrix, static_cast<int>(dim));
  int64_t chunk = getChunkElements(matrix.getType());
  Int address(b, LLVM::PtrToIntOp::create(b, b.getI64Type(), view.data));
  Int aligned = (address % kChunkBytes).equals(0) &
                Int(b, view.strides[unit]).equals(1) &
                (Int(b, view.sizes[unit]) % chunk).equals(0);
  // A tensor map takes strides from 0 to 2^40 bytes.
  int64_t limit = (int64_t{1} << 40) / getElementBytes(matrix.getType());
  for (int64_t other : llvm::seq(std::ssize(view.sizes))) {
    Int stride(b, view.strides[other]);
    if (other != unit)
      aligned = aligned & ((Int(b, view.sizes[other]) < 2) |
                           ((stride % chunk).equals(0) & (stride < limit)));
  }
  return aligned;
}

static void lower(RuntimeCalls &b, RequireDisjointOp op) {
  auto store = [&](Value matrix) {
    return matrix ? b.storeView(b.getView(matrix), getElementTypeOrSelf(matrix))
                  : b.getNull();
  };
  b.call("tilegemmAbiRequireDisjoint",
         {store(op.getWritten()), store(op.getOther()), b.i32(op.getOrSame())});
}

//===----------------------------------------------------------------------===//
// Launches
//===----------------------------------------------------------------------===//

static Value lower(RuntimeCalls &b, TensorMapOp op) {
  View view = b.getView(op.getMatrix());
  SmallVector<int64_t> box(view.sizes.size() - 2, 1);
  llvm::append_range(box, op.getBox());
  // The runtime wants the contiguous dimension last.
  if (op.getDim() == 0) {
    std::swap(view.sizes.end()[-2], view.sizes.back());
    std::swap(view.strides.end()[-2], view.strides.back());
    std::swap(box.end()[-2], box.back());
  }
  Value boxRecord = b.getScratch(box.size() * sizeof(int32_t));
  for (auto [dim, size] : llvm::enumerate(box))
    b.store(b.i32(size), boxRecord, dim * sizeof(int32_t));
  Value map =
      b.allocate(TILEGEMM_TENSOR_MAP_BYTES, TILEGEMM_TENSOR_MAP_ALIGNMENT);
  b.call("tilegemmAbiEncodeTensorMap",
         {map, b.storeView(view, getElementTypeOrSelf(op.getMatrix())),
          boxRecord, b.i32(static_cast<int64_t>(op.getSwizzleBytes())),
          b.i32(op.getTf32())});
  return map;
}

static TileGemmImageKind getImageKind(gpu::CompilationTarget format) {
  if (format == gpu::CompilationTarget::Offload)
    return TILEGEMM_IMAGE_NVVM;
  return format == gpu::CompilationTarget::Assembly ? TILEGEMM_IMAGE_PTX
                                                    : TILEGEMM_IMAGE_CUBIN;
}

static Value describeKernel(RuntimeCalls &b, DispatchOp op, const Image &image,
                            const Target &target) {
  Value kernel = b.getScratch(sizeof(TileGemmKernel));
  auto set = [&](size_t offset, Value value) {
    b.store(value, kernel, offset);
  };
  storeHash(b, image, kernel, offsetof(TileGemmKernel, hash));
  set(offsetof(TileGemmKernel, name), b.getData(op.getKernel()));
  set(offsetof(TileGemmKernel, target), b.getData(target.name));
  set(offsetof(TileGemmKernel, image),
      LLVM::AddressOfOp::create(b, image.global));
  set(offsetof(TileGemmKernel, imageBytes), b.i64(image.bytes));
  set(offsetof(TileGemmKernel, imageKind), b.i32(image.kind));
  set(offsetof(TileGemmKernel, threads), b.i32(op.getThreads()));
  set(offsetof(TileGemmKernel, clusterSize), b.i32(op.getClusterSize()));
  set(offsetof(TileGemmKernel, sharedBytes), b.i32(op.getSharedBytes()));
  set(offsetof(TileGemmKernel, dependent), b.i32(op.getDependent()));
  return kernel;
}

/// `maps` are the tensor maps, which are already in memory.
static void lower(RuntimeCalls &b, DispatchOp op, const Image &image,
                  const Target &target, const DenseSet<Value> &maps) {
  Value kernel = describeKernel(b, op, image, target);
  Value parameters =
      b.getScratch((op.getParameters().size() + 1) * sizeof(void *));
  for (auto [index, value] : llvm::enumerate(op.getParameters())) {
    Value address = value;
    if (!maps.contains(value))
      b.store(value,
              address = b.getScratch(llvm::alignTo(
                  DataLayout().getTypeSize(value.getType()), sizeof(int64_t))));
    b.store(address, parameters, index * sizeof(void *));
  }
  Int clusters = Int(b, op.getClusters()).toI64();
  if (op.getPersistent())
    clusters = clusters.min(
        b.call("tilegemmAbiResidentClusters", {kernel}, b.getI64Type()));
  b.call("tilegemmAbiLaunch", {kernel, clusters, parameters});
}

//===----------------------------------------------------------------------===//
// Functions
//===----------------------------------------------------------------------===//

/// Binds each constant once, at the start, so that one call uploads them all
/// whichever way its branches go.
static void bindConstants(RuntimeCalls &b, func::FuncOp func,
                          const Definitions &definitions) {
  DenseMap<StringAttr, Value> bound;
  func.walk([&](memref::GetGlobalOp op) {
    StringAttr name = op.getNameAttr().getAttr();
    Value &constant = bound[name];
    if (!constant)
      constant = bindConstant(b, op, definitions.constants.at(name));
    b.releaseScratch();
    op.replaceAllUsesWith(constant);
    op.erase();
  });
}

static LogicalResult lowerBody(RuntimeCalls &b, Block &body,
                               const Definitions &definitions) {
  DenseMap<Operation *, Lifetime> lifetimes;
  body.walk(
      [&](memref::AllocOp alloc) { lifetimes[alloc] = findLifetime(alloc); });
  DenseSet<Value> maps;
  WalkResult result = body.walk([&](Operation *op) -> WalkResult {
    b.setInsertionPoint(op);
    b.setLoc(op->getLoc());
    b.releaseScratch();
    Value replacement;
    if (auto alloc = dyn_cast<memref::AllocOp>(op)) {
      replacement = lower(b, alloc, lifetimes.at(alloc));
    } else if (auto test = dyn_cast<IsAlignedOp>(op)) {
      replacement = isAligned(b, test.getMatrix(), test.getDim());
    } else if (auto map = dyn_cast<TensorMapOp>(op)) {
      maps.insert(replacement = lower(b, map));
    } else if (auto assertion = dyn_cast<cf::AssertOp>(op)) {
      b.call("tilegemmAbiRequire", {Int(b, assertion.getArg()).toI32(),
                                    b.getData(assertion.getMsg())});
    } else if (auto equal = dyn_cast<RequireEqualOp>(op)) {
      b.call("tilegemmAbiRequireEqual",
             {Int(b, equal.getLhs()).toI64(), Int(b, equal.getRhs()).toI64(),
              b.getData(equal.getMessage())});
    } else if (auto disjoint = dyn_cast<RequireDisjointOp>(op)) {
      lower(b, disjoint);
    } else if (auto dispatch = dyn_cast<DispatchOp>(op)) {
      auto image = definitions.images.find(dispatch.getModuleAttr().getAttr());
      if (image == definitions.images.end())
        return op->emitOpError("must first go through -tile-serialize");
      lower(b, dispatch, image->second, definitions.target, maps);
    } else if (auto call = dyn_cast<func::CallOp>(op)) {
      StringAttr callee =
          definitions.sharedLaunches.lookup(call.getCalleeAttr().getAttr());
      if (!callee)
        return op->emitOpError("must first go through -tile-verify-host-code");
      func::CallOp::create(b, callee, TypeRange(), call.getOperands())
          ->insertOperands(0, b.getCall());
    } else if (isa<func::ReturnOp>(op)) {
      func::ReturnOp::create(b);
    } else if (!isa<memref::DeallocOp>(op)) {
      return success();
    }
    if (replacement)
      op->getResult(0).replaceAllUsesWith(replacement);
    op->erase();
    return success();
  });
  return failure(result.wasInterrupted());
}

/// An empty function of the `TileGemmCall` and then `parameters`.
static func::FuncOp createFunction(HostModule &module, Location loc,
                                   StringRef name, TypeRange parameters) {
  ImplicitLocOpBuilder b(loc, loc.getContext());
  SmallVector<Type> types = {b.getType<LLVM::LLVMPointerType>()};
  llvm::append_range(types, parameters);
  auto function = func::FuncOp::create(b, name, b.getFunctionType(types, {}));
  function.addEntryBlock();
  module.getSymbols().insert(function);
  return function;
}

static LogicalResult lowerFunction(HostModule &module, func::FuncOp func,
                                   Definitions &definitions) {
  bool isEntry = !isSharedLaunch(func);
  std::string name =
      isEntry ? getEntrySymbol(func.getName())
              : "launch." + std::to_string(definitions.sharedLaunches.size());
  func::FuncOp lowered =
      createFunction(module, func.getLoc(), name,
                     isEntry ? TypeRange() : func.getArgumentTypes());
  Block &body = lowered.front();
  RuntimeCalls b(module, body);
  if (isEntry) {
    b.call("tilegemmAbiBegin",
           {b.i32(TILEGEMM_ABI_VERSION), b.i32(func.getNumArguments()),
            b.i32(func.getNumResults())});
    for (BlockArgument argument : func.getArguments()) {
      argument.replaceAllUsesWith(isa<MemRefType>(argument.getType())
                                      ? bindTensor(b, argument)
                                      : readScalar(b, argument));
      b.releaseScratch();
    }
  } else {
    lowered.setPrivate();
    lowered->setAttr("llvm.linkage",
                     b.getAttr<LLVM::LinkageAttr>(LLVM::Linkage::Internal));
    definitions.sharedLaunches[func.getNameAttr()] = lowered.getNameAttr();
    for (BlockArgument argument : func.getArguments())
      argument.replaceAllUsesWith(
          body.getArgument(argument.getArgNumber() + 1));
  }
  bindConstants(b, func, definitions);
  body.getOperations().splice(body.end(), func.front().getOperations());
  return lowerBody(b, body, definitions);
}

//===----------------------------------------------------------------------===//
// The module
//===----------------------------------------------------------------------===//

/// Moves the kernels, and the constants that are used, from `old` to `host`.
static LogicalResult defineData(HostModule &host, ModuleOp old,
                                Definitions &definitions) {
  for (auto binary : old.getOps<gpu::BinaryOp>()) {
    auto object = cast<gpu::ObjectAttr>(binary.getObjects()[0]);
    StringRef bytes = object.getObject().getValue();
    definitions.images[binary.getSymNameAttr()] = {
        describe(host.getData(bytes), bytes), getImageKind(object.getFormat())};
  }
  DenseSet<StringAttr> used;
  old.walk(
      [&](memref::GetGlobalOp op) { used.insert(op.getNameAttr().getAttr()); });
  for (auto global : old.getOps<memref::GlobalOp>()) {
    if (!used.contains(global.getSymNameAttr()))
      continue;
    FailureOr<ConstantData> value = readConstant(global);
    if (failed(value))
      return failure();
    auto resource =
        dyn_cast<DenseResourceElementsAttr>(global.getInitialValueAttr());
    LLVM::GlobalOp data = resource && value->bytes > 0
                              ? host.getData(resource)
                              : host.getData(value->data);
    definitions.constants[global.getSymNameAttr()] = {
        describe(data, value->data), value->bytes};
  }
  return success();
}

static LogicalResult callRuntime(ModuleOp module, const Target &target) {
  // Everything old leaves the module first, so that no name can be in the way.
  OwningOpRef<ModuleOp> old = ModuleOp::create(module.getLoc());
  old->getBody()->getOperations().splice(old->getBody()->end(),
                                         module.getBody()->getOperations());
  HostModule host(module);
  Definitions definitions(target);
  if (failed(defineData(host, *old, definitions)))
    return failure();
  // Callees come first.
  for (bool shared : {true, false})
    for (auto func : old->getOps<func::FuncOp>())
      if (!func.isExternal() && isSharedLaunch(func) == shared &&
          failed(lowerFunction(host, func, definitions)))
        return failure();
  return success();
}

/// Lowering a branch or a loop moves all that follows it to a new block. From
/// the front, that would be quadratic in the length of a function.
static LogicalResult lowerControlFlow(ModuleOp module) {
  SmallVector<Operation *> fromBack;
  for (auto func : module.getOps<func::FuncOp>())
    for (Operation &op : llvm::reverse(func.front()))
      if (isa<scf::ForOp, scf::IfOp>(op))
        fromBack.push_back(&op);
  RewritePatternSet patterns(module.getContext());
  populateSCFToControlFlowConversionPatterns(patterns);
  ConversionTarget target(*module.getContext());
  target.addIllegalOp<scf::ForOp, scf::IfOp>();
  target.markUnknownOpDynamicallyLegal([](Operation *) { return true; });
  ConversionConfig config;
  config.allowPatternRollback = false;
  return applyPartialConversion(fromBack, target, std::move(patterns), config);
}

static LogicalResult lowerHostCode(ModuleOp module, const Target &target) {
  assertAlignment(module);
  guardArithmetic(module);
  if (failed(callRuntime(module, target)))
    return failure();

  MLIRContext *context = module.getContext();
  RewritePatternSet views(context);
  memref::populateExpandStridedMetadataPatterns(views);
  GreedyRewriteConfig config;
  config.setUseTopDownTraversal().setRegionSimplificationLevel(
      GreedySimplifyRegionLevel::Disabled);
  if (failed(applyPatternsGreedily(module, std::move(views), config)) ||
      failed(lowerControlFlow(module)))
    return failure();

  LLVMTypeConverter converter(context);
  RewritePatternSet patterns(context);
  populateAffineToStdConversionPatterns(patterns);
  populateFuncToLLVMConversionPatterns(converter, patterns);
  // The C library comes first: LLVM lacks erf, and expands expm1 inexactly.
  populateMathToLLVMConversionPatterns(converter, patterns,
                                       /*approximateLog1p=*/false);
  populateMathToLibmConversionPatterns(patterns, /*benefit=*/2);
  if (failed(convertToLLVM(module, converter, std::move(patterns))))
    return failure();
  // Half of the code packs and unpacks descriptors, which folds away.
  return applyPatternsGreedily(module, FrozenRewritePatternSet(), config);
}

namespace {
struct LowerHostCodePass
    : tile::impl::LowerHostCodePassBase<LowerHostCodePass> {
  void runOnOperation() override {
    const Target *target = getTarget(getOperation());
    if (!target || failed(lowerHostCode(getOperation(), *target)))
      signalPassFailure();
  }
};
} // namespace
