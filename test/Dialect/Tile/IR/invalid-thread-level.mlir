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

// -----

func.func @wgmma_types(%sums: !llvm.struct<(f32, f32, f32, f32)>, %a: i32, %b: i64) {
  // expected-error @below {{cannot multiply 'f16' by 'bf16'}}
  %next = tile.wgmma %sums, f16(%a, %a, %a, %a), bf16(%b) : !llvm.struct<(f32, f32, f32, f32)>
  return
}

// -----

func.func @wgmma_transpose(%sums: !llvm.struct<(f32, f32, f32, f32)>, %a: i32, %b: i64) {
  // expected-error @below {{can transpose only f16 and bf16}}
  %next = tile.wgmma %sums, tf32(%a, %a, %a, %a), tf32(%b) transposed : !llvm.struct<(f32, f32, f32, f32)>
  return
}

// -----

func.func @wgmma_registers(%sums: !llvm.struct<(f32, f32, f32, f32)>, %a: i32, %b: i64) {
  // expected-error @below {{expects 4 registers of A}}
  %next = tile.wgmma %sums, f16(%a, %a), f16(%b) : !llvm.struct<(f32, f32, f32, f32)>
  return
}

// -----

func.func @wgmma_sums(%sums: !llvm.struct<(f32, f32, f32, f32)>, %a: i32, %b: i64) {
  // expected-error @below {{expects N / 2 sums of 'i32', for an N that wgmma has}}
  %next = tile.wgmma %sums, si8(%a, %a, %a, %a), ui8(%b) : !llvm.struct<(f32, f32, f32, f32)>
  return
}
