# The Python package. As part of TileGemm's build, or by itself against an
# installed TileGemm, it is importable from python/ in the build folder.

cmake_minimum_required(VERSION 3.22)
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  project(TileGemmPython LANGUAGES C CXX)
  find_package(TileGemm REQUIRED CONFIG)
  set(libraries TileGemm::CAPI)
else()
  set(libraries TileGemm)
endif()

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(nanobind REQUIRED CONFIG)

# Host time is at stake here, whatever the rest of the build trades it for.
add_compile_options(-O2)
set(package ${CMAKE_BINARY_DIR}/python/tilegemm)
nanobind_add_module(_native NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN tilegemm
  native/Module.cpp native/Operands.cpp native/Plan.cpp)
target_link_libraries(_native PRIVATE ${libraries} ${CMAKE_DL_LIBS})
set_target_properties(_native PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${package}
  INSTALL_RPATH $ORIGIN/lib)
if(TARGET tilegemm-worker)
  add_dependencies(_native tilegemm-worker)
endif()

file(MAKE_DIRECTORY ${package})
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/tilegemm tilegemm/[a-z]* tilegemm/_*.py*)
foreach(source IN LISTS sources)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/tilegemm/${source} ${package}/${source} SYMBOLIC)
endforeach()

if(SKBUILD)
  install(TARGETS _native LIBRARY DESTINATION .)
endif()
