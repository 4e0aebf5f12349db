// RUN: gemm-opt %s --tile-select-schedule --split-input-file --verify-diagnostics

module attributes {tile.target = "sm_75"} {
  func.func @cp_async(%a: memref<512x512xf16>, %d: memref<512x512xf32>) {
    // expected-error @below {{illegal schedule: sm_75 has no cp_async; try copy = plain}}
    tile.gemm %a, %a outputs(%d : memref<512x512xf32>)
        schedule(<copy = cp_async>)
        : memref<512x512xf16>, memref<512x512xf16> {
    ^bb0(%sum: f32):
      tile.yield %sum : f32
    }
    return
  }
}

// -----

module attributes {tile.target = "sm_75"} {
  func.func @no_stage_fits(%a: memref<512x512xf16>, %d: memref<512x512xf32>) {
    // expected-error @below {{illegal schedule: needs 131072 bytes of shared memory; sm_75 has 65536; try a smaller block tile}}
    tile.gemm %a, %a outputs(%d : memref<512x512xf32>)
        schedule(<block = [128, 128, 256], warp = [64, 64], stages = 1, store = direct>)
        : memref<512x512xf16>, memref<512x512xf16> {
    ^bb0(%sum: f32):
      tile.yield %sum : f32
    }
    return
  }
}

// -----

module attributes {tile.target = "sm_80"} {
  func.func @tma_copy(%a: memref<512x512xf16>, %d: memref<512x512xf32>) {
    // expected-error @below {{illegal schedule: sm_80 has no tma}}
    tile.gemm %a, %a outputs(%d : memref<512x512xf32>)
        schedule(<copy = tma>)
        : memref<512x512xf16>, memref<512x512xf16> {
    ^bb0(%sum: f32):
      tile.yield %sum : f32
    }
    return
  }
}

// -----

module attributes {tile.target = "sm_80"} {
  func.func @tma_store(%a: memref<512x512xf16>, %d: memref<512x512xf32>) {
    // expected-error @below {{illegal schedule: sm_80 has no tma}}
    tile.gemm %a, %a outputs(%d : memref<512x512xf32>)
        schedule(<store = tma>)
        : memref<512x512xf16>, memref<512x512xf16> {
    ^bb0(%sum: f32):
      tile.yield %sum : f32
    }
    return
  }
}

// -----

module attributes {tile.target = "sm_80"} {
  func.func @uneven_warps(%a: memref<512x512xf16>, %d: memref<512x512xf32>) {
    // expected-error @below {{illegal schedule: the warp tile 48x64 does not divide the block tile 128x128}}
    tile.gemm %a, %a outputs(%d : memref<512x512xf32>)
        schedule(<block = [128, 128, 32], warp = [48, 64]>)
        : memref<512x512xf16>, memref<512x512xf16> {
    ^bb0(%sum: f32):
      tile.yield %sum : f32
    }
    return
  }
}

// -----

module attributes {tile.target = "sm_80"} {
  func.func @threads(%a: memref<512x512xf16>, %d: memref<512x512xf32>) {
    // expected-error @below {{illegal schedule: needs 2048 threads; a block has at most 1024; try a larger warp tile}}
    tile.gemm %a, %a outputs(%d : memref<512x512xf32>)
        schedule(<block = [256, 256, 32], warp = [32, 32]>)
        : memref<512x512xf16>, memref<512x512xf16> {
    ^bb0(%sum: f32):
      tile.yield %sum : f32
    }
    return
  }
}

// -----

module attributes {tile.target = "sm_80"} {
  // 24 spare, 256 sums and 48 for operands.
  func.func @registers(%a: memref<512x512xf16>, %d: memref<512x512xf32>) {
    // expected-error @below {{illegal schedule: needs 328 registers a thread; with 64 threads there are 255; try a smaller warp tile}}
    tile.gemm %a, %a outputs(%d : memref<512x512xf32>)
        schedule(<block = [128, 128, 32], warp = [128, 64]>)
        : memref<512x512xf16>, memref<512x512xf16> {
    ^bb0(%sum: f32):
      tile.yield %sum : f32
    }
    return
  }
}

// -----

