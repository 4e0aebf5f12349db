add_tilegemm_unittest(TileGemmHarnessTests CheckTest.cpp TensorTest.cpp LINK TileGemmHarness)

add_tilegemm_unittest(TileGemmReferenceTests BoundsTest.cpp ReferenceTest.cpp
  LINK TileGemmExecution MLIRParser)
