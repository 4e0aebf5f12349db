//===- OutlineKernels.cpp - From launches to kernels ----------------------===//
//
//   tile.launch clusters(%n) threads(128) { ... uses %pointer ... }
//
//   gpu.module @kernels { llvm.func @f_kernel0(%pointer: !llvm.ptr<1>) {...} }
//   tile.dispatch "f_kernel0" in @kernels clusters(%n) ... (%pointer)
//
// Equal kernels become one.
//
//===----------------------------------------------------------------------===//

#include "Conversion/HostToLLVM/SharedLaunch.h"
#include "Conversion/PassDetail.h"
#include "Conversion/Symbols.h"
#include "Target/Target.h"

#include "mlir/IR/OperationSupport.h"
#include "mlir/Transforms/RegionUtils.h"
#include "tilegemm/Runtime/ABI.h"

namespace tilegemm::tile {
#define GEN_PASS_DEF_OUTLINEKERNELSPASS
#include "tilegemm/Conversion/Passes.h.inc"
} // namespace tilegemm::tile

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

namespace {
class Outliner {
public:
  Outliner(ModuleOp module, const Target &target)
      : module(module), target(target) {}

  LogicalResult outline(LaunchOp launch);

private:
  gpu::GPUModuleOp getKernels();
  LLVM::LLVMFuncOp createKernel(LaunchOp launch, ArrayRef<Value> captured,
                                ValueRange parameters);
  /// An earlier kernel that equals `kernel`, which is then erased; or `kernel`.
  LLVM::LLVMFuncOp deduplicate(LLVM::LLVMFuncOp kernel);

  ModuleOp module;
  const Target &target;
  gpu::GPUModuleOp kernels;
  DenseMap<llvm::hash_code, SmallVector<LLVM::LLVMFuncOp, 1>> byHash;
  int64_t count = 0;
};
} // namespace

gpu::GPUModuleOp Outliner::getKernels() {
  if (kernels)
    return kernels;
  ImplicitLocOpBuilder b(module.getLoc(), module.getContext());
  std::string features = "+ptx" + std::to_string(target.ptxVersion);
  Attribute gpu =
      NVVM::NVVMTargetAttr::get(b.getContext(), /*optLevel=*/3,
                                "nvptx64-nvidia-cuda", target.name, features);
  kernels = gpu::GPUModuleOp::create(b, "kernels", ArrayRef(gpu));
  SymbolTable(module).insert(kernels);
  return kernels;
}

/// Clones the host's constants into the kernel, and lists what else it uses.
static SmallVector<Value> capture(LaunchOp launch) {
  SetVector<Value> used;
  getUsedValuesDefinedAbove(launch.getRegion(), used);
  auto b = OpBuilder::atBlockBegin(launch.getBody());
  used.remove_if([&](Value value) {
    if (!matchPattern(value, m_Constant()))
      return false;
    replaceAllUsesInRegionWith(value,
                               b.clone(*value.getDefiningOp())->getResult(0),
                               launch.getRegion());
    return true;
  });
  return used.takeVector();
}

/// TMA can read a tensor map straight from the kernel's parameters.
static void passByValue(LLVM::LLVMFuncOp kernel, unsigned index) {
  Builder b(kernel);
  kernel.setArgAttr(index, LLVM::LLVMDialect::getByValAttrName(),
                    TypeAttr::get(LLVM::LLVMArrayType::get(
                        b.getI8Type(), TILEGEMM_TENSOR_MAP_BYTES)));
  kernel.setArgAttr(index, LLVM::LLVMDialect::getAlignAttrName(),
                    b.getI64IntegerAttr(TILEGEMM_TENSOR_MAP_ALIGNMENT));
  kernel.setArgAttr(index, NVVM::NVVMDialect::getGridConstantAttrName(),
                    b.getUnitAttr());
}

/// The type in which a value crosses to the device.
static Type getParameterType(Type type) {
  if (type.isIndex())
    return IntegerType::get(type.getContext(), 64);
  if (type.isIntOrFloat() && type.getIntOrFloatBitWidth() <= 8)
    return IntegerType::get(type.getContext(), 8);
  return type;
}

static Value reinterpret(ImplicitLocOpBuilder &b, Value value, Type type) {
  if (value.getType() == type)
    return value;
  if (type.isFloat() || value.getType().isFloat())
    return arith::BitcastOp::create(b, type, value);
  return Int(b, value).to(type);
}

/// LLVM keeps a variable in a register only if no branch precedes it.
static void hoistVariables(Block &body) {
  SmallVector<Operation *> variables;
  body.walk([&](memref::AllocaOp variable) {
    if (variable->getNumOperands() == 0)
      variables.push_back(variable);
  });
  for (Operation *variable : llvm::reverse(variables))
    variable->moveBefore(&body, body.begin());
}

