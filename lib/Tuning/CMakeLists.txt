add_tilegemm_library(TileGemmTuning MLIR
  CostModel.cpp DefaultSchedule.cpp
  Legality.cpp Search.cpp
  LINK TileGemmTarget)
