# The compiler for programs that have an MLIR of their own. It is made of the
# objects of the component libraries, and holds no LLVM or MLIR.

set(components Conversion Dialect Layout Pipeline Support Target TransformOps Transforms Tuning)
list(TRANSFORM components PREPEND TileGemm)

add_library(TileGemmMLIR STATIC)
set_target_properties(TileGemmMLIR PROPERTIES
  OUTPUT_NAME tilegemm_mlir
  LINKER_LANGUAGE CXX
  ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
add_dependencies(TileGemmMLIR ${components})
foreach(component IN LISTS components)
  target_sources(TileGemmMLIR PRIVATE $<TARGET_OBJECTS:${component}>)
  get_target_property(links ${component} LINK_LIBRARIES)
  if(links)
    list(FILTER links INCLUDE REGEX "^MLIR")
    set_property(TARGET TileGemmMLIR APPEND PROPERTY TILEGEMM_MLIR_LIBRARIES ${links})
  endif()
endforeach()

# mlir-opt and its plugins must share one MLIR, so there is no plugin for an
# MLIR that was built without its shared library.
if(TARGET MLIR AND TARGET LLVM)
  add_library(TileGemmPlugin MODULE Plugin.cpp)
  set_target_properties(TileGemmPlugin PROPERTIES
    OUTPUT_NAME tilegemm_plugin
    INSTALL_RPATH_USE_LINK_PATH ON)
  target_compile_definitions(TileGemmPlugin PRIVATE TILEGEMM_VERSION="${PROJECT_VERSION}")
  # By file: the interfaces of MLIR's targets now name LLVM's archives.
  target_link_libraries(TileGemmPlugin PRIVATE
    TileGemmMLIR $<TARGET_FILE:MLIR> $<TARGET_FILE:LLVM>)
  target_link_options(TileGemmPlugin PRIVATE LINKER:--no-undefined)
endif()
