//===- LowerHostCode.cpp - Entries that call the runtime ------------------===//
//
//   func.func @f(%a: memref<...>) -> memref<...>
//
//   llvm.func @tilegemm_f(%call: !llvm.ptr)
//
// Arguments and results come from the call, and so does the workspace that
// other allocations are taken from. The same code serves a GPU and the
// simulator.
//
//===----------------------------------------------------------------------===//

#include "Conversion/HostToLLVM/RuntimeCalls.h"
#include "Conversion/PassDetail.h"
#include "Conversion/Symbols.h"
#include "Conversion/UpstreamToLLVM.h"
#include "Dialect/Tile/Transforms/Names.h"
#include "Target/Target.h"

#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Dialect/MemRef/Transforms/Transforms.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/xxhash.h"

namespace tilegemm::tile {
#define GEN_PASS_DEF_LOWERHOSTCODEPASS
#include "tilegemm/Conversion/Passes.h.inc"
} // namespace tilegemm::tile

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

using View = RuntimeCalls::View;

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

static Value bindArgument(RuntimeCalls &b, BlockArgument argument) {
  static_assert(TILEGEMM_DYNAMIC == ShapedType::kDynamic);
  auto type = cast<MemRefType>(argument.getType());
  auto constants = [&](ArrayRef<int64_t> values) {
    return llvm::map_to_vector(values,
                               [&](int64_t n) -> Value { return b.i64(n); });
  };
  View expected{b.getNull(), constants(type.getShape()),
                constants(type.getStridesAndOffset().first)};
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

static Value lower(RuntimeCalls &b, memref::AllocOp alloc) {
  MemRefType type = alloc.getType();
  View view;
  Int bytes = b.i64(getElementBytes(type));
  for (OpFoldResult size : alloc.getMixedSizes()) {
    view.sizes.push_back(
        Int(b, getValueOrCreateConstantIndexOp(b, b.getLoc(), size)).toI64());
    bytes = bytes * view.sizes.back();
  }
  view.strides = getRowMajorStrides(b, view.sizes);
  if (std::optional<unsigned> result = findResult(alloc)) {
    view.data = b.getNull();
    Value record = b.storeView(view, type.getElementType());
    b.call("tilegemmAbiBindResult", {b.i32(*result), record});
    view.data = b.loadView(record, 0).data;
  } else {
    view.data = b.call("tilegemmAbiTakeWorkspace", {bytes}, b.getPointerType());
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

/// Makes the check an assertion, while the arguments can still be named.
static void expand(RequireAlignedOp op) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  Value matrix = op.getMatrix();
  // An empty matrix has no element that could be misaligned.
  Int acceptable(b, IsAlignedOp::create(b, matrix, op.getDim()));
  for (int64_t dim : llvm::seq(op.getType().getRank()))
    acceptable = acceptable | getSize(b, matrix, dim).equals(0);
  cf::AssertOp::create(b, acceptable,
                       describeMatrix(matrix) +
                           " must have contiguous lines whose address, length "
                           "and strides are multiples of 16 bytes");
  op.replaceAllUsesWith(matrix);
  op.erase();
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
  Value boxRecord = b.allocate(box.size() * sizeof(int32_t));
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

static Value describeKernel(RuntimeCalls &b, DispatchOp op,
                            gpu::ObjectAttr object, const Target &target) {
  StringRef image = object.getObject().getValue();
  // A device keeps the launch shape with the loaded kernel, so all of it
  // counts.
  std::string key =
      (op.getKernel() + " " + Twine(op.getSharedBytes()) + image).str();
  llvm::XXH128_hash_t hash =
      llvm::xxh3_128bits(llvm::arrayRefFromStringRef(key));

  Value kernel = b.allocate(sizeof(TileGemmKernel));
  auto set = [&](size_t offset, Value value) {
    b.store(value, kernel, offset);
  };
  set(offsetof(TileGemmKernel, hash[0]),
      b.i64(static_cast<int64_t>(hash.low64)));
  set(offsetof(TileGemmKernel, hash[1]),
      b.i64(static_cast<int64_t>(hash.high64)));
  set(offsetof(TileGemmKernel, name), b.getData(op.getKernel()));
  set(offsetof(TileGemmKernel, target), b.getData(target.name));
  set(offsetof(TileGemmKernel, image), b.getData(image));
  set(offsetof(TileGemmKernel, imageBytes), b.i64(std::ssize(image)));
  set(offsetof(TileGemmKernel, imageKind),
      b.i32(getImageKind(object.getFormat())));
  set(offsetof(TileGemmKernel, threads), b.i32(op.getThreads()));
  set(offsetof(TileGemmKernel, clusterSize), b.i32(op.getClusterSize()));
  set(offsetof(TileGemmKernel, sharedBytes), b.i32(op.getSharedBytes()));
  return kernel;
}

/// `maps` are the tensor maps, which are already in memory.
static void lower(RuntimeCalls &b, DispatchOp op, gpu::ObjectAttr object,
                  const Target &target, const DenseSet<Value> &maps) {
  Value kernel = describeKernel(b, op, object, target);
  Value parameters =
      b.allocate((op.getParameters().size() + 1) * sizeof(void *));
  for (auto [index, value] : llvm::enumerate(op.getParameters())) {
    Value address = value;
    if (!maps.contains(value))
      b.store(value, address = b.allocate(sizeof(int64_t)));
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

using Objects = DenseMap<StringAttr, gpu::ObjectAttr>;

static LogicalResult lowerBody(RuntimeCalls &b, Block &body,
                               const Objects &objects, const Target &target) {
  DenseSet<Value> maps;
  WalkResult result = body.walk([&](Operation *op) -> WalkResult {
    b.setInsertionPoint(op);
    b.setLoc(op->getLoc());
    Value replacement;
    if (auto alloc = dyn_cast<memref::AllocOp>(op)) {
      replacement = lower(b, alloc);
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
      gpu::ObjectAttr object =
          objects.lookup(dispatch.getModuleAttr().getAttr());
      if (!object)
        return op->emitOpError("must first go through -tile-serialize");
      lower(b, dispatch, object, target, maps);
    } else if (isa<func::ReturnOp>(op)) {
      LLVM::ReturnOp::create(b, ValueRange());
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

static LogicalResult createEntry(HostModule &module, func::FuncOp func,
                                 const Objects &objects, const Target &target) {
  ImplicitLocOpBuilder outer(func.getLoc(), func.getContext());
  auto entry = LLVM::LLVMFuncOp::create(
      outer, getEntrySymbol(func.getName()),
      LLVM::LLVMFunctionType::get(outer.getType<LLVM::LLVMVoidType>(),
                                  {outer.getType<LLVM::LLVMPointerType>()}));
  module.getSymbols().insert(entry);
  Block *body = entry.addEntryBlock(outer);

  RuntimeCalls b(module, entry);
  b.setInsertionPointToStart(body);
  b.call("tilegemmAbiBegin",
         {b.i32(TILEGEMM_ABI_VERSION), b.i32(func.getNumArguments()),
          b.i32(func.getNumResults())});
  for (BlockArgument argument : func.getArguments())
    argument.replaceAllUsesWith(bindArgument(b, argument));
  body->getOperations().splice(body->end(), func.front().getOperations());
  return lowerBody(b, *body, objects, target);
}

static LogicalResult lowerHostCode(ModuleOp module, const Target &target) {
  module.walk(expand);

  // Everything old leaves the module first, so that no name can be in the way.
  Objects objects;
  SmallVector<OwningOpRef<func::FuncOp>> functions;
  for (Operation &op : llvm::make_early_inc_range(module.getOps())) {
    if (auto binary = dyn_cast<gpu::BinaryOp>(op)) {
      objects[binary.getSymNameAttr()] =
          cast<gpu::ObjectAttr>(binary.getObjects()[0]);
      binary.erase();
    } else if (auto func = dyn_cast<func::FuncOp>(op)) {
      func->remove();
      functions.emplace_back(func);
    }
  }
  HostModule host(module);
  for (OwningOpRef<func::FuncOp> &func : functions)
    if (!func->isExternal() &&
        failed(createEntry(host, *func, objects, target)))
      return failure();

  MLIRContext *context = module.getContext();
  RewritePatternSet views(context);
  memref::populateExpandStridedMetadataPatterns(views);
  if (failed(applyPatternsGreedily(module, std::move(views))))
    return failure();
  LLVMTypeConverter converter(context);
  RewritePatternSet patterns(context);
  populateAffineToStdConversionPatterns(patterns);
  return convertToLLVM(module, converter, std::move(patterns));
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
