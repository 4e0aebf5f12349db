# libtilegemm.so: the compiler, the simulator and the tools, with LLVM and MLIR
# linked in. Beside our runtime it needs only the C and C++ libraries.

add_library(TileGemm SHARED Compile.cpp Opt.cpp Run.cpp RunInputs.cpp RunOptions.cpp)
target_precompile_headers(TileGemm REUSE_FROM TileGemmPrecompiled)
target_link_libraries(TileGemm PRIVATE
  TileGemmAutotuner TileGemmCAPIObjects TileGemmPipeline TileGemmExecution TileGemmExport
  TileGemmSimulator MLIROptLib MLIRLinalgTransformOps MLIRTransformDialectTransforms)

# LLVM's archives name libraries, such as Z3, for code that --gc-sections
# removes; --as-needed then drops them.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/Exports.map)
target_link_options(TileGemm PRIVATE
  LINKER:--version-script=${exports} LINKER:--no-undefined LINKER:--as-needed)

# CMake would define TileGemm_EXPORTS, and the flags must equal those of the
# precompiled headers.
set_target_properties(TileGemm PROPERTIES
  OUTPUT_NAME tilegemm
  DEFINE_SYMBOL ""
  LINK_DEPENDS ${exports}
  BUILD_WITH_INSTALL_RPATH ON
  INSTALL_RPATH $ORIGIN)