module attributes {tile.target = "sm_80"} {
  // 24 spare, 2 * 128 for sums and 32 for operands.
  func.func @double_registers(%a: memref<512x512xf64>, %d: memref<512x512xf64>) {
    // expected-error @below {{illegal schedule: needs 312 registers a thread; with 32 threads there are 255}}
    tile.gemm %a, %a outputs(%d : memref<512x512xf64>)
        schedule(<block = [64, 64, 16], warp = [64, 64]>)
        : memref<512x512xf64>, memref<512x512xf64> {
    ^bb0(%sum: f64):
      tile.yield %sum : f64
    }
    return
  }
}

// -----

module attributes {tile.target = "sm_80"} {
  func.func @epilogue_divides(%a: memref<512x512xf16>, %d: memref<512x512xf32>) {
    // expected-error @below {{illegal schedule: the epilogue subtile 128x48 must divide the block tile 128x128, and take equal parts from every thread}}
    tile.gemm %a, %a outputs(%d : memref<512x512xf32>)
        schedule(<block = [128, 128, 32], warp = [64, 64], epilogue = [128, 48]>)
        : memref<512x512xf16>, memref<512x512xf16> {
    ^bb0(%sum: f32):
      tile.yield %sum : f32
    }
    return
  }
}

// -----

module attributes {tile.target = "sm_90a"} {
  func.func @roles_without_tma(%a: memref<512x512xf16>, %d: memref<512x512xf32>) {
    // expected-error @below {{illegal schedule: roles = specialized needs copy = tma}}
    tile.gemm %a, %a outputs(%d : memref<512x512xf32>)
        schedule(<roles = specialized, copy = cp_async>)
        : memref<512x512xf16>, memref<512x512xf16> {
    ^bb0(%sum: f32):
      tile.yield %sum : f32
    }
    return
  }
}

// -----

module attributes {tile.target = "sm_90a"} {
  func.func @cluster_without_tma(%a: memref<512x512xf16>, %d: memref<512x512xf32>) {
    // expected-error @below {{illegal schedule: a cluster needs copy = tma}}
    tile.gemm %a, %a outputs(%d : memref<512x512xf32>)
        schedule(<cluster = [2, 1], copy = plain>)
        : memref<512x512xf16>, memref<512x512xf16> {
    ^bb0(%sum: f32):
      tile.yield %sum : f32
    }
    return
  }
}

// -----

module attributes {tile.target = "sm_90a"} {
  func.func @large_cluster(%a: memref<512x512xf16>, %d: memref<512x512xf32>) {
    // expected-error @below {{illegal schedule: a cluster has at most 8 blocks, not 16}}
    tile.gemm %a, %a outputs(%d : memref<512x512xf32>)
        schedule(<cluster = [4, 4]>)
        : memref<512x512xf16>, memref<512x512xf16> {
    ^bb0(%sum: f32):
      tile.yield %sum : f32
    }
    return
  }
}

// -----

module attributes {tile.target = "sm_90a"} {
  func.func @tf32_without_tma(%a: memref<512x512xf32>, %d: memref<512x512xf32>) {
    // expected-error @below {{illegal schedule: wgmma on tf32 needs copy = tma, which does the rounding}}
    tile.gemm %a, %a outputs(%d : memref<512x512xf32>)
        schedule(<mma = wgmma, copy = cp_async>) {tf32}
        : memref<512x512xf32>, memref<512x512xf32> {
    ^bb0(%sum: f32):
      tile.yield %sum : f32
    }
    return
  }
}

// -----

module attributes {tile.target = "sm_90a"} {
  func.func @deep_fp8(%a: memref<512x512xf8E4M3FN>, %d: memref<512x512xf32>) {
    // expected-error @below {{illegal schedule: fp8 sums are promoted once a block tile, so its K is at most 128, not 256}}
    tile.gemm %a, %a outputs(%d : memref<512x512xf32>)
        schedule(<block = [64, 64, 256]>)
        : memref<512x512xf8E4M3FN>, memref<512x512xf8E4M3FN> {
    ^bb0(%sum: f32):
      tile.yield %sum : f32
    }
    return
  }
}

// -----

