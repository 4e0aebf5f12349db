// RUN: gemm-compile %s --target=sm_80 | FileCheck %s
// RUN: %if ptxas %{ gemm-compile %s --target=sm_80 --emit=cubin -o %t.cubin %}

// Any name gives a PTX identifier, and none collides with the compiler's own.
// The shapes differ, since equal kernels would be merged.

// CHECK: .entry _x31st_x20layer_x2E0_kernel{{[0-9]+}}(
func.func @"1st layer.0"(%a: memref<9x9xf16>, %c: memref<9x9xf32>) {
  linalg.matmul ins(%a, %a : memref<9x9xf16>, memref<9x9xf16>) outs(%c : memref<9x9xf32>)
  return
}

// CHECK: .entry gr_xC3_xB6_xC3_x9Fe_kernel{{[0-9]+}}(
func.func @"größe"(%a: memref<17x17xf16>, %c: memref<17x17xf32>) {
  linalg.matmul ins(%a, %a : memref<17x17xf16>, memref<17x17xf16>) outs(%c : memref<17x17xf32>)
  return
}

// CHECK: .entry kernels_kernel{{[0-9]+}}(
func.func @kernels(%a: memref<25x25xf16>, %c: memref<25x25xf32>) {
  linalg.matmul ins(%a, %a : memref<25x25xf16>, memref<25x25xf16>) outs(%c : memref<25x25xf32>)
  return
}

// CHECK: .entry shared_kernel{{[0-9]+}}(
func.func @shared(%a: memref<33x33xf16>, %c: memref<33x33xf32>) {
  linalg.matmul ins(%a, %a : memref<33x33xf16>, memref<33x33xf16>) outs(%c : memref<33x33xf32>)
  return
}

// CHECK: .entry _kernel{{[0-9]+}}(
func.func @""(%a: memref<41x41xf16>, %c: memref<41x41xf32>) {
  linalg.matmul ins(%a, %a : memref<41x41xf16>, memref<41x41xf16>) outs(%c : memref<41x41xf32>)
  return
}

// CHECK: .entry {{(_x2E){41}__xx[0-9A-F]{32}_kernel[0-9]+}}(
func.func @"..................................................."(%a: memref<49x49xf16>, %c: memref<49x49xf32>) {
  linalg.matmul ins(%a, %a : memref<49x49xf16>, memref<49x49xf16>) outs(%c : memref<49x49xf32>)
  return
}

// A function that needs the kernels of another adds none.
// CHECK-NOT: .entry again
func.func @again(%a: memref<9x9xf16>, %c: memref<9x9xf32>) {
  linalg.matmul ins(%a, %a : memref<9x9xf16>, memref<9x9xf16>) outs(%c : memref<9x9xf32>)
  return
}
