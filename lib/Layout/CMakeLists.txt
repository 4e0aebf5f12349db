add_tilegemm_library(TileGemmLayout Algebra.cpp Fragment.cpp Layout.cpp)
# Passes evaluate layouts once for every element of a tile.
target_compile_options(TileGemmLayout PRIVATE $<$<CONFIG:Release>:-O2>)
