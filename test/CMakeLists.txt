# Configures lit, which runs the .mlir and .test files and the unit tests.

find_package(GTest REQUIRED CONFIG)
find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
find_program(TILEGEMM_LIT NAMES lit llvm-lit HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)

# lit knows a unit test by this ending.
set(TILEGEMM_UNITTEST_SUFFIX .unittest)
configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
configure_file(Unit/lit.site.cfg.py.in Unit/lit.site.cfg.py @ONLY)

add_custom_target(TileGemmUnitTests)
add_custom_target(check-tilegemm
  COMMAND ${TILEGEMM_LIT} -sv ${CMAKE_CURRENT_BINARY_DIR}
  USES_TERMINAL)
add_dependencies(check-tilegemm gemm-compile gemm-opt gemm-run TileGemmUnitTests)

# add_tilegemm_unittest(<name> <sources>... [LINK <libraries>...])
#
# Declares a GoogleTest program, built as test/Unit/<name>.unittest.
function(add_tilegemm_unittest name)
  cmake_parse_arguments(ARG "" "" "LINK" ${ARGN})
  add_executable(${name} ${ARG_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PRIVATE ${ARG_LINK} GTest::gtest_main)
  set_target_properties(${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test/Unit
    SUFFIX ${TILEGEMM_UNITTEST_SUFFIX})
  add_dependencies(TileGemmUnitTests ${name})
endfunction()

file(GLOB subfolder_lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(subfolder_list IN LISTS subfolder_lists)
  cmake_path(GET subfolder_list PARENT_PATH subfolder)
  add_subdirectory(${subfolder})
endforeach()
