// RUN: gemm-opt %s | FileCheck %s
// RUN: gemm-opt %s --mlir-print-op-generic | gemm-opt | FileCheck %s
// RUN: gemm-opt %s --emit-bytecode | gemm-opt | FileCheck %s
// RUN: gemm-opt %s | gemm-opt | FileCheck %s

#schedule = #tile.schedule<stages = 4>

gpu.module @kernels {
  llvm.func @product(!llvm.ptr)
  llvm.func @idle()
}

// CHECK-LABEL: @checks
func.func @checks(%a: memref<?x?xf16>, %d: memref<?x?xf32>, %m: index, %n: index) {
  // CHECK: tile.is_aligned %{{.+}} along 0 : memref<?x?xf16>
  %is = tile.is_aligned %a along 0 : memref<?x?xf16>
  // CHECK: tile.require_aligned %{{.+}} along 1 : memref<?x?xf16>
  %fast = tile.require_aligned %a along 1 : memref<?x?xf16>
  // CHECK: tile.require_equal %{{.+}}, %{{.+}}, "not square"
  tile.require_equal %m, %n, "not square"
  // CHECK: tile.require_disjoint %{{.+}} : memref<?x?xf32>
  tile.require_disjoint %d : memref<?x?xf32>
  // CHECK: tile.require_disjoint %{{.+}}, %{{.+}} : memref<?x?xf32>, memref<?x?xf16>
  tile.require_disjoint %d, %a : memref<?x?xf32>, memref<?x?xf16>
  // CHECK: tile.require_disjoint %{{.+}}, %{{.+}} or_same : memref<?x?xf32>, memref<?x?xf32>
  tile.require_disjoint %d, %d or_same : memref<?x?xf32>, memref<?x?xf32>
  return
}

// CHECK-LABEL: @launches
func.func @launches(%a: memref<?x?xf32>, %n: index) {
  // CHECK: tile.tensor_map %{{.+}} along 1 box [128, 32] swizzle 128 {tf32} : memref<?x?xf32>
  %map = tile.tensor_map %a along 1 box [128, 32] swizzle 128 {tf32} : memref<?x?xf32>
  // CHECK: tile.dispatch "product" in @kernels persistent clusters(%{{.+}}) cluster_size(2) threads(384) shared_bytes(4096) (%{{.+}} : !llvm.ptr) {schedule = #schedule}
  tile.dispatch "product" in @kernels persistent clusters(%n) cluster_size(2) threads(384) shared_bytes(4096) (%map : !llvm.ptr) {schedule = #schedule}
  // CHECK: tile.dispatch "idle" in @kernels clusters(%{{.+}}) cluster_size(1) threads(32) shared_bytes(0)
  tile.dispatch "idle" in @kernels clusters(%n) cluster_size(1) threads(32) shared_bytes(0)
  return
}
