// RUN: gemm-opt %s --split-input-file --tile-select-schedule --tile-create-loops \
// RUN:   --tile-prepare-operands --tile-distribute-work --tile-promote-to-shared | FileCheck %s

module attributes {tile.target = "sm_75"} {
  // CHECK-LABEL: @turing_f16(
  //       CHECK: using <mma_sync [16, 8, 8]>
  func.func @turing_f16(%a: memref<512x512xf16>, %d: memref<512x512xf32>) {
    tile.gemm %a, %a outputs(%d : memref<512x512xf32>)
        schedule(<block = [64, 64, 32], warp = [32, 32]>)
        : memref<512x512xf16>, memref<512x512xf16> {
    ^bb0(%sum: f32):
      tile.yield %sum : f32
    }
    return
  }

  // CHECK-LABEL: @turing_i8(
  //       CHECK: using <mma_sync [8, 8, 16]>
  func.func @turing_i8(%a: memref<512x512xi8>, %d: memref<512x512xi32>) {
    tile.gemm %a, %a outputs(%d : memref<512x512xi32>)
        schedule(<block = [64, 64, 32], warp = [32, 32]>)
        : memref<512x512xi8>, memref<512x512xi8> {
    ^bb0(%sum: i32):
      tile.yield %sum : i32
    }
    return
  }
}

// -----

module attributes {tile.target = "sm_80"} {
  // CHECK-LABEL: @ampere_bf16(
  //       CHECK: using <mma_sync [16, 8, 16]>
  func.func @ampere_bf16(%a: memref<512x512xbf16>, %d: memref<512x512xf32>) {
    tile.gemm %a, %a outputs(%d : memref<512x512xf32>)
        schedule(<block = [64, 64, 32], warp = [32, 32]>)
        : memref<512x512xbf16>, memref<512x512xbf16> {
    ^bb0(%sum: f32):
      tile.yield %sum : f32
    }
    return
  }

  // CHECK-LABEL: @ampere_i8(
  //       CHECK: using <mma_sync [16, 8, 32]>
  func.func @ampere_i8(%a: memref<512x512xi8>, %d: memref<512x512xi32>) {
    tile.gemm %a, %a outputs(%d : memref<512x512xi32>)
        schedule(<block = [64, 64, 32], warp = [32, 32]>)
        : memref<512x512xi8>, memref<512x512xi8> {
    ^bb0(%sum: i32):
      tile.yield %sum : i32
    }
    return
  }

  // CHECK-LABEL: @ampere_tf32(
  //       CHECK: using <mma_sync [16, 8, 8]>
  func.func @ampere_tf32(%a: memref<512x512xf32>, %d: memref<512x512xf32>) {
    tile.gemm %a, %a outputs(%d : memref<512x512xf32>)
        schedule(<block = [64, 64, 32], warp = [32, 32]>) {tf32}
        : memref<512x512xf32>, memref<512x512xf32> {
    ^bb0(%sum: f32):
      tile.yield %sum : f32
    }
    return
  }

  // CHECK-LABEL: @ampere_f32(
  //       CHECK: using <fma [4, 32, 4]>
  func.func @ampere_f32(%a: memref<512x512xf32>, %d: memref<512x512xf32>) {
    tile.gemm %a, %a outputs(%d : memref<512x512xf32>)
        schedule(<block = [64, 64, 32], warp = [32, 32]>)
        : memref<512x512xf32>, memref<512x512xf32> {
    ^bb0(%sum: f32):
      tile.yield %sum : f32
    }
    return
  }

  // CHECK-LABEL: @ampere_f64(
  //       CHECK: using <mma_sync [8, 8, 4]>
  func.func @ampere_f64(%a: memref<512x512xf64>, %d: memref<512x512xf64>) {
    tile.gemm %a, %a outputs(%d : memref<512x512xf64>)
        schedule(<block = [64, 64, 32], warp = [32, 32]>)
        : memref<512x512xf64>, memref<512x512xf64> {
    ^bb0(%sum: f64):
      tile.yield %sum : f64
    }
    return
  }
}

// -----

module attributes {tile.target = "sm_89"} {
  // CHECK-LABEL: @ada_fp8(
  //       CHECK: using <mma_sync [16, 8, 32]>
  func.func @ada_fp8(%a: memref<512x512xf8E4M3FN>, %d: memref<512x512xf32>) {
    tile.gemm %a, %a outputs(%d : memref<512x512xf32>)
        schedule(<block = [64, 64, 32], warp = [32, 32]>)
        : memref<512x512xf8E4M3FN>, memref<512x512xf8E4M3FN> {
    ^bb0(%sum: f32):
      tile.yield %sum : f32
    }
    return
  }
}

// -----

module attributes {tile.target = "sm_90a"} {
  // CHECK-LABEL: @hopper_f16(
  //       CHECK: using <wgmma [64, 208, 16]>
  func.func @hopper_f16(%a: memref<512x512xf16>, %d: memref<512x512xf32>) {
    tile.gemm %a, %a outputs(%d : memref<512x512xf32>)
        schedule(<block = [64, 208, 64], warp = [64, 208]>)
        : memref<512x512xf16>, memref<512x512xf16> {
    ^bb0(%sum: f32):
      tile.yield %sum : f32
    }
    return
  }

  // CHECK-LABEL: @hopper_i8(
  //       CHECK: using <wgmma [64, 24, 32]>
  func.func @hopper_i8(%a: memref<512x512xi8>, %d: memref<512x512xi32>) {
    tile.gemm %a, %a outputs(%d : memref<512x512xi32>)
        schedule(<block = [64, 24, 32], warp = [64, 24]>)
        : memref<512x512xi8>, memref<512x512xi8> {
    ^bb0(%sum: i32):
      tile.yield %sum : i32
    }
    return
  }

  // CHECK-LABEL: @hopper_tf32(
  //       CHECK: using <wgmma [64, 64, 8]>
  func.func @hopper_tf32(%a: memref<512x512xf32>, %d: memref<512x512xf32>) {
    tile.gemm %a, %a outputs(%d : memref<512x512xf32>)
        schedule(<block = [64, 64, 32], warp = [64, 64]>) {tf32}
        : memref<512x512xf32>, memref<512x512xf32> {
    ^bb0(%sum: f32):
      tile.yield %sum : f32
    }
    return
  }

  // CHECK-LABEL: @hopper_f64(
  //       CHECK: using <mma_sync [16, 8, {{4|8|16}}]>
  func.func @hopper_f64(%a: memref<512x512xf64>, %d: memref<512x512xf64>) {
    tile.gemm %a, %a outputs(%d : memref<512x512xf64>)
        schedule(<block = [64, 64, 32], warp = [32, 32]>)
        : memref<512x512xf64>, memref<512x512xf64> {
    ^bb0(%sum: f64):
      tile.yield %sum : f64
    }
    return
  }
}
