// RUN: gemm-opt %s --tile-expand-math --canonicalize | FileCheck %s

!halves = tensor<8x8xbf16>
!floats = tensor<8x8xf32>

// The division and the tanh each round once.
// CHECK-LABEL: @narrow_types_take_short_formulas
//       CHECK: ^bb0(%[[X:.+]]: bf16):
//  CHECK-NEXT: arith.extf %[[X]]
//  CHECK-NEXT: arith.mulf
//  CHECK-NEXT: arith.truncf
//  CHECK-NEXT: arith.extf
//  CHECK-NEXT: math.tanh %{{.+}} fastmath<afn> : f32
//  CHECK-NEXT: arith.truncf
//  CHECK-NEXT: arith.maximumf {{.*}} : bf16
//  CHECK-NEXT: tile.yield
func.func @narrow_types_take_short_formulas(%a: memref<8x8xbf16>, %i: index) {
  %thirty = arith.constant 30.0 : bf16
  %zero = arith.constant 0.0 : bf16
  tile.launch {
    %xs = tile.load %a[%i, %i] : memref<8x8xbf16> -> !halves
    %ys = tile.map %xs : (!halves) -> !halves {
    ^bb0(%x: bf16):
      %quotient = arith.divf %x, %thirty : bf16
      %tanh = math.tanh %quotient : bf16
      %positive = arith.cmpf ugt, %tanh, %zero : bf16
      %y = arith.select %positive, %tanh, %zero : bf16
      tile.yield %y : bf16
    }
    tile.store %ys, %a[%i, %i] : !halves, memref<8x8xbf16>
  }
  return
}

// CHECK-LABEL: @flags_allow_approximations
//       CHECK: ^bb0(%[[X:.+]]: f32):
//  CHECK-NEXT: arith.mulf
//  CHECK-NEXT: %[[EXP:.+]] = math.exp2 %{{.+}} fastmath<afn>
//  CHECK-NEXT: %[[RECIPROCAL:.+]] = arith.divf %cst{{.*}}, %[[EXP]] fastmath<afn>
//  CHECK-NEXT: %[[ROUGH:.+]] = arith.mulf %[[RECIPROCAL]], %[[X]]
//  CHECK-NEXT: arith.divf %[[ROUGH]], %[[X]] : f32
//  CHECK-NEXT: tile.yield
func.func @flags_allow_approximations(%a: memref<8x8xf32>, %i: index) {
  tile.launch {
    %xs = tile.load %a[%i, %i] : memref<8x8xf32> -> !floats
    %ys = tile.map %xs : (!floats) -> !floats {
    ^bb0(%x: f32):
      %exp = math.exp %x fastmath<afn> : f32
      %rough = arith.divf %x, %exp fastmath<afn> : f32
      %exact = arith.divf %rough, %x : f32
      tile.yield %exact : f32
    }
    tile.store %ys, %a[%i, %i] : !floats, memref<8x8xf32>
  }
  return
}

// CHECK-LABEL: @host_code_stays
//  CHECK-NEXT: math.exp %arg0 : f16
func.func @host_code_stays(%x: f16) -> f16 {
  %y = math.exp %x : f16
  return %y : f16
}
