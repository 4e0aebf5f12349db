// The largest tile, with a bias, a residual and an activation written op by op,
// neither spills nor has its wgmma serialised, nor divides with a call.

// REQUIRES: ptxas
// RUN: for type in f16 bf16; do \
// RUN:   sed "s/^!t = .*/!t = $type/" %s > %t.mlir && \
// RUN:   gemm-compile %t.mlir --target=sm_90a --emit=cubin -o %t.cubin 2>&1 | count 0 && \
// RUN:   gemm-compile %t.mlir --target=sm_90a --emit=ptx | FileCheck %s || exit; \
// RUN: done

// CHECK-NOT: div.rn
//     CHECK: m64n256k16
// CHECK-NOT: div.rn

!t = f16
!square = memref<4096x4096x!t>
!bias = memref<4096x4096x!t, strided<[0, 1]>>

func.func @f(%a: !square, %b: !square, %bias: !bias, %residual: !square, %d: !square) {
  %thirty = arith.constant 30.0 : !t
  tile.gemm %a, %b inputs(%bias, %residual : !bias, !square) outputs(%d : !square) : !square, !square {
  ^bb0(%sum: f32, %shift: !t, %old: !t):
    %narrow = arith.truncf %sum : f32 to !t
    %quotient = arith.divf %narrow, %thirty : !t
    %tanh = math.tanh %quotient : !t
    %shifted = arith.addf %tanh, %shift : !t
    %y = arith.addf %shifted, %old : !t
    tile.yield %y : !t
  }
  return
}
