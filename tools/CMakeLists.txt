# Each tool is a `main` that calls into libtilegemm.so, which it finds relative
# to itself.

foreach(tool gemm-compile gemm-opt gemm-run)
  add_executable(${tool} ${tool}/${tool}.cpp)
  target_link_libraries(${tool} PRIVATE TileGemm)
  set_target_properties(${tool} PROPERTIES
    BUILD_WITH_INSTALL_RPATH ON
    INSTALL_RPATH $ORIGIN/../lib)
  install(TARGETS ${tool} RUNTIME DESTINATION bin)
endforeach()
