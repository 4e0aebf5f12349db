//===- Opt.cpp - gemm-opt -------------------------------------------------===//

#include "Tools/Tools.h"

#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/Passes.h"
#include "tilegemm/Pipeline/Pipeline.h"

int tilegemm::optMain(int argc, char **argv) {
  mlir::DialectRegistry registry;
  registerDialects(registry);
  registerPasses();
  mlir::registerCanonicalizerPass();
  mlir::registerCSEPass();
  return mlir::asMainReturnCode(
      mlir::MlirOptMain(argc, argv, "Runs TileGemm's passes\n", registry));
}
