// RUN: gemm-opt %s --tile-fit-to-target="target=sm_90a" | FileCheck %s --check-prefix=SM90 --implicit-check-not=tile.launch --implicit-check-not='{tf32}'
// RUN: gemm-opt %s --tile-fit-to-target="target=sm_80 tf32=true" | FileCheck %s --check-prefix=SM80
// RUN: gemm-opt %s --tile-fit-to-target="target=sm_75 tf32=true" | FileCheck %s --check-prefix=SM75 --implicit-check-not='{tf32}'

// RUN: not gemm-opt %s --tile-fit-to-target 2>&1 | FileCheck %s --check-prefix=NONE
// NONE: error: no target is given, and the module has no 'tile.target'

// RUN: gemm-opt %s --tile-fit-to-target="target=sm_80" \
// RUN:   | not gemm-opt --tile-fit-to-target="target=sm_86" 2>&1 | FileCheck %s --check-prefix=OTHER
// OTHER: error: this module is for sm_80, not for sm_86

// SM90: module attributes {tile.target = "sm_90a", tile.version = 1 : i64}

// SM90: tile.gemm %arg0, %arg1 {{.*}} : memref<8x8xf8E4M3FN>, memref<8x8xf8E5M2>
// SM80-LABEL: @fp8
//       SM80: %[[A:.+]] = memref.alloc() {{.*}} : memref<8x8xf16>
//       SM80: arith.extf %{{.+}} : f8E4M3FN to f16
//       SM80: %[[B:.+]] = memref.alloc() {{.*}} : memref<8x8xf16>
//       SM80: arith.extf %{{.+}} : f8E5M2 to f16
//       SM80: tile.gemm %[[A]], %[[B]]
func.func @fp8(%a: memref<8x8xf8E4M3FN>, %b: memref<8x8xf8E5M2>, %d: memref<8x8xf32>) {
  tile.gemm %a, %b outputs(%d : memref<8x8xf32>) : memref<8x8xf8E4M3FN>, memref<8x8xf8E5M2> {
  ^bb0(%sum: f32):
    tile.yield %sum : f32
  }
  return
}

// SM80-LABEL: @bf16
//  SM80-NEXT: tile.gemm %arg0, %arg0
// SM75-LABEL: @bf16
//       SM75: arith.extf %{{.+}} : bf16 to f32
//       SM75: tile.gemm {{.*}} : memref<8x8xf32>, memref<8x8xf32>
func.func @bf16(%a: memref<8x8xbf16>, %d: memref<8x8xf32>) {
  tile.gemm %a, %a outputs(%d : memref<8x8xf32>) : memref<8x8xbf16>, memref<8x8xbf16> {
  ^bb0(%sum: f32):
    tile.yield %sum : f32
  }
  return
}

// tf32 needs both the permission and the hardware.
// SM80-LABEL: @f32
//  SM80-NEXT: tile.gemm {{.*}} {tf32}
func.func @f32(%a: memref<8x8xf32>, %d: memref<8x8xf32>) {
  tile.gemm %a, %a outputs(%d : memref<8x8xf32>) : memref<8x8xf32>, memref<8x8xf32> {
  ^bb0(%sum: f32):
    tile.yield %sum : f32
  }
  return
}
