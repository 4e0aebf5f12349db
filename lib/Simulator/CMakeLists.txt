# Static, so that the tools run where no Boost is installed. We take only the
# context switch from it, which is position-independent assembly.
set(Boost_USE_STATIC_LIBS ON)
find_package(Boost 1.74 REQUIRED CONFIG COMPONENTS context)

# The machine and its instructions know nothing of MLIR, and are the hot code.
add_tilegemm_library(TileGemmSimulatorMachine
  Instructions/Barrier.cpp
  Instructions/Control.cpp
  Instructions/Math.cpp
  Instructions/MatrixMove.cpp
  Instructions/MBarrier.cpp
  Instructions/Memory.cpp
  Instructions/Mma.cpp
  Instructions/TensorCopy.cpp
  Instructions/TensorMap.cpp
  Instructions/Warp.cpp
  Instructions/Wgmma.cpp
  Machine/BankCounter.cpp
  Machine/Deadlock.cpp
  Machine/Exit.cpp
  Machine/Fault.cpp
  Machine/GlobalMemory.cpp
  Machine/Machine.cpp
  Machine/SharedMemory.cpp
  Machine/State.cpp
  LINK Boost::context LLVMSupport)
target_compile_options(TileGemmSimulatorMachine PRIVATE -O2)

add_tilegemm_library(TileGemmSimulator MLIR
  Loader/Accumulators.cpp
  Loader/Decode.cpp
  Loader/DecodeMath.cpp
  Loader/Guard.cpp
  Loader/HostCompiler.cpp
  Loader/Instrumenter.cpp
  Loader/Loader.cpp
  Simulator.cpp
  LINK
  MLIRBuiltinToLLVMIRTranslation
  MLIRGPUDialect
  MLIRLLVMToLLVMIRTranslation
  MLIRNVVMDialect
  MLIRParser
  MLIRTargetLLVMIRExport
  ${TILEGEMM_LLVM_ARCHIVES}
  TileGemmRuntime
  TileGemmSimulatorMachine)
