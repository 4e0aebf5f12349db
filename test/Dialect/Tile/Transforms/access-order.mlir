// RUN: gemm-opt %s --split-input-file --verify-diagnostics -tile-prepare-operands | FileCheck %s

func.func @reloaded_by_a_loop(%d: memref<64x64xf32>, %n: index) {
  tile.launch {
    tile.for_tiles (%i, %j) in (%n, %n) step [64, 64] {
      scf.for %k = %i to %n step %n {
        // expected-error @+1 {{a kernel cannot load a matrix after storing it}}
        %x = tile.load %d[%i, %j] : memref<64x64xf32> -> tensor<64x64xf32>
        tile.store %x, %d[%i, %j] : tensor<64x64xf32>, memref<64x64xf32>
      }
    }
  }
  return
}

// -----

func.func @stored_twice(%d: memref<64x64xf32>, %n: index, %s: f32) {
  tile.launch {
    tile.for_tiles (%i, %j) in (%n, %n) step [64, 64] {
      %x = tile.fill %s : tensor<64x64xf32>
      %y = tile.fill %s : tensor<64x1xf32>
      tile.store %x, %d[%i, %j] : tensor<64x64xf32>, memref<64x64xf32>
      // expected-error @+1 {{a kernel cannot store an element twice}}
      tile.store %y, %d[%i, %j] : tensor<64x1xf32>, memref<64x64xf32>
    }
  }
  return
}

// -----

// A loop may update one tile after another, in whichever matrix the host picks.
// CHECK-LABEL: @updated_along_a_loop
// CHECK-SAME: {tile.written}, %{{.*}} {tile.written}, %{{.*}}: memref<64x64xf32>, %
func.func @updated_along_a_loop(%c: memref<64x64xf32>, %d: memref<64x64xf32>,
                                %unused: memref<64x64xf32>, %n: index, %first: i1) {
  %either = arith.select %first, %c, %d : memref<64x64xf32>
  tile.launch {
    tile.for_tiles (%i, %j) in (%n, %n) step [64, 64] {
      scf.for %k = %i to %n step %n {
        %x = tile.load %either[%i, %k] : memref<64x64xf32> -> tensor<64x64xf32>
        tile.store %x, %either[%i, %k] : tensor<64x64xf32>, memref<64x64xf32>
      }
    }
  }
  return
}
