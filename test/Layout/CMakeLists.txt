add_tilegemm_unittest(TileGemmLayoutTests
  ExamplesTest.cpp FragmentTest.cpp LawsTest.cpp SwizzleTest.cpp
  LINK TileGemmLayout)
