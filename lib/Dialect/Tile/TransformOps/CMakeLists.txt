set(LLVM_TARGET_DEFINITIONS TransformOps.td)
mlir_tablegen(TransformOps.h.inc -gen-op-decls)
mlir_tablegen(TransformOps.cpp.inc -gen-op-defs)
add_public_tablegen_target(TileGemmTransformOpsIncGen)

add_tilegemm_library(TileGemmTransformOps MLIR
  TransformOps.cpp
  DEPENDS TileGemmTransformOpsIncGen
  LINK TileGemmDialect MLIRLinalgDialect MLIRTransformDialect)
target_include_directories(TileGemmTransformOps SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

# With assertions, the transform dialect's headers call functions that only an
# MLIR with assertions defines.
if(NOT LLVM_ENABLE_ASSERTIONS)
  target_compile_definitions(TileGemmTransformOps PRIVATE NDEBUG)
endif()
