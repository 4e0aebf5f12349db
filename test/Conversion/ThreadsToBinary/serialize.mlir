// RUN: gemm-opt %s --tile-serialize --split-input-file --verify-diagnostics | FileCheck %s
// RUN: gemm-opt %s --tile-serialize="format=simulator" --split-input-file --verify-diagnostics | FileCheck %s --check-prefix=BYTECODE

//      CHECK: gpu.binary @kernels {{.*}} assembly = "
// CHECK-SAME: .target sm_90a
// CHECK-SAME: .entry products
// CHECK-SAME: mma.sync.aligned.m16n8k32.row.col.f32.e4m3.e5m2.f32
//
// A product and a sum are not contracted, which would change their rounding.
// CHECK-SAME: mul.rn.f32
// CHECK-SAME: add.rn.f32

// BYTECODE: gpu.binary @kernels {{.*}} offload = "ML\EFR

module attributes {tile.target = "sm_90a"} {
  gpu.module @kernels [#nvvm.target<chip = "sm_90a">] {
    llvm.func @products(%w: i32, %s: f32, %out: !llvm.ptr<1>) attributes {nvvm.kernel} {
      %d:4 = tile.mma_sync [16, 8, 32] f8E4M3FN(%w, %w, %w, %w) f8E5M2(%w, %w) (%s, %s, %s, %s)
          : (i32, i32, i32, i32, i32, i32, f32, f32, f32, f32) -> (f32, f32, f32, f32)
      %product = llvm.fmul %d#0, %d#1 : f32
      %sum = llvm.fadd %product, %d#2 : f32
      llvm.store %sum, %out : f32, !llvm.ptr<1>
      llvm.return
    }
  }
}

// -----

module attributes {tile.target = "sm_80"} {
  // expected-error @below {{needs one target}}
  gpu.module @kernels {}
}
