find_package(Threads REQUIRED)

add_library(TileGemmRuntime SHARED
  Call.c
  Constants.c
  CudaBackend.c
  CudaDriver.c
  Device.c
  Overlap.c
  TensorMap.c
  Tensors.c
  Workspace.c)
set_target_properties(TileGemmRuntime PROPERTIES
  OUTPUT_NAME tilegemm_runtime
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/Exports.map)
target_include_directories(TileGemmRuntime SYSTEM PRIVATE ${TILEGEMM_CUDA_INCLUDE_DIR})
target_link_libraries(TileGemmRuntime PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(TileGemmRuntime PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/Exports.map LINKER:--no-undefined)
