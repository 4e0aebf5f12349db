# The initial cache of a build that pip starts.

set(TILEGEMM_BUILD_PYTHON ON CACHE BOOL "")
set(TILEGEMM_BUILD_TESTS OFF CACHE BOOL "")

find_program(clang clang-22 NO_CACHE)
find_program(clangxx clang++-22 NO_CACHE)
if(clang AND clangxx)
  set(CMAKE_C_COMPILER ${clang} CACHE FILEPATH "")
  set(CMAKE_CXX_COMPILER ${clangxx} CACHE FILEPATH "")
endif()

# cuda.h comes from NVIDIA's wheel in the build environment.
list(TRANSFORM CMAKE_PREFIX_PATH APPEND /nvidia/cu13 OUTPUT_VARIABLE cuda_wheels)
set(CMAKE_INCLUDE_PATH ${cuda_wheels} CACHE STRING "")
