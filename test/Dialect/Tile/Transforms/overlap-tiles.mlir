// RUN: gemm-opt %s --tile-create-loops | FileCheck %s
// RUN: gemm-opt %s --tile-create-loops --tile-distribute-work --canonicalize \
// RUN:   | FileCheck %s --check-prefix=MOVED

#schedule = #tile.schedule<
    cluster = [1, 1], block = [64, 128, 128], warp = [64, 128], mma = wgmma,
    copy = tma, stages = 3, roles = uniform, work = grid,
    group = 1, epilogue = [64, 64], store = direct>
!a = memref<100x256xf8E4M3FN>
!b = memref<256x300xf8E4M3FN>
!d = memref<100x300xf32>
!bias = memref<100x300xf32, strided<[0, 1]>>

// CHECK-LABEL: @bias
//       CHECK: step [64, 128] overlap [0, 1] {
// The last tiles start at row 36 and, in chunks of 16 of B, at column 176.
// MOVED-LABEL: @bias
//       MOVED: arith.select %{{.+}}, %c36_i32
//       MOVED: %[[CHUNK:.+]] = arith.select %{{.+}}, %c11_i32
//       MOVED: arith.muli %[[CHUNK]], %c16_i32
func.func @bias(%a: !a, %b: !b, %bias: !bias, %d: !d) {
  %aligned = tile.require_aligned %b along 1 : !b
  tile.gemm %a, %aligned inputs(%bias : !bias) outputs(%d : !d) schedule(#schedule) : !a, !b {
  ^bb0(%sum: f32, %x: f32):
    %new = arith.addf %sum, %x : f32
    tile.yield %new : f32
  }
  return
}

// The input may be the output.
// CHECK-LABEL: @residual
//       CHECK: step [64, 128] {
// MOVED-LABEL: @residual
func.func @residual(%a: !a, %b: !b, %c: !d, %d: !d) {
  tile.gemm %a, %b inputs(%c : !d) outputs(%d : !d) schedule(#schedule) : !a, !b {
  ^bb0(%sum: f32, %x: f32):
    %new = arith.addf %sum, %x : f32
    tile.yield %new : f32
  }
  return
}

// Two tiles might round an element differently.
// CHECK-LABEL: @reassociated
//       CHECK: step [64, 128] {
func.func @reassociated(%a: !a, %b: !b, %bias: !bias, %d: !d) {
  tile.gemm %a, %b inputs(%bias : !bias) outputs(%d : !d) schedule(#schedule) : !a, !b {
  ^bb0(%sum: f32, %x: f32):
    %new = arith.addf %sum, %x fastmath<reassoc> : f32
    tile.yield %new : f32
  }
  return
}

// A tile keeps its place among the blocks of a scale.
// CHECK-LABEL: @scaled
//       CHECK: step [64, 128] overlap [0] {
func.func @scaled(%a: !a, %b: !b, %x: memref<100x2xf32>, %y: memref<2x3xf32>, %d: !d) {
  tile.gemm %a, %b outputs(%d : !d)
      scale_a(%x block [1, 128] : memref<100x2xf32>)
      scale_b(%y block [128, 128] : memref<2x3xf32>) schedule(#schedule) : !a, !b {
  ^bb0(%sum: f32):
    tile.yield %sum : f32
  }
  return
}
