// RUN: gemm-opt %s --tile-outline-kernels --split-input-file --verify-diagnostics | FileCheck %s

module attributes {tile.target = "sm_90a"} {
  // Constants are cloned, and other values become parameters of whole bytes.
  // CHECK-LABEL: func.func @parameters
  //       CHECK: tile.dispatch "parameters_kernel0" in @kernels persistent clusters(%arg0) cluster_size(2) threads(64) shared_bytes(128)
  //  CHECK-SAME: : i64, i8, !llvm.ptr)
  func.func @parameters(%n: index, %flag: i1, %a: memref<8x8xf16>) {
    %c7 = arith.constant 7 : index
    %map = tile.tensor_map %a along 1 box [8, 8] swizzle 16 : memref<8x8xf16>
    tile.launch schedule(<cluster = [1, 2]>) persistent clusters(%n) threads(64) shared_bytes(128) {
      %0 = arith.addi %n, %c7 : index
      %1 = arith.xori %flag, %flag : i1
      %2 = llvm.ptrtoint %map : !llvm.ptr to i64
    }
    return
  }

  // CHECK-LABEL: func.func @equal_kernels
  //  CHECK-NEXT: tile.dispatch "equal_kernels_kernel1"
  //  CHECK-NEXT: tile.dispatch "equal_kernels_kernel1"
  //  CHECK-NEXT: tile.dispatch "equal_kernels_kernel2"
  func.func @equal_kernels(%n: index) {
    tile.launch clusters(%n) threads(32) shared_bytes(0) { nvvm.barrier0 }
    tile.launch clusters(%n) threads(32) shared_bytes(0) { nvvm.barrier0 }
    tile.launch clusters(%n) threads(64) shared_bytes(0) { nvvm.barrier0 }
    return
  }

  // CHECK-LABEL: gpu.module @kernels [#nvvm.target<{{.*}}chip = "sm_90a"
  //  CHECK-NEXT: llvm.func @parameters_kernel0(
  //  CHECK-SAME: !llvm.ptr {llvm.align = 64 : i64, llvm.byval = !llvm.array<128 x i8>, nvvm.grid_constant}
  //  CHECK-SAME: nvvm.cluster_dim = array<i32: 2, 1, 1>, nvvm.kernel, nvvm.maxntid = array<i32: 64, 1, 1>
  //       CHECK: arith.constant 7
}

// -----

module attributes {tile.target = "sm_80"} {
  func.func @too_early(%n: index) {
    // expected-error @below {{must first go through -tile-distribute-threads}}
    tile.launch clusters(%n) threads(32) {}
    return
  }
}
