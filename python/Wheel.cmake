# The initial cache of a build that pip starts.

set(TILEGEMM_BUILD_PYTHON ON CACHE BOOL "")
set(TILEGEMM_BUILD_TESTS OFF CACHE BOOL "")

find_program(clang clang-22 NO_CACHE)
find_program(clangxx clang++-22 NO_CACHE)
if(clang AND clangxx)
  set(CMAKE_C_COMPILER ${clang} CACHE FILEPATH "")
  set(CMAKE_CXX_COMPILER ${clangxx} CACHE FILEPATH "")
endif()

# Without a toolkit, cuda.h comes from NVIDIA's wheel in the build environment,
# which is a new folder each time.
unset(TILEGEMM_CUDA_INCLUDE_DIR CACHE)
set(CMAKE_INCLUDE_PATH ${CMAKE_PREFIX_PATH})
list(TRANSFORM CMAKE_INCLUDE_PATH APPEND /nvidia/cu13)
set(CMAKE_INCLUDE_PATH ${CMAKE_INCLUDE_PATH} CACHE STRING "" FORCE)
