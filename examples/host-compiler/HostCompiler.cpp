// A small compiler with a PassManager of its own. TileGemm compiles the
// function that model.mlir marks; this program compiles the rest, and runs it.
//
//   host-compiler model.mlir

#include "mlir/ExecutionEngine/CRunnerUtils.h"
#include "mlir/ExecutionEngine/ExecutionEngine.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Parser/Parser.h"
#include "tilegemm/CAPI/Compiler.h"
#include "tilegemm/Pipeline/Invoke.h"
#include "tilegemm/Pipeline/Pipeline.h"
#include "llvm/Support/TargetSelect.h"

using namespace mlir;

static TileGemmDevice *device;

static void check(TileGemmStatus status) {
  if (status == TILEGEMM_SUCCESS)
    return;
  llvm::errs() << "error: " << tilegemmGetLastError() << "\n";
  exit(EXIT_FAILURE);
}

static void *allocate(size_t bytes) {
  void *memory = nullptr;
  check(tilegemmAllocate(device, bytes, &memory));
  return memory;
}

/// Every call of a marked function comes here. A real host would use its own
/// stream and allocator, and would not wait.
void tilegemmInvoke(TileGemmEntry entry, DLTensor *arguments,
                    int32_t numArguments, DLTensor *results,
                    int32_t numResults) {
  DLDevice location = tilegemmGetDeviceInfo(device)->location;
  for (DLTensor &argument : MutableArrayRef(arguments, numArguments))
    if (argument.device.device_type != kDLCPU)
      argument.device = location;

  std::vector<TileGemmResultShape> shapes(numResults);
  size_t workspaceBytes = 0;
  check(tilegemmQuery(entry, device, arguments, numArguments, shapes.data(),
                      numResults, &workspaceBytes));
  for (int32_t i = 0; i < numResults; ++i) {
    size_t bytes = shapes[i].dtype.bits / 8;
    for (int32_t dim = 0; dim < shapes[i].ndim; ++dim)
      bytes *= results[i].shape[dim] = shapes[i].shape[dim];
    results[i].data = allocate(bytes);
    results[i].device = location;
  }

  void *workspace = allocate(workspaceBytes);
  check(tilegemmRun(entry, device, /*stream=*/nullptr, arguments, numArguments,
                    results, numResults, workspace, workspaceBytes));
  check(tilegemmSynchronize(device, /*stream=*/nullptr));
  tilegemmFree(device, workspace);
}

static LogicalResult compile(ModuleOp module, tilegemm::KernelFormat format) {
  tilegemm::PipelineOptions options;
  // The driver compiles this target's PTX for any GPU that we support.
  options.target = "sm_75";
  PassManager passes(module.getContext());
  passes.addPass(tilegemm::createCompileMarkedPass(options, format));
  if (failed(parsePassPipeline(
          "one-shot-bufferize{bufferize-function-boundaries "
          "function-boundary-type-conversion=identity-layout-map},"
          "canonicalize, convert-to-llvm, reconcile-unrealized-casts",
          passes)))
    return failure();
  return passes.run(module);
}

using Matrix = StridedMemRefType<float, 2>;

static Matrix upload(const std::vector<float> &values, int64_t columns) {
  size_t bytes = values.size() * sizeof(float);
  auto *data = static_cast<float *>(allocate(bytes));
  check(tilegemmCopy(device, data, values.data(), bytes));
  return {data, data, 0, {std::ssize(values) / columns, columns}, {columns, 1}};
}

/// Calls @model on small integers, so that its result is exact.
static bool isRight(void (*model)(Matrix *y, Matrix *x, Matrix *w)) {
  constexpr int kM = 37, kN = 48, kK = 64;
  std::vector<float> x(kM * kK), w(kK * kN), y(kM * kN);
  for (size_t i = 0; i < x.size(); ++i)
    x[i] = static_cast<float>(i % 7) - 3;
  for (size_t i = 0; i < w.size(); ++i)
    w[i] = static_cast<float>(i % 5) - 2;

  Matrix deviceX = upload(x, kK), deviceW = upload(w, kN), deviceY;
  model(&deviceY, &deviceX, &deviceW);
  check(tilegemmCopy(device, y.data(), deviceY.data, y.size() * sizeof(float)));
  for (const Matrix &matrix : {deviceX, deviceW, deviceY})
    tilegemmFree(device, matrix.basePtr);

  for (int m = 0; m < kM; ++m) {
    for (int n = 0; n < kN; ++n) {
      float sum = 0;
      for (int k = 0; k < kK; ++k)
        sum += x[m * kK + k] * w[k * kN + n];
      if (y[m * kN + n] != sum / 2)
        return false;
    }
  }
  return deviceY.sizes[0] == kM;
}

int main(int argc, char **argv) {
  if (argc != 2) {
    llvm::errs() << "usage: host-compiler model.mlir\n";
    return EXIT_FAILURE;
  }
  bool hasGPU = !tilegemmOpenCudaDevice(TILEGEMM_CURRENT_DEVICE, &device);
  if (!hasGPU)
    check(tilegemmOpenSimulator(&device));

  DialectRegistry registry;
  registerAllDialects(registry);
  registerAllExtensions(registry);
  registerAllPasses();
  tilegemm::registerDialects(registry);
  MLIRContext context(registry);
  auto module = parseSourceFile<ModuleOp>(argv[1], &context);
  if (!module ||
      failed(compile(*module, hasGPU ? tilegemm::KernelFormat::PTX
                                     : tilegemm::KernelFormat::Simulator)))
    return EXIT_FAILURE;

  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  llvm::ExitOnError exitOnError("error: ");
  auto engine = exitOnError(ExecutionEngine::create(*module));
  void *model = exitOnError(engine->lookup("_mlir_ciface_model"));
  bool right =
      isRight(reinterpret_cast<void (*)(Matrix *, Matrix *, Matrix *)>(model));
  llvm::outs() << (right ? "The result is right" : "The result is wrong")
               << (hasGPU ? " on the GPU\n" : " on the simulator\n");
  tilegemmCloseDevice(device);
  return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
