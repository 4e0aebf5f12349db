// RUN: gemm-opt %s | FileCheck %s
// RUN: gemm-opt %s --mlir-print-op-generic | gemm-opt | FileCheck %s
// RUN: gemm-opt %s --emit-bytecode | gemm-opt | FileCheck %s
// RUN: gemm-opt %s | gemm-opt | FileCheck %s

// The sum of scaled integers is an f32.
// CHECK-LABEL: @scales_and_groups
//       CHECK: groups(%arg3 : memref<3xi32>) scale_a(%arg4 block [1, 128] : memref<?x2xf32>) scale_b(%arg5 block [128, 128] : memref<3x2x1xf32>)
func.func @scales_and_groups(%a: memref<?x200xi8>, %b: memref<3x200x96xi8>, %d: memref<?x96xf32>,
                             %ends: memref<3xi32>, %x: memref<?x2xf32>, %y: memref<3x2x1xf32>) {
  tile.gemm %a, %b outputs(%d : memref<?x96xf32>) groups(%ends : memref<3xi32>)
      scale_a(%x block [1, 128] : memref<?x2xf32>) scale_b(%y block [128, 128] : memref<3x2x1xf32>)
      : memref<?x200xi8>, memref<3x200x96xi8> {
  ^bb0(%sum: f32):
    tile.yield %sum : f32
  }
  return
}

// CHECK-LABEL: @packed
//       CHECK: packed_b(ui4) repeat_b [32, 1] : memref<8x64xf16>, memref<8x16xi32> prologue_b(%arg3 : memref<2x16xf16>)
func.func @packed(%a: memref<8x64xf16>, %b: memref<8x16xi32>, %d: memref<8x16xf32>, %s: memref<2x16xf16>) {
  tile.gemm %a, %b outputs(%d : memref<8x16xf32>) packed_b(ui4) repeat_b [32, 1]
      : memref<8x64xf16>, memref<8x16xi32> prologue_b(%s : memref<2x16xf16>) {
  ^bb0(%level: f16, %scale: f16):
    %weight = arith.mulf %level, %scale : f16
    tile.yield %weight : f16
  } {
  ^bb0(%sum: f32):
    tile.yield %sum : f32
  }
  return
}

// CHECK-LABEL: @tiles
func.func @tiles(%n: index, %ends: memref<?xi32>, %words: memref<?x?xi32>, %d: memref<?x?xf16>) {
  tile.launch {
    // CHECK: step [1, 8, 32] groups(%arg1 along 0 : memref<?xi32>) {
    tile.for_tiles (%g, %i, %j) in (%n, %n, %n) step [1, 8, 32] groups(%ends along 0 : memref<?xi32>) {
      // CHECK: %[[END:.+]] = tile.offset %arg1[%{{.+}}] : memref<?xi32>
      %end = tile.offset %ends[%g] : memref<?xi32>
      // CHECK: tile.repeat %arg2[%{{.+}}, %{{.+}}] block [2, 0] : memref<?x?xi32> -> tensor<8x4xi32>
      %x = tile.repeat %words[%i, %j] block [2, 0] : memref<?x?xi32> -> tensor<8x4xi32>
      // CHECK: tile.unpack si4 %{{.+}} along 1 : tensor<8x4xi32> -> tensor<8x32xf16>
      %y = tile.unpack si4 %x along 1 : tensor<8x4xi32> -> tensor<8x32xf16>
      // CHECK: tile.store {{.*}}] before %[[END]] along 1 :
      tile.store %y, %d[%i, %j] before %end along 1 : tensor<8x32xf16>, memref<?x?xf16>
    }
  }
  return
}
