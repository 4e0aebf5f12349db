add_tilegemm_unittest(TileGemmLayoutTests
  ExamplesTest.cpp LawsTest.cpp SwizzleTest.cpp
  LINK TileGemmLayout)
