add_tilegemm_library(TileGemmDialect MLIR
  Attributes.cpp
  Dialect.cpp
  HostLevel.cpp
  Joins.cpp
  Packing.cpp
  PipelineLevel.cpp
  ProblemLevel.cpp
  ThreadLevel.cpp
  TileLevel.cpp
  Types.cpp
  Utils.cpp
  Verifiers.cpp
  DEPENDS TileGemmDialectIncGen
  LINK TileGemmLayout MLIRArithDialect MLIRLLVMDialect MLIRMathDialect MLIRSCFDialect)
