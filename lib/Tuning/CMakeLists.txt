add_tilegemm_library(TileGemmTuning MLIR
  DefaultSchedule.cpp
  Legality.cpp
  LINK TileGemmTarget)
