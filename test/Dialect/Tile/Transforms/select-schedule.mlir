// RUN: gemm-opt %s --tile-select-schedule --split-input-file --verify-diagnostics --mlir-print-local-scope | FileCheck %s

module attributes {tile.target = "sm_90a"} {
  // CHECK-LABEL: @given_fields_stay
  //   CHECK-NOT: scf.if
  //       CHECK: schedule(<cluster = [{{.+}}], block = [64, 128, 32], warp = [64, {{.+}}], mma = wgmma, copy = tma, stages = 3,
  //  CHECK-SAME: roles = {{.+}}, work = grid, group = {{.+}}, epilogue = [{{.+}}], store = {{.+}}>)
  func.func @given_fields_stay(%a: memref<?x?xf16>, %d: memref<?x?xf32>) {
    tile.gemm %a, %a outputs(%d : memref<?x?xf32>)
        schedule(<block = [64, 128, 32], stages = 3, work = grid>) : memref<?x?xf16>, memref<?x?xf16> {
    ^bb0(%sum: f32):
      tile.yield %sum : f32
    }
    return
  }

  // CHECK-LABEL: @dynamic_sizes_choose_at_launch
  //       CHECK: arith.cmpi ult
  //       CHECK: scf.if
  //  CHECK-NEXT:   tile.gemm {{.*}} block = [[TILE:\[[0-9, ]+\]]]
  //       CHECK: } else {
  //   CHECK-NOT:   block = [[TILE]]
  //       CHECK:   store =
  func.func @dynamic_sizes_choose_at_launch(%a: memref<?x?xf16>, %d: memref<?x?xf32>) {
    tile.gemm %a, %a outputs(%d : memref<?x?xf32>) : memref<?x?xf16>, memref<?x?xf16> {
    ^bb0(%sum: f32):
      tile.yield %sum : f32
    }
    return
  }

  // CHECK-LABEL: @tiles_name_the_block
  //       CHECK: tile.launch schedule(<{{.*}} block = [32, 32, 32], {{.*}} mma = mma_sync
  func.func @tiles_name_the_block(%half: f16, %zero: f32) {
    tile.launch {
      %a = tile.fill %half : tensor<32x32xf16>
      %acc = tile.fill %zero : tensor<32x32xf32>
      %sum = tile.mma %a, %a, %acc : tensor<32x32xf16>, tensor<32x32xf16> -> tensor<32x32xf32>
    }
    return
  }
}

// -----

module attributes {tile.target = "sm_80"} {
  func.func @block_contradicts_tiles(%zero: f32) {
    tile.launch schedule(<block = [64, 64, 32]>) {
      %a = tile.fill %zero : tensor<32x32xf32>
      // expected-error @below {{illegal schedule: 'block' must be this product's tile, [32, 32, 32]}}
      %sum = tile.mma %a, %a, %a : tensor<32x32xf32>, tensor<32x32xf32> -> tensor<32x32xf32>
    }
    return
  }
}
