// RUN: gemm-opt %s --tile-select-schedule --mlir-print-local-scope | FileCheck %s
// RUN: gemm-compile %s --emit=tile --explain -o %t 2>&1 | FileCheck %s --check-prefix=WHY

!large = memref<4096x4096xf16>
!small = memref<256x256xf16>

module attributes {tile.target = "sm_90a"} {
  // CHECK-LABEL: @cheap
  //  CHECK-NEXT: tile.gemm {{.*}} block = [128, 256, 64], {{.*}} mma = wgmma
  func.func @cheap(%a: !large, %d: memref<4096x4096xf32>) {
    tile.gemm %a, %a outputs(%d : memref<4096x4096xf32>) : !large, !large prologue_a {
    ^bb0(%x: f16):
      %square = arith.mulf %x, %x : f16
      tile.yield %square : f16
    } {
    ^bb0(%sum: f32):
      tile.yield %sum : f32
    }
    return
  }

  // WHY: a prologue is a kernel of its own, since it is too costly to repeat
  // CHECK-LABEL: @costly
  //       CHECK: tile.elementwise inputs(%arg0 : {{.*}}) outputs(%[[FACTOR:.+]] :
  //       CHECK:   math.tanh
  //       CHECK: tile.gemm %[[FACTOR]], %arg0
  //   CHECK-NOT: prologue_a
  func.func @costly(%a: !large, %d: memref<4096x4096xf32>) {
    tile.gemm %a, %a outputs(%d : memref<4096x4096xf32>) : !large, !large prologue_a {
    ^bb0(%x: f16):
      %y = math.tanh %x : f16
      tile.yield %y : f16
    } {
    ^bb0(%sum: f32):
      tile.yield %sum : f32
    }
    return
  }

  // WHY: since wgmma takes only one operand from registers
  // CHECK-LABEL: @both_and_large
  //       CHECK: tile.elementwise {{.*}} outputs(%[[FACTOR:.+]] :
  //       CHECK: tile.gemm %arg0, %[[FACTOR]] {{.*}} mma = wgmma
  func.func @both_and_large(%a: !large, %d: memref<4096x4096xf32>) {
    tile.gemm %a, %a outputs(%d : memref<4096x4096xf32>) : !large, !large prologue_a {
    ^bb0(%x: f16):
      %y = arith.negf %x : f16
      tile.yield %y : f16
    } prologue_b {
    ^bb0(%x: f16):
      %y = arith.negf %x : f16
      tile.yield %y : f16
    } {
    ^bb0(%sum: f32):
      tile.yield %sum : f32
    }
    return
  }

  // What remains on B becomes the prologue of A, as if it had been alone.
  // CHECK-LABEL: @only_b_remains
  //       CHECK: tile.elementwise
  //       CHECK: tile.gemm {{.*}} mma = wgmma, {{.*}} prologue_a
  func.func @only_b_remains(%a: memref<128x4096xf16>, %b: !large, %d: memref<128x4096xf32>) {
    tile.gemm %a, %b outputs(%d : memref<128x4096xf32>) : memref<128x4096xf16>, !large prologue_a {
    ^bb0(%x: f16):
      %y = math.tanh %x : f16
      tile.yield %y : f16
    } prologue_b {
    ^bb0(%x: f16):
      %y = arith.negf %x : f16
      tile.yield %y : f16
    } {
    ^bb0(%sum: f32):
      tile.yield %sum : f32
    }
    return
  }

  // CHECK-LABEL: @both_and_small
  //  CHECK-NEXT: tile.gemm %arg0, %arg0 {{.*}} mma = mma_sync
  func.func @both_and_small(%a: !small, %d: memref<256x256xf32>) {
    tile.gemm %a, %a outputs(%d : memref<256x256xf32>) : !small, !small prologue_a {
    ^bb0(%x: f16):
      %y = math.tanh %x : f16
      tile.yield %y : f16
    } prologue_b {
    ^bb0(%x: f16):
      %y = arith.negf %x : f16
      tile.yield %y : f16
    } {
    ^bb0(%sum: f32):
      tile.yield %sum : f32
    }
    return
  }

  // WHY: since the product has no registers or shared memory left for it
  // CHECK-LABEL: @no_room
  //       CHECK: tile.elementwise
  //       CHECK: tile.gemm {{.*}} stages = 4
  func.func @no_room(%a: memref<256x256xf64>, %b: !small, %d: memref<256x256xf32>) {
    tile.gemm %a, %b outputs(%d : memref<256x256xf32>) schedule(<block = [128, 256, 64], stages = 4>)
        : memref<256x256xf64>, !small prologue_a {
    ^bb0(%x: f64):
      %y = arith.truncf %x : f64 to f16
      tile.yield %y : f16
    } {
    ^bb0(%sum: f32):
      tile.yield %sum : f32
    }
    return
  }
}
