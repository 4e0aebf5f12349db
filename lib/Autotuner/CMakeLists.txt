add_tilegemm_library(TileGemmAutotuner MLIR
  Arena.cpp
  HostWalk.cpp
  Task.cpp
  Tuner.cpp
  Workshop.cpp
  LINK TileGemmCAPIObjects MLIRMemRefTransforms)
