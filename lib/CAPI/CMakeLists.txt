# Objects, since nothing in libtilegemm.so refers to what they export.
add_library(TileGemmCAPIObjects OBJECT
  Compiler.cpp
  KernelCache.cpp
  Record.cpp
  Request.cpp
  Spawn.cpp
  Worker.cpp)
target_precompile_headers(TileGemmCAPIObjects REUSE_FROM TileGemmPrecompiled)
target_link_libraries(TileGemmCAPIObjects PUBLIC
  TileGemmPipeline TileGemmExecution TileGemmSimulator)

# The kernel cache tells builds of the compiler apart by this.
target_link_options(TileGemmCAPIObjects INTERFACE LINKER:--build-id=sha1)
