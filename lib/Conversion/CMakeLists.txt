add_tilegemm_library(TileGemmConversion MLIR
  HostToLLVM/Constants.cpp
  HostToLLVM/Guards.cpp
  HostToLLVM/Lifetimes.cpp
  HostToLLVM/LowerHostCode.cpp
  HostToLLVM/RuntimeCalls.cpp
  HostToLLVM/ShareLaunches.cpp
  HostToLLVM/VerifyHostCode.cpp
  LinalgToTile/BuildKernel.cpp
  LinalgToTile/Contraction.cpp
  LinalgToTile/Fusion.cpp
  LinalgToTile/Kernel.cpp
  LinalgToTile/Matrices.cpp
  LinalgToTile/NarrowTypes.cpp
  LinalgToTile/Normalize.cpp
  LinalgToTile/Polynomial.cpp
  LinalgToTile/RaiseLinalg.cpp
  LinalgToTile/Reader.cpp
  LinalgToTile/Remarks.cpp
  LinalgToTile/RowSums.cpp
  LinalgToTile/Shapes.cpp
  LinalgToTile/Sizes.cpp
  LinalgToTile/Space.cpp
  LinalgToTile/Storing.cpp
  LinalgToTile/Sums.cpp
  LinalgToTile/TensorOps.cpp
  LinalgToTile/Tensors.cpp
  ThreadsToBinary/Backend.cpp
  ThreadsToBinary/ConvertToNVVM.cpp
  ThreadsToBinary/Libdevice.cpp
  ThreadsToBinary/MathToNVVM.cpp
  ThreadsToBinary/OutlineKernels.cpp
  ThreadsToBinary/Serialize.cpp
  ThreadsToBinary/StartEarly.cpp
  TileToThreads/Addresses.cpp
  TileToThreads/Copies.cpp
  TileToThreads/DistributeThreads.cpp
  TileToThreads/Elementwise.cpp
  TileToThreads/ExpandFp8.cpp
  TileToThreads/ExpandMath.cpp
  TileToThreads/Formulas.cpp
  TileToThreads/GlobalMemory.cpp
  TileToThreads/Mma.cpp
  TileToThreads/PartialSums.cpp
  TileToThreads/Preconditions.cpp
  TileToThreads/Prefetch.cpp
  TileToThreads/RelaxBarriers.cpp
  TileToThreads/SharedMemory.cpp
  TileToThreads/Synchronization.cpp
  TileToThreads/ThreadBuilder.cpp
  TileToThreads/Unpack.cpp
  TileToThreads/Wgmma.cpp
  UpstreamToLLVM.cpp
  DEPENDS TileGemmConversionIncGen
  LINK TileGemmTransforms
  MLIRFuncToLLVM MLIRMathToLibm
  MLIRAffineToStandard MLIRArithToLLVM MLIRArithTransforms MLIRBytecodeWriter
  MLIRControlFlowToLLVM MLIRGPUDialect MLIRLinalgTransforms MLIRMathToLLVM
  MLIRMemRefToLLVM
  MLIRMemRefTransforms MLIRNVGPUToNVVM MLIRNVVMToLLVM MLIRSCFToControlFlow
  MLIRSCFTransforms MLIRTargetLLVMIRExport MLIRTensorTransforms
  MLIRMLProgramDialect MLIRTosaToArith MLIRUBToLLVM MLIRVectorToLLVM)
