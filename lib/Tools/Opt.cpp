//===- Opt.cpp - gemm-opt -------------------------------------------------===//

#include "Pipeline/Input.h"
#include "Support/OutputFile.h"
#include "Tools/Tools.h"

#include "mlir/Dialect/Linalg/TransformOps/DialectExtension.h"
#include "mlir/Dialect/Transform/IR/TransformDialect.h"
#include "mlir/Dialect/Transform/Transforms/Passes.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/Passes.h"
#include "tilegemm/Pipeline/Pipeline.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/WithColor.h"

using namespace mlir;

/// Enough of the transform dialect to match linalg ops and give them schedules.
static void registerTransformInterpreter(DialectRegistry &registry) {
  registry.insert<transform::TransformDialect>();
  linalg::registerTransformDialectExtension(registry);
  transform::registerInterpreterPass();
  transform::registerPreloadLibraryPass();
}

int tilegemm::optMain(int argc, char **argv) {
  DialectRegistry registry;
  registerDialects(registry);
  registerPasses();
  registerCanonicalizerPass();
  registerCSEPass();
  registerTransformInterpreter(registry);
  auto [inputPath, outputPath] = registerAndParseCLIOptions(
      argc, argv, "Runs TileGemm's passes\n", registry);
  auto config = MlirOptMainConfig::createFromCLOptions();
  if (config.shouldShowDialects() || config.shouldListPasses())
    return asMainReturnCode(
        MlirOptMain(argc, argv, inputPath, outputPath, registry));

  // Files are read and written as in the other tools.
  llvm::InitLLVM init(argc, argv);
  std::unique_ptr<llvm::MemoryBuffer> input = readInput(inputPath, registry);
  if (!input)
    return EXIT_FAILURE;
  std::string output;
  llvm::raw_string_ostream os(output);
  LogicalResult result = MlirOptMain(os, std::move(input), registry, config);
  if (failed(result) && outputPath != "-")
    return EXIT_FAILURE;
  if (llvm::Error error = writeOutputFile(
          outputPath, [&](raw_ostream &file) { file << output; })) {
    llvm::WithColor::error() << toString(std::move(error)) << "\n";
    return EXIT_FAILURE;
  }
  return asMainReturnCode(result);
}
