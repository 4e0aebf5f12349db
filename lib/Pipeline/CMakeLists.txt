add_tilegemm_library(TileGemmPipeline MLIR
  Compiler.cpp
  Dialects.cpp
  Explain.cpp
  Input.cpp
  InputLimits.cpp
  Pipeline.cpp
  LINK TileGemmConversion
  MLIRBuiltinToLLVMIRTranslation MLIRGPUToLLVMIRTranslation
  MLIRLLVMToLLVMIRTranslation MLIRNVVMTarget MLIRNVVMToLLVMIRTranslation
  MLIRMLProgramDialect MLIRParser MLIRTosaDialect MLIRTransforms)
