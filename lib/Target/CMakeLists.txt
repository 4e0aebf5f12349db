add_tilegemm_library(TileGemmTarget MLIR
  Instruction.cpp
  Ptxas.cpp
  Resources.cpp
  Target.cpp
  LINK TileGemmDialect TileGemmSupport)
# A wheel's toolkit is a temporary folder, which is no place to look for ptxas.
if(SKBUILD)
  set(TILEGEMM_CUDA_ROOT /usr/local/cuda)
endif()
set_source_files_properties(Ptxas.cpp PROPERTIES
  COMPILE_DEFINITIONS TILEGEMM_CUDA_ROOT="${TILEGEMM_CUDA_ROOT}")
