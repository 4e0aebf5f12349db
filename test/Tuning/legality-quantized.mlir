// RUN: gemm-opt %s --tile-select-schedule --split-input-file --verify-diagnostics

module attributes {tile.target = "sm_90a"} {
  func.func @across_scales(%a: memref<8x256xf8E4M3FN>, %b: memref<256x8xf8E4M3FN>, %d: memref<8x8xf32>,
      %s: memref<8x4xf32>) {
    // expected-error @below {{illegal schedule: scales change every 64 elements of K, so the block tile's K must divide that, which 128 does not}}
    tile.gemm %a, %b outputs(%d : memref<8x8xf32>) scale_a(%s block [1, 64] : memref<8x4xf32>)
        schedule(<block = [64, 64, 128]>)
        : memref<8x256xf8E4M3FN>, memref<256x8xf8E4M3FN> {
    ^bb0(%sum: f32):
      tile.yield %sum : f32
    }
    return
  }
}

// -----

module attributes {tile.target = "sm_90a"} {
  func.func @part_of_a_chunk(%a: memref<8x64xf16>, %b: memref<8x8xi32>, %d: memref<8x8xf32>) {
    // expected-error @below {{illegal schedule: levels are unpacked 32 at a time, so the block tile's K must be a multiple of that, not 16}}
    tile.gemm %a, %b outputs(%d : memref<8x8xf32>) packed_b(si4) schedule(<block = [64, 64, 16]>)
        : memref<8x64xf16>, memref<8x8xi32>
        prologue_b {
    ^bb0(%level: f16):
      tile.yield %level : f16
    } {
    ^bb0(%sum: f32):
      tile.yield %sum : f32
    }
    return
  }
}

// -----

module attributes {tile.target = "sm_90a"} {
  func.func @grouped_teams(%a: memref<256x64xf16>, %b: memref<3x64x256xf16>, %d: memref<256x256xf32>,
      %o: memref<3xi32>) {
    // expected-error @below {{illegal schedule: a grouped product cannot have roles = ping_pong}}
    tile.gemm %a, %b outputs(%d : memref<256x256xf32>) groups(%o : memref<3xi32>)
        schedule(<block = [64, 64, 64], roles = ping_pong>)
        : memref<256x64xf16>, memref<3x64x256xf16> {
    ^bb0(%sum: f32):
      tile.yield %sum : f32
    }
    return
  }
}

// -----

module attributes {tile.target = "sm_90a"} {
  func.func @grouped_stream(%a: memref<256x64xf16>, %b: memref<3x64x256xf16>, %d: memref<256x256xf32>,
      %o: memref<3xi32>) {
    // expected-error @below {{illegal schedule: a grouped product can share K only within a cluster}}
    tile.gemm %a, %b outputs(%d : memref<256x256xf32>) groups(%o : memref<3xi32>)
        schedule(<work = stream_k>)
        : memref<256x64xf16>, memref<3x64x256xf16> {
    ^bb0(%sum: f32):
      tile.yield %sum : f32
    }
    return
  }
}

// -----

module attributes {tile.target = "sm_90a"} {
  func.func @shallow_scales(%a: memref<8x64xf8E4M3FN>, %b: memref<64x8xf8E4M3FN>, %d: memref<8x8xf32>,
      %s: memref<8x4xf32>) {
    // expected-error @below {{illegal schedule}}
    // expected-note @below {{the block tile's K must divide the 16 elements that share a scale; a multiple of 32 suits every instruction}}
    tile.gemm %a, %b outputs(%d : memref<8x8xf32>) scale_a(%s block [1, 16] : memref<8x4xf32>)
        : memref<8x64xf8E4M3FN>, memref<64x8xf8E4M3FN> {
    ^bb0(%sum: f32):
      tile.yield %sum : f32
    }
    return
  }
}
