// RUN: gemm-opt %s --tile-select-schedule --split-input-file --mlir-print-local-scope | FileCheck %s

!a = memref<8192x4096xf8E4M3FN>
!b = memref<4096x8192xf8E4M3FN, strided<[1, 4096]>>

// A third warpgroup multiplies while the others promote their sums.
// CHECK-LABEL: @promoted
//       CHECK: block = [192, 128, 128], warp = [64, 128]
module attributes {tile.target = "sm_90a"} {
  func.func @promoted(%a: !a, %b: !b, %d: memref<8192x8192xbf16>) {
    tile.gemm %a, %b outputs(%d : memref<8192x8192xbf16>) : !a, !b {
    ^bb0(%sum: f32):
      %y = arith.truncf %sum : f32 to bf16
      tile.yield %y : bf16
    }
    return
  }
}

// -----

!words = memref<8x64xi32, strided<[1, 8]>>

// sm_75 multiplies bf16 as f32, of which a line is less than a chunk of levels.
// CHECK-LABEL: @whole_chunks
//       CHECK: block = [{{[0-9]+}}, {{[0-9]+}}, 32]
module attributes {tile.target = "sm_75"} {
  func.func @whole_chunks(%a: memref<64x64xf32>, %b: !words, %d: memref<64x64xf32>) {
    tile.gemm %a, %b outputs(%d : memref<64x64xf32>) packed_b(si4) : memref<64x64xf32>, !words
        prologue_b {
    ^bb0(%level: bf16):
      %wide = arith.extf %level : bf16 to f32
      tile.yield %wide : f32
    } {
    ^bb0(%sum: f32):
      tile.yield %sum : f32
    }
    return
  }
}

// -----

!experts = memref<64x2048x1408xbf16, strided<[2883584, 1, 2048]>>

// The mean group fills one tile, so larger ones read their weights again.
// CHECK-LABEL: @experts_stay_in_the_cache
//       CHECK: block = [128,
//   CHECK-NOT: evict
module attributes {tile.target = "sm_90a"} {
  func.func @experts_stay_in_the_cache(%a: memref<8192x2048xbf16>, %b: !experts, %ends: memref<64xi32>,
                                       %d: memref<8192x1408xbf16>) {
    tile.gemm %a, %b outputs(%d : memref<8192x1408xbf16>) groups(%ends : memref<64xi32>)
        : memref<8192x2048xbf16>, !experts {
    ^bb0(%sum: f32):
      %y = arith.truncf %sum : f32 to bf16
      tile.yield %y : bf16
    }
    return
  }
}
