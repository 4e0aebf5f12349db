# Tensors, references and timing. They need no MLIR, and loop over elements.
add_tilegemm_library(TileGemmHarness
  Check.cpp
  CublasLt.cpp
  DeviceTensor.cpp
  Elements.cpp
  ErrorMap.cpp
  Factor.cpp
  GpuTimer.cpp
  HostTensor.cpp
  MatmulReference.cpp
  Npy.cpp
  Operands.cpp
  Problem.cpp
  Race.cpp
  RandomData.cpp
  Reference.cpp
  Roofline.cpp
  Session.cpp
  Signature.cpp
  Tolerance.cpp
  LINK TileGemmRuntime TileGemmSupport ${CMAKE_DL_LIBS})
target_compile_options(TileGemmHarness PRIVATE -O2)
target_include_directories(TileGemmHarness SYSTEM PRIVATE ${TILEGEMM_CUDA_INCLUDE_DIR})

# What reads or compiles IR.
add_tilegemm_library(TileGemmExecution MLIR
  FunctionInfo.cpp
  Jit.cpp
  LoopLowering.cpp
  LoopReference.cpp
  LINK
  MLIRAffineToStandard
  MLIRArithToLLVM
  MLIRArithTransforms
  MLIRBufferizationTransforms
  MLIRBuiltinToLLVMIRTranslation
  MLIRControlFlowToLLVM
  MLIRExecutionEngine
  MLIRExecutionEngineUtils
  MLIRFuncToLLVM
  MLIRLinalgTransforms
  MLIRLLVMToLLVMIRTranslation
  MLIRMathToLibm
  MLIRMathToLLVM
  MLIRMemRefToLLVM
  MLIRMemRefTransforms
  MLIRReconcileUnrealizedCasts
  MLIRSCFToControlFlow
  MLIRSCFTransforms
  MLIRTensorTransforms
  TileGemmHarness)
