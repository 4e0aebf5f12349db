// What a GPU would compute differently, or not at all, is refused.

// RUN: gemm-opt %s --split-input-file --verify-diagnostics

func.func @directed_rounding(%a: memref<8x8xf16>, %d: memref<8x8xf16>) {
  tile.gemm %a, %a outputs(%d : memref<8x8xf16>) : memref<8x8xf16>, memref<8x8xf16> {
  ^bb0(%sum: f32):
    // expected-error @+1 {{can only round to nearest even in a kernel}}
    %y = arith.truncf %sum toward_zero : f32 to f16
    tile.yield %y : f16
  }
  return
}

// -----

func.func @scaling(%a: memref<8x8xf16>, %d: memref<8x8xf16>) {
  tile.gemm %a, %a outputs(%d : memref<8x8xf16>) : memref<8x8xf16>, memref<8x8xf16> {
  ^bb0(%sum: f32):
    // expected-error @+1 {{is not supported in a kernel}}
    %y = arith.scaling_truncf %sum, %sum : f32, f32 to f16
    tile.yield %y : f16
  }
  return
}

// -----

func.func @wide_float(%a: memref<8x8xf16>, %d: memref<8x8xf16>) {
  tile.gemm %a, %a outputs(%d : memref<8x8xf16>) : memref<8x8xf16>, memref<8x8xf16> {
  ^bb0(%sum: f32):
    // expected-error @+1 {{cannot use 'f128' in a kernel}}
    %w = arith.extf %sum : f32 to f128
    %y = arith.truncf %w : f128 to f16
    tile.yield %y : f16
  }
  return
}

// -----

func.func @wide_integer(%a: memref<8x8xf16>, %d: memref<8x8xf16>) {
  tile.gemm %a, %a outputs(%d : memref<8x8xf16>) : memref<8x8xf16>, memref<8x8xf16> {
  ^bb0(%sum: f32):
    // expected-error @+1 {{cannot use 'i128' in a kernel}}
    %w = arith.fptosi %sum : f32 to i128
    %y = arith.sitofp %w : i128 to f16
    tile.yield %y : f16
  }
  return
}
