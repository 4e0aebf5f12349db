cmake_minimum_required(VERSION 3.22)
project(HostCompiler LANGUAGES C CXX)

# This host links libMLIR.so. One that links MLIR's archives leaves this out.
set(TileGemm_USE_SHARED_MLIR ON)
find_package(TileGemm 0.1 REQUIRED COMPONENTS MLIR)

add_executable(host-compiler HostCompiler.cpp)
# The C API is here only for its simulator.
target_link_libraries(host-compiler PRIVATE
  TileGemm::MLIR TileGemm::Runtime TileGemm::CAPI MLIRExecutionEngineShared)
# The code that it compiles finds tilegemmInvoke among the program's symbols.
set_target_properties(host-compiler PROPERTIES ENABLE_EXPORTS ON)
