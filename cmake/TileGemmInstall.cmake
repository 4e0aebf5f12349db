# What `cmake --install` installs, in two components:
#
#   Core   the tools, the runtime and the C API, which need no LLVM
#   MLIR   the C++ library and the mlir-opt plugin, which use the host's MLIR

include(CMakePackageConfigHelpers)

set(package_dir lib/cmake/TileGemm)
set(headers ${PROJECT_SOURCE_DIR}/include/tilegemm)

set_target_properties(TileGemmRuntime PROPERTIES EXPORT_NAME Runtime)
set_target_properties(TileGemm PROPERTIES EXPORT_NAME CAPI)
target_link_libraries(TileGemm INTERFACE TileGemmRuntime)
install(TARGETS TileGemmRuntime TileGemm gemm-compile gemm-opt gemm-run
  EXPORT TileGemmTargets
  RUNTIME DESTINATION bin
  LIBRARY DESTINATION lib
  INCLUDES DESTINATION include)
install(DIRECTORY ${headers}/CAPI ${headers}/Runtime
  DESTINATION include/tilegemm FILES_MATCHING PATTERN *.h)
# In a folder of its own, where it cannot hide another copy.
install(FILES ${TILEGEMM_DLPACK_INCLUDE_DIR}/dlpack/dlpack.h
  DESTINATION include/tilegemm/External/dlpack)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION share/doc/tilegemm)

set_target_properties(TileGemmMLIR PROPERTIES EXPORT_NAME MLIR)
target_compile_features(TileGemmMLIR INTERFACE cxx_std_20)
install(TARGETS TileGemmMLIR EXPORT TileGemmMLIRTargets
  ARCHIVE DESTINATION lib COMPONENT MLIR
  INCLUDES DESTINATION include)
if(TARGET TileGemmPlugin)
  set_target_properties(TileGemmPlugin PROPERTIES EXPORT_NAME Plugin)
  install(TARGETS TileGemmPlugin EXPORT TileGemmMLIRTargets
    LIBRARY DESTINATION lib COMPONENT MLIR)
endif()
foreach(folder Conversion Dialect Layout Pipeline)
  install(DIRECTORY ${headers}/${folder}
    DESTINATION include/tilegemm COMPONENT MLIR FILES_MATCHING PATTERN *.h)
endforeach()
install(DIRECTORY ${PROJECT_BINARY_DIR}/include/tilegemm
  DESTINATION include COMPONENT MLIR
  FILES_MATCHING PATTERN *.h.inc PATTERN CMakeFiles EXCLUDE)

install(EXPORT TileGemmTargets NAMESPACE TileGemm:: DESTINATION ${package_dir})
install(EXPORT TileGemmMLIRTargets NAMESPACE TileGemm:: DESTINATION ${package_dir} COMPONENT MLIR)

get_target_property(TILEGEMM_MLIR_LIBRARIES TileGemmMLIR TILEGEMM_MLIR_LIBRARIES)
list(REMOVE_DUPLICATES TILEGEMM_MLIR_LIBRARIES)
configure_package_config_file(
  ${CMAKE_CURRENT_LIST_DIR}/TileGemmConfig.cmake.in TileGemmConfig.cmake
  INSTALL_DESTINATION ${package_dir} NO_SET_AND_CHECK_MACRO)
write_basic_package_version_file(TileGemmConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES
  ${PROJECT_BINARY_DIR}/TileGemmConfig.cmake ${PROJECT_BINARY_DIR}/TileGemmConfigVersion.cmake
  DESTINATION ${package_dir})
