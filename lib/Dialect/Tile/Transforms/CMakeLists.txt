add_tilegemm_library(TileGemmTransforms MLIR
  AllocateShared.cpp
  AssignLayouts.cpp
  Builders.cpp
  ControlFlow.cpp
  CreateLoops.cpp
  DeferStores.cpp
  Describe.cpp
  DistributeWork.cpp
  FitSwizzles.cpp
  FitToTarget.cpp
  FormRings.cpp
  FormTeams.cpp
  HintEviction.cpp
  HoistLoads.cpp
  LoadFragments.cpp
  LowerConversions.cpp
  LowerJoins.cpp
  LowerRings.cpp
  MatchSizes.cpp
  MergeMma.cpp
  Multicast.cpp
  OverlapMma.cpp
  PipelineLoops.cpp
  PrepareOperands.cpp
  Prologues.cpp
  PromoteToShared.cpp
  Registers.cpp
  ScatterJoins.cpp
  SelectSchedule.cpp
  SharedSum.cpp
  SimplifyBroadcasts.cpp
  SpecializeWarps.cpp
  SplitLaunch.cpp
  StageStores.cpp
  SubtileEpilogue.cpp
  SubtileProducts.cpp
  Variants.cpp
  WorkItems.cpp
  DEPENDS TileGemmTransformsIncGen
  LINK TileGemmTuning MLIRControlFlowDialect MLIRFuncDialect MLIRMathDialect
  MLIRMemRefDialect MLIRPass)
