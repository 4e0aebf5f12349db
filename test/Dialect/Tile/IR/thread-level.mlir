// RUN: gemm-opt %s | FileCheck %s
// RUN: gemm-opt %s --mlir-print-op-generic | gemm-opt | FileCheck %s
// RUN: gemm-opt %s --emit-bytecode | gemm-opt | FileCheck %s
// RUN: gemm-opt %s | gemm-opt | FileCheck %s

// CHECK-LABEL: @memory
func.func @memory(%sum: f32) {
  // CHECK: tile.shared_memory : !llvm.ptr<3>
  %base = tile.shared_memory : !llvm.ptr<3>
  // CHECK: tile.as_memref %{{.+}} : !llvm.ptr<3> -> memref<8xf16, 3>
  %row = tile.as_memref %base : !llvm.ptr<3> -> memref<8xf16, 3>
  // CHECK: tile.pin %{{.+}} : f32
  %ready = tile.pin %sum : f32
  return
}

// CHECK-LABEL: @products
func.func @products(%x: f64, %w: i32, %s: f32) {
  // CHECK: tile.mma_sync [16, 8, 4] f64(%{{.+}}, %{{.+}}) f64(%{{.+}}) (%{{.+}}, %{{.+}}, %{{.+}}, %{{.+}}) : (f64, f64, f64, f64, f64, f64, f64) -> (f64, f64, f64, f64)
  %0:4 = tile.mma_sync [16, 8, 4] f64(%x, %x) f64(%x) (%x, %x, %x, %x) : (f64, f64, f64, f64, f64, f64, f64) -> (f64, f64, f64, f64)
  // CHECK: tile.mma_sync [16, 8, 32] f8E4M3FN(%{{.+}}, %{{.+}}, %{{.+}}, %{{.+}}) f8E5M2(%{{.+}}, %{{.+}}) (%{{.+}}, %{{.+}}, %{{.+}}, %{{.+}}) : (i32, i32, i32, i32, i32, i32, f32, f32, f32, f32) -> (f32, f32, f32, f32)
  %1:4 = tile.mma_sync [16, 8, 32] f8E4M3FN(%w, %w, %w, %w) f8E5M2(%w, %w) (%s, %s, %s, %s) : (i32, i32, i32, i32, i32, i32, f32, f32, f32, f32) -> (f32, f32, f32, f32)
  return
}

// CHECK-LABEL: @wgmma
//       CHECK: tile.wgmma %arg0, bf16(%arg1, %arg1, %arg1, %arg1), bf16(%arg2) transposed overwrite : !llvm.struct<(f32, f32, f32, f32)>
func.func @wgmma(%sums: !llvm.struct<(f32, f32, f32, f32)>, %a: i32, %b: i64) {
  %next = tile.wgmma %sums, bf16(%a, %a, %a, %a), bf16(%b) transposed overwrite : !llvm.struct<(f32, f32, f32, f32)>
  return
}
