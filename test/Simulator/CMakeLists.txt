add_tilegemm_unittest(SimulatorTest
  DataMovementTest.cpp
  Harness.cpp
  SynchronizationTest.cpp
  TensorCoreTest.cpp
  LINK TileGemmSimulator)
