add_tilegemm_library(TileGemmTuning MLIR
  Candidates.cpp
  CostModel.cpp
  Database.cpp
  DefaultSchedule.cpp
  Fields.cpp
  Hints.cpp Invariance.cpp
  Legality.cpp
  Search.cpp
  Shortlist.cpp
  LINK TileGemmTarget MLIRAsmParser)
