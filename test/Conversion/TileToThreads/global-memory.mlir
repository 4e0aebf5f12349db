// RUN: gemm-opt %s --tile-distribute-threads --canonicalize --cse --split-input-file | FileCheck %s

#runs = #tile.fragment<threads = (32):([1, 0]), values = (4):([0, 1])>
!tile = tensor<32x4xf32, #runs>

module attributes {tile.target = "sm_80"} {
  // CHECK-LABEL: @aligned_runs_move_at_once
  //       CHECK: scf.if
  //  CHECK-NEXT:   llvm.load {{.*}} {alignment = 16 : i64} : !llvm.ptr<1> -> vector<4xf32>
  //   CHECK-NOT: llvm.load
  //       CHECK: scf.if
  //       CHECK:   llvm.store {{.*}} {alignment = 16 : i64}
  //   CHECK-NOT: llvm.store
  func.func @aligned_runs_move_at_once(%any: memref<?x?xf32>, %i: index) {
    %c0 = arith.constant 0 : index
    %a = tile.require_aligned %any along 1 : memref<?x?xf32>
    tile.launch clusters(%i) threads(32) {
      %x = tile.load %a[%i, %c0] : memref<?x?xf32> -> !tile
      tile.store %x, %a[%c0, %c0] : !tile, memref<?x?xf32>
    }
    return
  }

  // The matrix is aligned, but the tile may start anywhere.
  //   CHECK-LABEL: @other_elements_move_alone
  // CHECK-COUNT-4: llvm.load {{.*}} -> f32
  // CHECK-COUNT-4: llvm.store {{.*}} {alignment = 4 : i64}
  func.func @other_elements_move_alone(%any: memref<?x?xf32>, %i: index) {
    %a = tile.require_aligned %any along 1 : memref<?x?xf32>
    tile.launch clusters(%i) threads(32) {
      %x = tile.load %a[%i, %i] : memref<?x?xf32> -> !tile
      tile.store %x, %a[%i, %i] : !tile, memref<?x?xf32>
    }
    return
  }

  // Four columns of one element. The tile may still pass the matrix's edge.
  //   CHECK-LABEL: @repeated_elements_are_loaded_once
  //         CHECK: llvm.load
  //     CHECK-NOT: llvm.load
  // CHECK-COUNT-4: arith.select
  func.func @repeated_elements_are_loaded_once(%a: memref<?x?xf32, strided<[1, 0]>>, %d: memref<?x?xf32>, %i: index) {
    tile.launch clusters(%i) threads(32) {
      %x = tile.load %a[%i, %i] : memref<?x?xf32, strided<[1, 0]>> -> !tile
      tile.store %x, %d[%i, %i] : !tile, memref<?x?xf32>
    }
    return
  }

  // CHECK-LABEL: @and_not_masked_within_the_matrix
  //       CHECK: llvm.load
  //   CHECK-NOT: {{llvm.load|arith.select}}
  func.func @and_not_masked_within_the_matrix(%a: memref<?x4xf32, strided<[1, 0]>>, %d: memref<?x?xf32>, %i: index) {
    %c0 = arith.constant 0 : index
    tile.launch clusters(%i) threads(32) {
      %x = tile.load %a[%i, %c0] : memref<?x4xf32, strided<[1, 0]>> -> !tile
      tile.store %x, %d[%i, %i] : !tile, memref<?x?xf32>
    }
    return
  }
}