LLVM::LLVMFuncOp Outliner::createKernel(LaunchOp launch,
                                        ArrayRef<Value> captured,
                                        ValueRange parameters) {
  auto b =
      ImplicitLocOpBuilder::atBlockEnd(launch.getLoc(), getKernels().getBody());
  std::string name =
      toIdentifier(getOriginalName(launch->getParentOfType<func::FuncOp>())) +
      "_kernel" + std::to_string(count);
  auto kernel = LLVM::LLVMFuncOp::create(
      b, name,
      LLVM::LLVMFunctionType::get(b.getType<LLVM::LLVMVoidType>(),
                                  llvm::to_vector(parameters.getTypes())));

  // ptxas needs both bounds to know how many registers setmaxnreg starts from.
  using NVVM::NVVMDialect;
  auto threads = static_cast<int32_t>(*launch.getThreads());
  kernel->setAttr(NVVMDialect::getKernelFuncAttrName(), b.getUnitAttr());
  kernel->setAttr(NVVMDialect::getMaxntidAttrName(),
                  b.getDenseI32ArrayAttr({threads, 1, 1}));
  kernel->setAttr(NVVMDialect::getMinctasmAttrName(), b.getI32IntegerAttr(1));
  if (auto blocks = static_cast<int32_t>(launch.getClusterSize()); blocks > 1)
    kernel->setAttr(NVVMDialect::getClusterDimAttrName(),
                    b.getDenseI32ArrayAttr({blocks, 1, 1}));

  Block *body = kernel.addEntryBlock(b);
  b.setInsertionPointToStart(body);
  for (auto [value, argument] :
       llvm::zip_equal(captured, body->getArguments())) {
    if (value.getDefiningOp<TensorMapOp>())
      passByValue(kernel, argument.getArgNumber());
    replaceAllUsesInRegionWith(value, reinterpret(b, argument, value.getType()),
                               launch.getRegion());
  }
  body->getOperations().splice(body->end(), launch.getBody()->getOperations());
  hoistVariables(*body);
  LLVM::ReturnOp::create(b, ValueRange());
  return kernel;
}

LLVM::LLVMFuncOp Outliner::deduplicate(LLVM::LLVMFuncOp kernel) {
  llvm::hash_code hash = 0;
  kernel.getBody().walk([&](Operation *op) {
    hash = llvm::hash_combine(hash, op->getName(), op->hashProperties());
  });
  for (LLVM::LLVMFuncOp earlier : byHash[hash]) {
    if (earlier->getDiscardableAttrDictionary() ==
            kernel->getDiscardableAttrDictionary() &&
        earlier.getArgAttrsAttr() == kernel.getArgAttrsAttr() &&
        OperationEquivalence::isRegionEquivalentTo(
            &earlier.getBody(), &kernel.getBody(),
            OperationEquivalence::IgnoreLocations)) {
      kernel.erase();
      return earlier;
    }
  }
  ++count;
  return byHash[hash].emplace_back(kernel);
}

/// Whether the kernel itself waits for the one ahead of it.
static bool isDependent(LLVM::LLVMFuncOp kernel) {
  WalkResult result = kernel.walk([](NVVM::GriddepcontrolOp op) {
    return WalkResult(failure(op.getKind() == NVVM::GridDepActionKind::wait));
  });
  return result.wasInterrupted();
}

LogicalResult Outliner::outline(LaunchOp launch) {
  SmallVector<Value> captured = capture(launch);
  if (!launch.getSharedBytes() || !launch.getThreads() ||
      !llvm::all_of(captured, [](Value value) {
        return isa<LLVM::LLVMPointerType>(value.getType()) ||
               value.getType().isIntOrIndexOrFloat();
      }))
    return launch.emitOpError("must first go through -tile-distribute-threads");

  ImplicitLocOpBuilder b(launch.getLoc(), launch);
  auto parameters = llvm::map_to_vector(captured, [&](Value value) {
    return reinterpret(b, value, getParameterType(value.getType()));
  });
  LLVM::LLVMFuncOp kernel =
      deduplicate(createKernel(launch, captured, parameters));
  DispatchOp::create(
      b, kernel.getName(), kernels.getName(), launch.getClusters(), parameters,
      launch.getPersistent(), launch.getClusterSize(), *launch.getThreads(),
      *launch.getSharedBytes(), launch.getScheduleAttr(), isDependent(kernel));
  launch.erase();
  return success();
}

namespace {
struct OutlineKernelsPass
    : tile::impl::OutlineKernelsPassBase<OutlineKernelsPass> {
  void runOnOperation() override {
    const Target *target = getTarget(getOperation());
    if (!target)
      return signalPassFailure();
    SmallVector<LaunchOp> launches;
    getOperation().walk([&](LaunchOp launch) { launches.push_back(launch); });
    Outliner outliner(getOperation(), *target);
    for (LaunchOp launch : launches)
      if (failed(outliner.outline(launch)))
        return signalPassFailure();
  }
};
} // namespace
