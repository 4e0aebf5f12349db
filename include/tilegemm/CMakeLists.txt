add_subdirectory(Dialect/Tile/IR)
add_subdirectory(Dialect/Tile/Transforms)
add_subdirectory(Conversion)
