# Finds MLIR, the CUDA headers and DLPack.

find_package(MLIR REQUIRED CONFIG HINTS /usr/lib/llvm-22/lib/cmake/mlir)
if(NOT LLVM_VERSION_MAJOR EQUAL 22)
  message(FATAL_ERROR "TileGemm needs MLIR 22, but ${MLIR_DIR} has ${LLVM_PACKAGE_VERSION}")
endif()
list(APPEND CMAKE_MODULE_PATH ${MLIR_CMAKE_DIR} ${LLVM_CMAKE_DIR})
include(TableGen)
include(AddLLVM)
include(AddMLIR)

# Distributions build MLIR's archives against the shared LLVM. Point them at
# LLVM's archives, so that our library runs where no LLVM is installed.
llvm_map_components_to_libnames(TILEGEMM_LLVM_ARCHIVES
  Passes OrcJIT Linker IRReader BitWriter FrontendOpenMP native NVPTX)
if(TARGET LLVMPerfJITEvents)
  list(APPEND TILEGEMM_LLVM_ARCHIVES LLVMPerfJITEvents)
endif()
foreach(target IN LISTS MLIR_EXPORTED_TARGETS)
  if(TARGET ${target})
    get_target_property(links ${target} INTERFACE_LINK_LIBRARIES)
    if(links)
      list(FILTER links EXCLUDE REGEX "^(\\$<LINK_ONLY:)?MLIR>?$")
      list(TRANSFORM links REPLACE "^(\\$<LINK_ONLY:)?LLVM>?$" "${TILEGEMM_LLVM_ARCHIVES}")
      set_target_properties(${target} PROPERTIES INTERFACE_LINK_LIBRARIES "${links}")
    endif()
  endif()
endforeach()

find_path(TILEGEMM_CUDA_INCLUDE_DIR cuda.h REQUIRED
  HINTS ${CUDA_HOME} ENV CUDA_HOME PATHS /usr/local/cuda PATH_SUFFIXES include)
find_path(TILEGEMM_DLPACK_INCLUDE_DIR dlpack/dlpack.h REQUIRED)
