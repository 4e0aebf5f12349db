add_tilegemm_library(TileGemmTransforms MLIR
  AllocateShared.cpp
  AssignLayouts.cpp
  Builders.cpp
  CreateLoops.cpp
  DistributeWork.cpp
  FitSwizzles.cpp
  FitToTarget.cpp
  FormRings.cpp
  HoistLoads.cpp
  LoadFragments.cpp
  LowerConversions.cpp
  LowerRings.cpp
  MergeMma.cpp
  Multicast.cpp
  OverlapMma.cpp
  PipelineLoops.cpp
  PrepareOperands.cpp
  Prologues.cpp
  PromoteToShared.cpp
  SelectSchedule.cpp
  SimplifyBroadcasts.cpp
  SpecializeWarps.cpp
  StageStores.cpp
  SubtileEpilogue.cpp
  DEPENDS TileGemmTransformsIncGen
  LINK TileGemmTuning MLIRAsmParser MLIRControlFlowDialect MLIRFuncDialect MLIRMemRefDialect MLIRPass)
