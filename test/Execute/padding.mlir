// What lies past the edge of a matrix. A broadcast row that is shorter than the
// result gives zeros there, and a divisor of 0 there is no fault.

// RUN: split-file %s %t
// RUN: gemm-run %t/tiles.mlir --reference=%t/reference.mlir --check --device=sim

//--- tiles.mlir
!rows = memref<5x20xi32, strided<[0, 1]>>
!tile = tensor<16x32xi32>
func.func @f(%row: memref<20xi32>, %d: memref<9x20xi32>, %e: memref<5x20xi32>) {
  %rows = memref.reinterpret_cast %row to offset: [0], sizes: [5, 20], strides: [0, 1]
      : memref<20xi32> to !rows
  %c9 = arith.constant 9 : index
  %c20 = arith.constant 20 : index
  %dividend = arith.constant 1000 : i32
  tile.launch {
    tile.for_tiles (%m, %n) in (%c9, %c20) step [16, 32] {
      %x = tile.load %rows[%m, %n] : !rows -> !tile
      tile.store %x, %d[%m, %n] : !tile, memref<9x20xi32>
      %columns = tile.iota %n along 1 : !tile
      %y = tile.map %columns : (!tile) -> !tile {
      ^bb0(%column: i32):
        %size = arith.constant 20 : i32
        %divisor = arith.subi %size, %column : i32
        %quotient = arith.divsi %dividend, %divisor : i32
        tile.yield %quotient : i32
      }
      tile.store %y, %e[%m, %n] : !tile, memref<5x20xi32>
    }
  }
  return
}

//--- reference.mlir
!top = memref<5x20xi32, strided<[20, 1]>>
func.func @f(%row: memref<20xi32>, %d: memref<9x20xi32>, %e: memref<5x20xi32>) {
  %zero = arith.constant 0 : i32
  %size = arith.constant 20 : index
  %dividend = arith.constant 1000 : index
  linalg.fill ins(%zero : i32) outs(%d : memref<9x20xi32>)
  %top = memref.subview %d[0, 0] [5, 20] [1, 1] : memref<9x20xi32> to !top
  linalg.broadcast ins(%row : memref<20xi32>) outs(%top : !top) dimensions = [0]
  linalg.generic {indexing_maps = [affine_map<(m, n) -> (m, n)>],
                  iterator_types = ["parallel", "parallel"]} outs(%e : memref<5x20xi32>) {
  ^bb0(%unused: i32):
    %column = linalg.index 1 : index
    %divisor = arith.subi %size, %column : index
    %quotient = arith.divsi %dividend, %divisor : index
    %narrow = arith.index_cast %quotient : index to i32
    linalg.yield %narrow : i32
  }
  return
}
