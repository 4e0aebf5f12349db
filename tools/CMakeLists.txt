# Each tool is a `main` that calls into libtilegemm.so, which it finds relative
# to itself.

foreach(tool gemm-compile gemm-opt gemm-run)
  add_executable(${tool} ${tool}/${tool}.cpp)
  target_link_libraries(${tool} PRIVATE TileGemm)
  set_target_properties(${tool} PROPERTIES
    BUILD_WITH_INSTALL_RPATH ON
    INSTALL_RPATH $ORIGIN/../lib)
endforeach()

# The C API starts this program, which it finds beside its library.
add_executable(tilegemm-worker tilegemm-worker/tilegemm-worker.cpp)
target_link_libraries(tilegemm-worker PRIVATE TileGemm)
set_target_properties(tilegemm-worker PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  BUILD_WITH_INSTALL_RPATH ON
  INSTALL_RPATH $ORIGIN)
install(TARGETS tilegemm-worker RUNTIME DESTINATION lib)
# So that whatever builds the tools builds all that is installed.
add_dependencies(gemm-compile tilegemm-worker)
