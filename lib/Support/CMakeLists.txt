add_tilegemm_library(TileGemmSupport Installation.cpp OutputFile.cpp
  LINK LLVMSupport ${CMAKE_DL_LIBS})
