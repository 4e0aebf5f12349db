add_tilegemm_library(TileGemmPipeline MLIR
  CompileMarked.cpp
  Compiler.cpp
  Dialects.cpp
  Explain.cpp
  HostLinker.cpp
  HostObject.cpp
  Input.cpp
  InputLimits.cpp
  Invocation.cpp
  Pipeline.cpp
  LINK TileGemmConversion TileGemmTransformOps
  MLIRBufferizationDialect MLIRBuiltinToLLVMIRTranslation MLIRGPUToLLVMIRTranslation
  MLIRLLVMToLLVMIRTranslation MLIRNVVMTarget MLIRNVVMToLLVMIRTranslation
  MLIRMLProgramDialect MLIRParser MLIRTosaDialect MLIRTransforms)
