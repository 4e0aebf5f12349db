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

# The same for the compression libraries that LLVM names. Their archives are not
# built for use in a shared library, but the parts that LLVM calls often link.
find_library(TILEGEMM_ZLIB_ARCHIVE libz.a)
find_library(TILEGEMM_ZSTD_ARCHIVE libzstd.a)
if(TILEGEMM_ZLIB_ARCHIVE AND TILEGEMM_ZSTD_ARCHIVE)
  include(CheckCSourceCompiles)
  include(CMakePushCheckState)
  cmake_push_check_state(RESET)
  set(CMAKE_REQUIRED_LINK_OPTIONS -shared LINKER:--exclude-libs=ALL)
  foreach(symbol compress2 uncompress crc32 ZSTD_compress2 ZSTD_decompress)
    list(APPEND CMAKE_REQUIRED_LINK_OPTIONS LINKER:--undefined=${symbol})
  endforeach()
  set(CMAKE_REQUIRED_LIBRARIES ${TILEGEMM_ZLIB_ARCHIVE} ${TILEGEMM_ZSTD_ARCHIVE})
  check_c_source_compiles("int main(void) { return 0; }" TILEGEMM_STATIC_COMPRESSION)
  cmake_pop_check_state()
endif()
if(TILEGEMM_STATIC_COMPRESSION)
  get_target_property(links LLVMSupport INTERFACE_LINK_LIBRARIES)
  list(TRANSFORM links REPLACE "^ZLIB::ZLIB$" ${TILEGEMM_ZLIB_ARCHIVE})
  list(TRANSFORM links REPLACE "^zstd::libzstd_shared$" ${TILEGEMM_ZSTD_ARCHIVE})
  set_target_properties(LLVMSupport PROPERTIES INTERFACE_LINK_LIBRARIES "${links}")
endif()

find_path(TILEGEMM_CUDA_INCLUDE_DIR cuda.h REQUIRED
  HINTS ${CUDA_HOME} ENV CUDA_HOME PATHS /usr/local/cuda PATH_SUFFIXES include)
cmake_path(GET TILEGEMM_CUDA_INCLUDE_DIR PARENT_PATH TILEGEMM_CUDA_ROOT)

find_path(TILEGEMM_DLPACK_INCLUDE_DIR dlpack/dlpack.h REQUIRED)
