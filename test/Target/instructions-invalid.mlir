// RUN: gemm-opt %s --tile-select-schedule --split-input-file --verify-diagnostics

module attributes {tile.target = "sm_75"} {
  func.func @bf16(%a: memref<512x512xbf16>, %d: memref<512x512xf32>) {
    // expected-error @below {{illegal schedule: sm_75 has no mma_sync for bf16}}
    tile.gemm %a, %a outputs(%d : memref<512x512xf32>)
        schedule(<mma = mma_sync>)
        : memref<512x512xbf16>, memref<512x512xbf16> {
    ^bb0(%sum: f32):
      tile.yield %sum : f32
    }
    return
  }
}

// -----

module attributes {tile.target = "sm_75"} {
  func.func @tf32(%a: memref<512x512xf32>, %d: memref<512x512xf32>) {
    // expected-error @below {{illegal schedule: sm_75 has no mma_sync for tf32}}
    tile.gemm %a, %a outputs(%d : memref<512x512xf32>)
        schedule(<mma = mma_sync>) {tf32}
        : memref<512x512xf32>, memref<512x512xf32> {
    ^bb0(%sum: f32):
      tile.yield %sum : f32
    }
    return
  }
}

// -----

module attributes {tile.target = "sm_80"} {
  func.func @wgmma(%a: memref<512x512xf16>, %d: memref<512x512xf32>) {
    // expected-error @below {{illegal schedule: sm_80 has no wgmma for f16}}
    tile.gemm %a, %a outputs(%d : memref<512x512xf32>)
        schedule(<mma = wgmma>)
        : memref<512x512xf16>, memref<512x512xf16> {
    ^bb0(%sum: f32):
      tile.yield %sum : f32
    }
    return
  }
}

// -----

module attributes {tile.target = "sm_80"} {
  func.func @fp8(%a: memref<512x512xf8E5M2>, %d: memref<512x512xf32>) {
    // expected-error @below {{illegal schedule: sm_80 has no mma_sync for f8E5M2}}
    tile.gemm %a, %a outputs(%d : memref<512x512xf32>)
        schedule(<mma = mma_sync>)
        : memref<512x512xf8E5M2>, memref<512x512xf8E5M2> {
    ^bb0(%sum: f32):
      tile.yield %sum : f32
    }
    return
  }
}

// -----

module attributes {tile.target = "sm_80"} {
  func.func @true_f32(%a: memref<512x512xf32>, %d: memref<512x512xf32>) {
    // expected-error @below {{illegal schedule: sm_80 has no mma_sync for f32}}
    tile.gemm %a, %a outputs(%d : memref<512x512xf32>)
        schedule(<mma = mma_sync>)
        : memref<512x512xf32>, memref<512x512xf32> {
    ^bb0(%sum: f32):
      tile.yield %sum : f32
    }
    return
  }
}

// -----

module attributes {tile.target = "sm_80"} {
  func.func @fma_on_halves(%a: memref<512x512xf16>, %d: memref<512x512xf32>) {
    // expected-error @below {{illegal schedule: sm_80 has no fma for f16}}
    tile.gemm %a, %a outputs(%d : memref<512x512xf32>)
        schedule(<mma = fma>)
        : memref<512x512xf16>, memref<512x512xf16> {
    ^bb0(%sum: f32):
      tile.yield %sum : f32
    }
    return
  }
}

// -----

module attributes {tile.target = "sm_80"} {
  func.func @depth(%a: memref<512x512xf16>, %d: memref<512x512xf32>) {
    // expected-error @below {{illegal schedule: mma_sync multiplies 16x8x16 at a time, which does not divide the warp tile 32x32x24}}
    tile.gemm %a, %a outputs(%d : memref<512x512xf32>)
        schedule(<block = [64, 64, 24], warp = [32, 32]>)
        : memref<512x512xf16>, memref<512x512xf16> {
    ^bb0(%sum: f32):
      tile.yield %sum : f32
    }
    return
  }
}

// -----

module attributes {tile.target = "sm_80"} {
  // A thread reads four columns of this B at a time.
  func.func @fma_width(%a: memref<512x512xf32>, %d: memref<512x512xf32>) {
    // expected-error @below {{illegal schedule: fma multiplies 4x32x4 at a time, which does not divide the warp tile 32x16x16}}
    tile.gemm %a, %a outputs(%d : memref<512x512xf32>)
        schedule(<block = [64, 64, 16], warp = [32, 16]>)
        : memref<512x512xf32>, memref<512x512xf32> {
    ^bb0(%sum: f32):
      tile.yield %sum : f32
    }
    return
  }
}

// -----

module attributes {tile.target = "sm_90a"} {
  func.func @f64(%a: memref<512x512xf64>, %d: memref<512x512xf64>) {
    // expected-error @below {{illegal schedule: sm_90a has no wgmma for f64}}
    tile.gemm %a, %a outputs(%d : memref<512x512xf64>)
        schedule(<mma = wgmma>)
        : memref<512x512xf64>, memref<512x512xf64> {
    ^bb0(%sum: f64):
      tile.yield %sum : f64
    }
    return
  }
}

// -----

module attributes {tile.target = "sm_90a"} {
  func.func @rows(%a: memref<512x512xf16>, %d: memref<512x512xf32>) {
    // expected-error @below {{illegal schedule: wgmma multiplies 64x64x16 at a time, which does not divide the warp tile 32x64x64}}
    tile.gemm %a, %a outputs(%d : memref<512x512xf32>)
        schedule(<block = [64, 64, 64], warp = [32, 64], mma = wgmma>)
        : memref<512x512xf16>, memref<512x512xf16> {
    ^bb0(%sum: f32):
      tile.yield %sum : f32
    }
    return
  }
}

// -----

module attributes {tile.target = "sm_90a"} {
  func.func @columns(%a: memref<512x512xf16>, %d: memref<512x512xf32>) {
    // expected-error @below {{illegal schedule: wgmma needs a warp tile whose N is a multiple of 8, not 20}}
    tile.gemm %a, %a outputs(%d : memref<512x512xf32>)
        schedule(<block = [64, 20, 64], warp = [64, 20]>)
        : memref<512x512xf16>, memref<512x512xf16> {
    ^bb0(%sum: f32):
      tile.yield %sum : f32
    }
    return
  }
}

// -----

module attributes {tile.target = "sm_90a"} {
  func.func @integer_columns(%a: memref<512x512xi8>, %d: memref<512x512xi32>) {
    // expected-error @below {{illegal schedule: wgmma needs a warp tile whose N is a multiple of 16, not 40}}
    tile.gemm %a, %a outputs(%d : memref<512x512xi32>)
        schedule(<block = [64, 40, 64], warp = [64, 40]>)
        : memref<512x512xi8>, memref<512x512xi8> {
    ^bb0(%sum: i32):
      tile.yield %sum : i32
    }
    return
  }
}
