# Compiler flags, and the function that declares a component library.

find_program(TILEGEMM_CCACHE ccache)
if(TILEGEMM_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env
    CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime
    ${TILEGEMM_CCACHE})
endif()

find_program(TILEGEMM_LLD ld.lld HINTS ${LLVM_TOOLS_BINARY_DIR})
if(TILEGEMM_LLD AND CMAKE_C_COMPILER_ID STREQUAL "Clang" AND CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  add_link_options(--ld-path=${TILEGEMM_LLD})
endif()
add_link_options(LINKER:--gc-sections)
add_compile_options(-Wall -Wextra -Wno-unused-parameter -ffunction-sections -fdata-sections)

# Assertions stay on: a wrong kernel costs more than they do. Our own passes
# take milliseconds beside LLVM and ptxas, so -O1 buys build time for nothing;
# code that loops over matrix elements asks for more.
set(CMAKE_C_FLAGS_RELEASE -O2)
set(CMAKE_CXX_FLAGS_RELEASE -O1)

include_directories(${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/lib)
include_directories(SYSTEM ${PROJECT_BINARY_DIR}/include ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS}
  ${TILEGEMM_DLPACK_INCLUDE_DIR})

file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/Precompiled.cpp CONTENT "")
add_library(TileGemmPrecompiled OBJECT ${PROJECT_BINARY_DIR}/Precompiled.cpp)
target_precompile_headers(TileGemmPrecompiled PRIVATE
  <mlir/Dialect/Arith/IR/Arith.h>
  <mlir/Dialect/Func/IR/FuncOps.h>
  <mlir/Dialect/GPU/IR/GPUDialect.h>
  <mlir/Dialect/LLVMIR/LLVMDialect.h>
  <mlir/Dialect/LLVMIR/NVVMDialect.h>
  <mlir/Dialect/MemRef/IR/MemRef.h>
  <mlir/Dialect/SCF/IR/SCF.h>
  <mlir/Dialect/Vector/IR/VectorOps.h>
  <mlir/IR/ImplicitLocOpBuilder.h>
  <mlir/Pass/Pass.h>
  <mlir/Pass/PassManager.h>
  <mlir/Transforms/DialectConversion.h>
  <llvm/ADT/TypeSwitch.h>
  <llvm/Support/FormatVariadic.h>)
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  target_compile_options(TileGemmPrecompiled PRIVATE "SHELL:-Xclang -fno-pch-timestamp")
endif()

# add_tilegemm_library(<name> [MLIR] <sources>... [DEPENDS <targets>...] [LINK <libraries>...])
#
# Declares a static component of the compiler. MLIR gives it the precompiled
# MLIR headers.
function(add_tilegemm_library name)
  cmake_parse_arguments(ARG "MLIR" "" "DEPENDS;LINK" ${ARGN})
  add_library(${name} STATIC ${ARG_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PUBLIC ${ARG_LINK})
  if(ARG_DEPENDS)
    add_dependencies(${name} ${ARG_DEPENDS})
  endif()
  if(ARG_MLIR)
    target_precompile_headers(${name} REUSE_FROM TileGemmPrecompiled)
  endif()
endfunction()
