// RUN: gemm-opt %s --tile-expand-fp8 --canonicalize --split-input-file --verify-diagnostics | FileCheck %s

// The expansion folds, so these check its values.

// CHECK-LABEL: @extend
//   CHECK-DAG: %[[LARGEST:.+]] = arith.constant 4.480000e+02 : f32
//   CHECK-DAG: %[[SUBNORMAL:.+]] = arith.constant -0.001953125 : f32
//   CHECK-DAG: %[[INFINITY:.+]] = arith.constant 0x7C00 : f16
//       CHECK: return %[[LARGEST]], %[[SUBNORMAL]], %[[INFINITY]]
func.func @extend() -> (f32, f32, f16) {
  %largest = arith.constant 0x7E : f8E4M3FN
  %subnormal = arith.constant 0x81 : f8E4M3FN
  %infinity = arith.constant 0x7C : f8E5M2
  %0 = arith.extf %largest : f8E4M3FN to f32
  %1 = arith.extf %subnormal : f8E4M3FN to f32
  %2 = arith.extf %infinity : f8E5M2 to f16
  return %0, %1, %2 : f32, f32, f16
}

// CHECK-LABEL: @truncate
//   CHECK-DAG: %[[EVEN:.+]] = arith.constant 1.600000e+01 : f8E4M3FN
//   CHECK-DAG: %[[NAN:.+]] = arith.constant 0x7F : f8E4M3FN
//   CHECK-DAG: %[[INFINITY:.+]] = arith.constant 0x7C : f8E5M2
//       CHECK: return %[[EVEN]], %[[NAN]], %[[INFINITY]]
func.func @truncate() -> (f8E4M3FN, f8E4M3FN, f8E5M2) {
  %tie = arith.constant 17.0 : f32
  %huge = arith.constant 1.0e6 : f32
  %0 = arith.truncf %tie : f32 to f8E4M3FN
  %1 = arith.truncf %huge : f32 to f8E4M3FN
  %2 = arith.truncf %huge : f32 to f8E5M2
  return %0, %1, %2 : f8E4M3FN, f8E4M3FN, f8E5M2
}

// CHECK-LABEL: @only_bitcasts_remain
//  CHECK-NEXT: arith.constant
//   CHECK-NOT: {{extf|truncf}} {{.*}}f8E
//       CHECK: arith.bitcast %{{.+}} : i8 to f8E5M2
func.func @only_bitcasts_remain(%x: f8E4M3FN) -> f8E5M2 {
  %wide = arith.extf %x : f8E4M3FN to f64
  %narrow = arith.truncf %wide : f64 to f8E5M2
  return %narrow : f8E5M2
}

// -----

func.func @arithmetic(%x: f8E5M2) {
  // expected-error @below {{is not supported on fp8, which can only be extended and truncated to}}
  %sum = arith.addf %x, %x : f8E5M2
  return
}

// -----

func.func @rounding_mode(%y: f32) {
  // expected-error @below {{is not supported on fp8}}
  %rounded = arith.truncf %y upward : f32 to f8E5M2
  return
}
