// RUN: gemm-opt %s --split-input-file --verify-diagnostics --tile-select-schedule \
// RUN:   --tile-distribute-work

!tile = tensor<64x64xf32>
module attributes {tile.target = "sm_80"} {
  func.func @no_loop(%d: memref<64x64xf32>) {
    %c0 = arith.constant 0 : index
    %c64 = arith.constant 64 : index
    %zero = arith.constant 0.0 : f32
    tile.launch schedule(<split = 2>) {
      // expected-error @below {{K can be shared only by a program with a loop over it}}
      tile.for_tiles (%m, %n) in (%c64, %c64) step [64, 64] {
        %x = tile.fill %zero : !tile
        %y = tile.mma %x, %x, %x : !tile, !tile -> !tile
      }
    }
    return
  }
}

// -----

!tile = tensor<64x64xf32>
module attributes {tile.target = "sm_80"} {
  func.func @bound_of_a_tile(%d: memref<64x64xf32>) {
    %c0 = arith.constant 0 : index
    %c64 = arith.constant 64 : index
    %zero = arith.constant 0.0 : f32
    tile.launch schedule(<split = 2>) {
      tile.for_tiles (%m, %n) in (%c64, %c64) step [64, 64] {
        %zeros = tile.fill %zero : !tile
        %x = tile.load %d[%m, %n] : memref<64x64xf32> -> !tile
        // expected-error @below {{K can be shared only by a loop from 0, in constant steps}}
        %sum = scf.for %k = %m to %c64 step %c64 iter_args(%acc = %zeros) -> !tile {
          %next = tile.mma %x, %x, %acc : !tile, !tile -> !tile
          scf.yield %next : !tile
        }
        tile.store %sum, %d[%m, %n] : !tile, memref<64x64xf32>
      }
    }
    return
  }
}

// -----

!tile = tensor<64x64xf32>
module attributes {tile.target = "sm_80"} {
  func.func @starts_with_an_addend(%d: memref<64x64xf32>) {
    %c0 = arith.constant 0 : index
    %c64 = arith.constant 64 : index
    %zero = arith.constant 0.0 : f32
    tile.launch schedule(<split = 2>) {
      tile.for_tiles (%m, %n) in (%c64, %c64) step [64, 64] {
        %zeros = tile.fill %zero : !tile
        %x = tile.load %d[%m, %n] : memref<64x64xf32> -> !tile
        // expected-error @below {{K can be shared only by a loop that adds to like sums, from zero on}}
        %sum = scf.for %k = %c0 to %c64 step %c64 iter_args(%acc = %x) -> !tile {
          %next = tile.mma %x, %x, %acc : !tile, !tile -> !tile
          scf.yield %next : !tile
        }
        tile.store %sum, %d[%m, %n] : !tile, memref<64x64xf32>
      }
    }
    return
  }
}

// -----

!tile = tensor<64x64xf32>
module attributes {tile.target = "sm_80"} {
  func.func @scales_its_sum(%d: memref<64x64xf32>) {
    %c0 = arith.constant 0 : index
    %c64 = arith.constant 64 : index
    %zero = arith.constant 0.0 : f32
    tile.launch schedule(<split = 2>) {
      tile.for_tiles (%m, %n) in (%c64, %c64) step [64, 64] {
        %zeros = tile.fill %zero : !tile
        %x = tile.load %d[%m, %n] : memref<64x64xf32> -> !tile
        // expected-error @below {{K can be shared only by a loop that adds to like sums}}
        %sum = scf.for %k = %c0 to %c64 step %c64 iter_args(%acc = %zeros) -> !tile {
          %next = tile.mma %x, %x, %acc : !tile, !tile -> !tile
          %twice = tile.map %next : (!tile) -> !tile {
          ^bb0(%element: f32):
            %both = arith.addf %element, %element : f32
            tile.yield %both : f32
          }
          scf.yield %twice : !tile
        }
        tile.store %sum, %d[%m, %n] : !tile, memref<64x64xf32>
      }
    }
    return
  }
}

// -----

!tile = tensor<64x64xf32>
module attributes {tile.target = "sm_80"} {
  func.func @stores_early(%d: memref<64x64xf32>) {
    %c0 = arith.constant 0 : index
    %c64 = arith.constant 64 : index
    %zero = arith.constant 0.0 : f32
    tile.launch schedule(<split = 2>) {
      tile.for_tiles (%m, %n) in (%c64, %c64) step [64, 64] {
        %zeros = tile.fill %zero : !tile
        %x = tile.load %d[%m, %n] : memref<64x64xf32> -> !tile
        %sum = scf.for %k = %c0 to %c64 step %c64 iter_args(%acc = %zeros) -> !tile {
          %next = tile.mma %x, %x, %acc : !tile, !tile -> !tile
          // expected-error @below {{K can be shared only if every store follows the loop over it}}
          tile.store %x, %d[%k, %n] : !tile, memref<64x64xf32>
          scf.yield %next : !tile
        }
        tile.store %sum, %d[%m, %n] : !tile, memref<64x64xf32>
      }
    }
    return
  }
}

// -----

!tile = tensor<64x64xf32>
module attributes {tile.target = "sm_80"} {
  func.func @second_product(%d: memref<64x64xf32>) {
    %c0 = arith.constant 0 : index
    %c64 = arith.constant 64 : index
    %zero = arith.constant 0.0 : f32
    tile.launch schedule(<split = 2>) {
      tile.for_tiles (%m, %n) in (%c64, %c64) step [64, 64] {
        %zeros = tile.fill %zero : !tile
        %x = tile.load %d[%m, %n] : memref<64x64xf32> -> !tile
        %sum = scf.for %k = %c0 to %c64 step %c64 iter_args(%acc = %zeros) -> !tile {
          %next = tile.mma %x, %x, %acc : !tile, !tile -> !tile
          scf.yield %next : !tile
        }
        // expected-error @below {{K can be shared only if every product is in the loop over it}}
        %more = tile.mma %sum, %x, %zeros : !tile, !tile -> !tile
        tile.store %sum, %d[%m, %n] : !tile, memref<64x64xf32>
      }
    }
    return
  }
}
