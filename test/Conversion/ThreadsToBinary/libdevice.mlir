// RUN: %if ptxas %{ gemm-compile %s --target=sm_80 --emit=ptx | FileCheck %s %}
// RUN: env TILEGEMM_LIBDEVICE=%t.missing not gemm-compile %s --target=sm_80 --emit=ptx 2>&1 \
// RUN:   | FileCheck %s --check-prefix=MISSING

// Formulas need no library.
// RUN: sed 's/math\.atan/math.erf/' %s > %t.mlir
// RUN: env TILEGEMM_LIBDEVICE=%t.missing gemm-compile %t.mlir --target=sm_80 --emit=ptx | FileCheck %s

// CHECK-NOT: .extern .func
//     CHECK: .entry
// CHECK-NOT: call
func.func @f(%x: memref<8x8xf32>) {
  tile.elementwise inputs(%x : memref<8x8xf32>) outputs(%x : memref<8x8xf32>) {
  ^bb0(%element: f32):
    // MISSING: libdevice.mlir:[[#@LINE+1]]:10: error: 'atanf' needs NVIDIA's libdevice, but {{.*}}.missing cannot be read
    %y = math.atan %element : f32
    tile.yield %y : f32
  }
  return
}
