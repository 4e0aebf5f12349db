add_tilegemm_library(TileGemmTarget MLIR
  Instruction.cpp
  Ptxas.cpp
  Resources.cpp
  Target.cpp
  LINK TileGemmDialect TileGemmSupport)
set_source_files_properties(Ptxas.cpp PROPERTIES
  COMPILE_DEFINITIONS TILEGEMM_CUDA_ROOT="${TILEGEMM_CUDA_ROOT}")
