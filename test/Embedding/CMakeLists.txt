# Stands in for the CUDA driver where LD_LIBRARY_PATH names its folder.
add_library(TileGemmMockDriver MODULE Inputs/MockDriver.c)
set_target_properties(TileGemmMockDriver PROPERTIES
  OUTPUT_NAME cuda
  SUFFIX .so.1
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/mock)
target_include_directories(TileGemmMockDriver SYSTEM PRIVATE ${TILEGEMM_CUDA_INCLUDE_DIR})

add_dependencies(check-tilegemm TileGemmMockDriver TileGemmMLIR)
if(TARGET TileGemmPlugin)
  add_dependencies(check-tilegemm TileGemmPlugin)
endif()

# Lets clang-tidy find the header that this example generates.
set(example ${PROJECT_SOURCE_DIR}/examples/ahead-of-time)
add_custom_command(OUTPUT linear.h
  COMMAND gemm-compile ${example}/linear.mlir --target=sm_80 --emit=object --format=ptx
    -o linear.o --header=linear.h
  DEPENDS ${example}/linear.mlir gemm-compile)
add_library(TileGemmAheadOfTimeExample OBJECT ${example}/main.c linear.h)
target_include_directories(TileGemmAheadOfTimeExample PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
