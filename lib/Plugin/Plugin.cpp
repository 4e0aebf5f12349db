//===- Plugin.cpp - Our dialect and passes in a stock mlir-opt ------------===//

#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"
#include "tilegemm/Pipeline/Pipeline.h"

using namespace mlir;

extern "C" DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {
      MLIR_PLUGIN_API_VERSION, "TileGemm", TILEGEMM_VERSION,
      [](DialectRegistry *registry) { tilegemm::registerDialects(*registry); }};
}

extern "C" PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "TileGemm", TILEGEMM_VERSION,
          tilegemm::registerPasses};
}
