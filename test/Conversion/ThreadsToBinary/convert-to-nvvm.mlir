// RUN: gemm-opt %s --tile-convert-to-nvvm | FileCheck %s --implicit-check-not=nvgpu. --implicit-check-not=unrealized

gpu.module @kernels {
  // CHECK: llvm.mlir.global external @shared() {addr_space = 3 : i32, alignment = 1024 : i64} : !llvm.array<0 x i8>

  // CHECK-LABEL: @matrices
  //       CHECK: llvm.mlir.addressof @shared
  //       CHECK: nvvm.ldmatrix
  llvm.func @matrices() -> vector<2xf16> {
    %c0 = arith.constant 0 : index
    %base = tile.shared_memory : !llvm.ptr<3>
    %line = tile.as_memref %base : !llvm.ptr<3> -> memref<8xf16, 3>
    %matrices = nvgpu.ldmatrix %line[%c0] {numTiles = 2 : i32, transpose = false} : memref<8xf16, 3> -> vector<2x2xf16>
    %second = vector.extract %matrices[1] : vector<2xf16> from vector<2x2xf16>
    llvm.return %second : vector<2xf16>
  }

  // CHECK-LABEL: @reshapes
  //   CHECK-NOT: vector.
  //       CHECK: llvm.return
  llvm.func @reshapes(%x: vector<4xf32>) -> vector<4xf32> {
    %column = vector.shape_cast %x : vector<4xf32> to vector<4x1xf32>
    %doubled = arith.addf %column, %column : vector<4x1xf32>
    %square = vector.shape_cast %doubled : vector<4x1xf32> to vector<2x2xf32>
    %again = arith.addf %square, %square : vector<2x2xf32>
    %flat = vector.shape_cast %again : vector<2x2xf32> to vector<4xf32>
    llvm.return %flat : vector<4xf32>
  }

  // CHECK-LABEL: @pins
  //  CHECK-NEXT: llvm.inline_asm has_side_effects{{.*}} "", "=f,0" %arg0
  //  CHECK-NEXT: llvm.inline_asm has_side_effects{{.*}} "", "=r,0" %arg1
  llvm.func @pins(%float: f32, %integer: i32) {
    %0 = tile.pin %float : f32
    %1 = tile.pin %integer : i32
    llvm.return
  }
}
