// RUN: gemm-opt %s --split-input-file --verify-diagnostics

func.func @other_address_space(%address: !llvm.ptr<3>) {
  // expected-error @below {{gives a plain memref in the pointer's address space}}
  %row = tile.as_memref %address : !llvm.ptr<3> -> memref<8xf16, 1>
  return
}

// -----

func.func @upstream_has_this_shape(%x: f64) {
  // expected-error @below {{is m16n8k32 on fp8, or m16n8k4, k8 or k16 on f64}}
  %d:2 = tile.mma_sync [8, 8, 4] f64(%x) f64(%x) (%x, %x) : (f64, f64, f64, f64) -> (f64, f64)
  return
}

// -----

func.func @too_few_registers(%x: f64) {
  // expected-error @below {{expects 4 and 2 registers of 'f64', and 4 of 'f64'}}
  %d:4 = tile.mma_sync [16, 8, 8] f64(%x, %x) f64(%x) (%x, %x, %x, %x)
      : (f64, f64, f64, f64, f64, f64, f64) -> (f64, f64, f64, f64)
  return
}
