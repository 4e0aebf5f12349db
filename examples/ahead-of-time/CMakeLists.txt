cmake_minimum_required(VERSION 3.22)
project(AheadOfTime LANGUAGES C)

find_package(TileGemm 0.1 REQUIRED)

set(TARGETS sm_80,sm_90a CACHE STRING "The GPUs to compile for")
add_custom_command(OUTPUT linear.o linear.h
  COMMAND TileGemm::gemm-compile ${PROJECT_SOURCE_DIR}/linear.mlir
    --target=${TARGETS} --emit=object -o linear.o --header=linear.h
  DEPENDS linear.mlir TileGemm::gemm-compile
  VERBATIM)

add_executable(ahead-of-time main.c linear.o linear.h)
target_include_directories(ahead-of-time PRIVATE ${PROJECT_BINARY_DIR})
target_link_libraries(ahead-of-time PRIVATE TileGemm::Runtime)
