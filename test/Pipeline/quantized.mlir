// What keeps the loop over K short for ptxas.

// RUN: split-file %s %t
// RUN: gemm-opt %t/scaled.mlir --gemm-to-nvvm="target=sm_90a schedule='block = [128, 128, 128]'" \
// RUN:   | FileCheck %s --check-prefix=SCALED
// RUN: gemm-compile %t/packed.mlir --target=sm_90a --schedule="block = [64, 16, 64]" \
// RUN:   | FileCheck %s --check-prefix=PACKED

// The scales of eight steps are loaded before the loop. While a product runs, lanes
// pass on those of its step, and in a branch load the next.
// SCALED-COUNT-6: llvm.load {{.*}} !llvm.ptr<1> -> f32
//     SCALED-NOT: llvm.load {{.*}} !llvm.ptr<1>
//         SCALED: nvvm.wgmma.commit.group
//     SCALED-NOT: nvvm.wgmma.wait.group
// SCALED-COUNT-3: nvvm.shfl.sync
//     SCALED-NOT: nvvm.wgmma.wait.group
//         SCALED: llvm.cond_br
//     SCALED-NOT: nvvm.wgmma.wait.group
// SCALED-COUNT-3: llvm.load {{.*}} !llvm.ptr<1> -> f32
//         SCALED: nvvm.wgmma.wait.group
//     SCALED-NOT: llvm.load {{.*}} !llvm.ptr<1>

// One instruction makes two floats of two levels, and none converts an integer.
//      PACKED-NOT: cvt.rn.f16.s
// PACKED-COUNT-16: lop3.b32
//      PACKED-NOT: cvt.rn.f16.s
//          PACKED: wgmma.mma_async

//--- scaled.mlir
!b = memref<1024x256xf8E4M3FN, strided<[1, 1024]>>
func.func @f(%a: memref<256x1024xf8E4M3FN>, %b: !b, %d: memref<256x256xf32>,
             %x: memref<256x8xf32>, %y: memref<8x2xf32>) {
  %lhs = tile.require_aligned %a along 1 : memref<256x1024xf8E4M3FN>
  %rhs = tile.require_aligned %b along 0 : !b
  %out = tile.require_aligned %d along 1 : memref<256x256xf32>
  tile.gemm %lhs, %rhs outputs(%out : memref<256x256xf32>)
      scale_a(%x block [1, 128] : memref<256x8xf32>) scale_b(%y block [128, 128] : memref<8x2xf32>)
      : memref<256x1024xf8E4M3FN>, !b {
  ^bb0(%sum: f32):
    tile.yield %sum : f32
  }
  return
}

//--- packed.mlir
!words = memref<128x256xi32, strided<[1, 128]>>
func.func @f(%a: memref<16x1024xf16>, %b: !words, %d: memref<16x256xf32>) {
  tile.gemm %a, %b outputs(%d : memref<16x256xf32>) packed_b(si4) : memref<16x1024xf16>, !words
      prologue_b {
  ^bb0(%level: f16):
    tile.yield %level : f16
  } {
  ^bb0(%sum: f32):
    tile.yield %sum : f32
  }
  return
}
