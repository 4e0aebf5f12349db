// RUN: gemm-opt %s --tile-fit-to-target="target=sm_90a" | FileCheck %s --check-prefix=SM90
// RUN: gemm-opt %s --tile-fit-to-target="target=sm_75" | FileCheck %s --check-prefix=SM75

// SM90-LABEL: @on_b
//       SM90: %[[A:.+]] = memref.transpose %arg0
//       SM90: %[[B:.+]] = memref.transpose %arg1
//       SM90: %[[D:.+]] = memref.transpose %arg2
//       SM90: tile.gemm %[[B]], %[[A]] inputs(%[[D]] : {{.*}}) outputs(%[[D]] : {{.*}}) {unsigned_b}
//       SM90: prologue_a {
//   SM90-NOT: prologue_b
//       SM90: tile.index 1
// SM75-LABEL: @on_b
//  SM75-NEXT: tile.gemm %arg0, %arg1
func.func @on_b(%a: memref<8x32xi8>, %b: memref<32x16xi32>, %d: memref<8x16xi32>) {
  tile.gemm %a, %b inputs(%d : memref<8x16xi32>) outputs(%d : memref<8x16xi32>) {unsigned_a}
      : memref<8x32xi8>, memref<32x16xi32> prologue_b {
  ^bb0(%x: i32):
    %narrow = arith.trunci %x : i32 to i8
    tile.yield %narrow : i8
  } {
  ^bb0(%sum: i32, %old: i32):
    %row = tile.index 0
    %new = arith.addi %sum, %row : i32
    tile.yield %new : i32
  }
  return
}

// The prologue keeps its rounding, and each b is copied.
//    SM75-LABEL: @widened
//  SM75-COUNT-2: tile.launch
//          SM75: tile.gemm %arg0, {{.*}} : memref<8x8xf32>, memref<8x8xf32>, memref<8x8xf32>
//          SM75:   %[[NARROW:.+]] = arith.truncf
//     SM75-NEXT:   %[[WIDE:.+]] = arith.extf %[[NARROW]] : bf16 to f32
//     SM75-NEXT:   tile.yield %[[WIDE]]
func.func @widened(%a: memref<8x8xf32>, %gate: memref<8x8xbf16>, %up: memref<8x8xbf16>, %d: memref<8x8xf32>) {
  tile.gemm %a, %gate, %up outputs(%d : memref<8x8xf32>)
      : memref<8x8xf32>, memref<8x8xbf16>, memref<8x8xbf16> prologue_a {
  ^bb0(%x: f32):
    %narrow = arith.truncf %x : f32 to bf16
    tile.yield %narrow : bf16
  } {
  ^bb0(%first: f32, %second: f32):
    %gated = arith.mulf %first, %second : f32
    tile.yield %gated : f32
  }
  return
}
