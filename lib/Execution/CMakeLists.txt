# Tensors, references and timing. They need no MLIR, and loop over elements.
add_tilegemm_library(TileGemmHarness
  Check.cpp
  CublasLt.cpp
  Demand.cpp
  DeviceTensor.cpp
  Elements.cpp
  ErrorMap.cpp
  Factor.cpp
  GpuTimer.cpp
  HostTensor.cpp
  LoopReference.cpp
  MatmulReference.cpp
  Npy.cpp
  Operands.cpp
  Problem.cpp
  Race.cpp
  RandomData.cpp
  Reference.cpp
  Replay.cpp
  Roofline.cpp
  ScalarBounds.cpp
  Scalars.cpp
  Session.cpp
  Signature.cpp
  SizeSearch.cpp
  SumBounds.cpp
  Tolerance.cpp
  Trace.cpp
  LINK TileGemmRuntime TileGemmSupport ${CMAKE_DL_LIBS})
target_compile_options(TileGemmHarness PRIVATE -O2)
target_include_directories(TileGemmHarness SYSTEM PRIVATE ${TILEGEMM_CUDA_INCLUDE_DIR})

# What reads or compiles IR.
add_tilegemm_library(TileGemmExecution MLIR
  DescribeNest.cpp
  FunctionInfo.cpp
  HostCalls.cpp
  Jit.cpp
  LoopCompiler.cpp
  LoopLowering.cpp
  SplitSums.cpp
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
  MLIRMathToFuncs
  MLIRMathToLibm
  MLIRMathToLLVM
  MLIRMathTransforms
  MLIRMemRefToLLVM
  MLIRMemRefTransforms
  MLIRReconcileUnrealizedCasts
  MLIRSCFToControlFlow
  MLIRSCFTransforms
  MLIRTensorInferTypeOpInterfaceImpl
  MLIRTensorTransforms
  MLIRTosaToArith
  MLIRUBToLLVM
  TileGemmConversion
  TileGemmHarness)