module attributes {tile.target = "sm_90a"} {
  func.func @one_stage(%a: memref<512x512xf16>, %d: memref<512x512xf32>) {
    // expected-error @below {{illegal schedule: wgmma needs at least 2 stages}}
    tile.gemm %a, %a outputs(%d : memref<512x512xf32>)
        schedule(<mma = wgmma, stages = 1>)
        : memref<512x512xf16>, memref<512x512xf16> {
    ^bb0(%sum: f32):
      tile.yield %sum : f32
    }
    return
  }
}

// -----

module attributes {tile.target = "sm_90a"} {
  func.func @partial_swizzle(%a: memref<512x512xf64>, %d: memref<512x512xf64>) {
    // expected-error @below {{illegal schedule: copy = tma needs a block tile in multiples of 8}}
    tile.gemm %a, %a outputs(%d : memref<512x512xf64>)
        schedule(<block = [64, 64, 4], copy = tma>)
        : memref<512x512xf64>, memref<512x512xf64> {
    ^bb0(%sum: f64):
      tile.yield %sum : f64
    }
    return
  }
}

// -----

module attributes {tile.target = "sm_90a"} {
  func.func @producer_threads_count(%a: memref<512x512xf16>, %d: memref<512x512xf32>) {
    // expected-error @below {{illegal schedule: needs 1152 threads; a block has at most 1024}}
    tile.gemm %a, %a outputs(%d : memref<512x512xf32>)
        schedule(<block = [256, 256, 64], warp = [64, 128], roles = specialized>)
        : memref<512x512xf16>, memref<512x512xf16> {
    ^bb0(%sum: f32):
      tile.yield %sum : f32
    }
    return
  }
}

// -----

module attributes {tile.target = "sm_90a"} {
  // Five warpgroups start with 96 each, and the producer keeps 24.
  func.func @traded_registers(%a: memref<512x512xf16>, %d: memref<512x512xf32>) {
    // expected-error @below {{illegal schedule: needs 152 registers a thread; with 640 threads there are 112}}
    tile.gemm %a, %a outputs(%d : memref<512x512xf32>)
        schedule(<block = [256, 256, 64], warp = [64, 256], roles = specialized>)
        : memref<512x512xf16>, memref<512x512xf16> {
    ^bb0(%sum: f32):
      tile.yield %sum : f32
    }
    return
  }
}

// -----

module attributes {tile.target = "sm_90a"} {
  func.func @fp8_partial_sums(%a: memref<512x512xf8E5M2>, %d: memref<512x512xf32>) {
    // expected-error @below {{illegal schedule: needs 280 registers a thread; with 384 threads there are 232}}
    tile.gemm %a, %a outputs(%d : memref<512x512xf32>)
        schedule(<block = [128, 256, 128], warp = [64, 256], roles = specialized>)
        : memref<512x512xf8E5M2>, memref<512x512xf8E5M2> {
    ^bb0(%sum: f32):
      tile.yield %sum : f32
    }
    return
  }
}

// -----

module attributes {tile.target = "sm_90a"} {
  func.func @epilogue_of_one_warpgroup(%a: memref<512x512xf16>, %d: memref<512x512xf32>) {
    // expected-error @below {{illegal schedule: the epilogue subtile 64x128 must divide the block tile 128x128, and take equal parts from every thread}}
    tile.gemm %a, %a outputs(%d : memref<512x512xf32>)
        schedule(<block = [128, 128, 64], warp = [64, 128], epilogue = [64, 128]>)
        : memref<512x512xf16>, memref<512x512xf16> {
    ^bb0(%sum: f32):
      tile.yield %sum : f32
    }
    return
  }
}

// -----

module attributes {tile.target = "sm_90a"} {
  // 6 * (49152 + 16) for the ring, and two staging buffers of 16384.
  func.func @shared_memory(%a: memref<512x512xf16>, %d: memref<512x512xf32>) {
    // expected-error @below {{illegal schedule: needs 327776 bytes of shared memory; sm_90a has 232448; try stages = 4}}
    tile.gemm %a, %a outputs(%d : memref<512x512xf32>)
        schedule(<block = [128, 256, 64], warp = [64, 256], stages = 6, epilogue = [128, 32], store = tma>)
        : memref<512x512xf16>, memref<512x512xf16> {
    ^bb0(%sum: f32):
      tile.yield %sum : f32
    }
    return
  }
}
