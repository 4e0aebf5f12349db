add_tilegemm_library(TileGemmExport MLIR
  Builtins.cpp
  Formula.cpp
  LaunchInfo.cpp
  Object.cpp
  Steps.cpp
  View.cpp
  LINK TileGemmPipeline)
