// RUN: gemm-opt %s --tile-lower-host-code --split-input-file --verify-diagnostics | FileCheck %s --implicit-check-not=memref. --implicit-check-not=func.func

module attributes {tile.target = "sm_90a"} {
  // A splat stays one element.
  // CHECK: llvm.mlir.global private constant @{{.*}}("\00\00\00\00\00")
  memref.global "private" constant @zeros : memref<4096x4096xf32> = dense<0.0>

  // CHECK-LABEL: llvm.func @tilegemm_tensors(%arg0: !llvm.ptr)
  //       CHECK: llvm.call @tilegemmAbiBegin(%arg0
  //       CHECK: llvm.call @tilegemmAbiBindArgument(%arg0
  //       CHECK: llvm.call @tilegemmAbiBorrowWorkspace(%arg0
  //       CHECK: llvm.call @tilegemmAbiReturnWorkspace(%arg0
  //       CHECK: llvm.call @tilegemmAbiBindResult(%arg0
  //       CHECK: llvm.call @tilegemmAbiRequireDisjoint(%arg0
  func.func @tensors(%a: memref<8x8xf16>) -> memref<8x8xf32> {
    %scratch = memref.alloc() : memref<8x8xf16>
    %d = memref.alloc() : memref<8x8xf32>
    tile.require_disjoint %d, %a : memref<8x8xf32>, memref<8x8xf16>
    memref.dealloc %scratch : memref<8x8xf16>
    return %d : memref<8x8xf32>
  }

  // A constant is bound once, at the start.
  // CHECK-LABEL: llvm.func @tilegemm_scalars_and_constants
  //       CHECK: llvm.call @tilegemmAbiReadFlag(%arg0
  //       CHECK: llvm.call @tilegemmAbiReadScalar(%arg0
  //       CHECK: llvm.call @tilegemmAbiGetConstant(%arg0
  //   CHECK-NOT: @tilegemmAbiGetConstant
  //       CHECK: llvm.cond_br
  //   CHECK-NOT: @tilegemmAbiGetConstant
  func.func @scalars_and_constants(%flag: i1, %alpha: f16) {
    scf.if %flag {
      %0 = memref.get_global @zeros : memref<4096x4096xf32>
      %1 = memref.get_global @zeros : memref<4096x4096xf32>
      tile.require_disjoint %0, %1 : memref<4096x4096xf32>, memref<4096x4096xf32>
    }
    return
  }

  // CHECK-LABEL: llvm.func @tilegemm_erff
  //       CHECK: llvm.call @erff(
  //       CHECK: llvm.call @tilegemmAbiRequire(
  func.func @erff(%x: f32) {
    %y = math.erf %x : f32
    %below = arith.cmpf olt, %y, %x : f32
    cf.assert %below, "too small"
    return
  }

  gpu.binary @kernels [#gpu.object<#nvvm.target<chip = "sm_90a">, assembly = "image">]

  // CHECK-LABEL: llvm.func @tilegemm_launches
  //       CHECK: llvm.call @tilegemmAbiRequireEqual(
  //       CHECK: llvm.call @tilegemmAbiRequire(
  //       CHECK: llvm.call @tilegemmAbiEncodeTensorMap(
  //       CHECK: llvm.call @tilegemmAbiResidentClusters(
  //       CHECK: llvm.call @tilegemmAbiLaunch(
  func.func @launches(%any: memref<?x64xf16>) {
    %c0 = arith.constant 0 : index
    %c64 = arith.constant 64 : index
    %rows = memref.dim %any, %c0 : memref<?x64xf16>
    tile.require_equal %rows, %c64, "not square"
    %a = tile.require_aligned %any along 1 : memref<?x64xf16>
    %map = tile.tensor_map %a along 1 box [64, 64] swizzle 128 : memref<?x64xf16>
    tile.dispatch "f" in @kernels persistent clusters(%rows) cluster_size(1) threads(32) shared_bytes(0) (%map : !llvm.ptr)
    return
  }
}

// -----

module attributes {tile.target = "sm_80"} {
  gpu.module @kernels {
    llvm.func @f()
  }
  func.func @not_serialized() {
    %c1 = arith.constant 1 : index
    // expected-error @below {{must first go through -tile-serialize}}
    tile.dispatch "f" in @kernels clusters(%c1) cluster_size(1) threads(32) shared_bytes(0)
    return
  }
}
