# Compiles ../matmul.mlir to PTX in a gpu.binary, with the stock mlir-opt.

cmake_minimum_required(VERSION 3.22)
project(Plugin LANGUAGES C CXX)

find_package(TileGemm 0.1 REQUIRED COMPONENTS MLIR)
find_program(MLIR_OPT mlir-opt HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)

set(input ${PROJECT_SOURCE_DIR}/../matmul.mlir)
set(script ${PROJECT_SOURCE_DIR}/schedule.mlir)
add_custom_command(OUTPUT compiled.mlir
  COMMAND ${MLIR_OPT} ${input} -o compiled.mlir
    --load-dialect-plugin=$<TARGET_FILE:TileGemm::Plugin>
    --load-pass-plugin=$<TARGET_FILE:TileGemm::Plugin>
    "--pass-pipeline=builtin.module(\
      transform-preload-library{transform-library-paths=${script}},\
      transform-interpreter,\
      gemm-to-ptx{target=sm_90a})"
  DEPENDS ${input} ${script} TileGemm::Plugin
  VERBATIM)
add_custom_target(compiled ALL DEPENDS compiled.mlir)
