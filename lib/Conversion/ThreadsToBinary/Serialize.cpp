//===- Serialize.cpp - From kernels to a binary ---------------------------===//
//
//   gpu.module @kernels { llvm.func @f_kernel0 ... }
//
//   gpu.binary @kernels [#gpu.object<#nvvm.target<...>, assembly = "...">]
//
// A cubin's object lists the registers and spills of each kernel among its
// properties. A spill, or a feature that ptxas drops, is also a warning.
//
//===----------------------------------------------------------------------===//

#include "Conversion/PassDetail.h"
#include "Conversion/ThreadsToBinary/Backend.h"
#include "Target/Ptxas.h"

#include "mlir/Bytecode/BytecodeWriter.h"

namespace tilegemm::tile {
#define GEN_PASS_DEF_SERIALIZEPASS
#include "tilegemm/Conversion/Passes.h.inc"
} // namespace tilegemm::tile

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

namespace {
struct Image {
  std::string bytes;
  gpu::CompilationTarget format = gpu::CompilationTarget::Assembly;
  DictionaryAttr properties;
};
} // namespace

static FailureOr<Image> writeForSimulator(gpu::GPUModuleOp kernels) {
  OwningOpRef<ModuleOp> module = ModuleOp::create(kernels.getLoc());
  module->push_back(kernels.clone());
  // The last version without properties: the simulator does not know our
  // dialect, and could not read those of `tile.mma_sync`.
  BytecodeWriterConfig config;
  config.setDesiredBytecodeVersion(4);
  Image image{"", gpu::CompilationTarget::Offload, nullptr};
  llvm::raw_string_ostream os(image.bytes);
  if (failed(writeBytecodeToFile(*module, os, config)))
    return kernels.emitError("cannot write the kernels as bytecode");
  return image;
}

static DictionaryAttr report(gpu::GPUModuleOp kernels, const Cubin &cubin) {
  Builder b(kernels);
  NamedAttrList properties;
  for (auto kernel : kernels.getOps<LLVM::LLVMFuncOp>()) {
    if (kernel.isExternal())
      continue;
    KernelReport report = cubin.kernels.lookup(kernel.getName());
    if (report.spillBytes != 0)
      emitWarning(kernel.getLoc())
          << kernel.getName() << " spills " << report.spillBytes
          << " bytes of registers; try a smaller warp tile";
    if (!report.performanceLoss.empty())
      emitWarning(kernel.getLoc(), "ptxas: ") << report.performanceLoss;
    properties.append(
        kernel.getName(),
        b.getDictionaryAttr(
            {b.getNamedAttr("registers", b.getI64IntegerAttr(report.registers)),
             b.getNamedAttr("spill_bytes",
                            b.getI64IntegerAttr(report.spillBytes))}));
  }
  return properties.getDictionary(b.getContext());
}

static FailureOr<Image> createImage(gpu::GPUModuleOp kernels,
                                    const Target &target, KernelFormat format) {
  if (format == KernelFormat::Simulator)
    return writeForSimulator(kernels);
  FailureOr<std::string> ptx = runBackend(kernels, target, BackendOutput::PTX);
  if (failed(ptx))
    return failure();
  if (format == KernelFormat::PTX)
    return Image{*ptx, gpu::CompilationTarget::Assembly, nullptr};
  llvm::Expected<Cubin> cubin = assemble(*ptx, target);
  if (!cubin)
    return emitError(UnknownLoc::get(kernels.getContext()),
                     toString(cubin.takeError()));
  return Image{cubin->image, gpu::CompilationTarget::Binary,
               report(kernels, *cubin)};
}

static LogicalResult serialize(gpu::GPUModuleOp kernels, const Target &target,
                               KernelFormat format) {
  if (!kernels.getTargets() || kernels.getTargets()->size() != 1)
    return kernels.emitOpError("needs one target");
  FailureOr<Image> image = createImage(kernels, target, format);
  if (failed(image))
    return failure();
  ImplicitLocOpBuilder b(kernels.getLoc(), kernels);
  Attribute object =
      gpu::ObjectAttr::get(kernels.getTargetsAttr()[0], image->format,
                           b.getStringAttr(image->bytes), image->properties);
  gpu::BinaryOp::create(b, kernels.getName(), /*offloadingHandler=*/nullptr,
                        ArrayRef(object));
  kernels.erase();
  return success();
}

namespace {
struct SerializePass : tile::impl::SerializePassBase<SerializePass> {
  using Base::Base;

  void runOnOperation() override {
    const Target *target = getTarget(getOperation());
    if (!target)
      return signalPassFailure();
    for (auto kernels :
         llvm::make_early_inc_range(getOperation().getOps<gpu::GPUModuleOp>()))
      if (failed(serialize(kernels, *target, format)))
        signalPassFailure();
  }
};
} // namespace
