// RUN: gemm-opt %s --split-input-file --verify-diagnostics

func.func @scale_shape(%a: memref<8x256xf8E4M3FN>, %b: memref<256x8xf8E4M3FN>, %d: memref<8x8xf32>,
    %s: memref<8x3xf32>) {
  // expected-error @below {{expects 'memref<8x2xf32>' for blocks of 1x128 of a, not 'memref<8x3xf32>'}}
  tile.gemm %a, %b outputs(%d : memref<8x8xf32>) scale_a(%s block [1, 128] : memref<8x3xf32>)
      : memref<8x256xf8E4M3FN>, memref<256x8xf8E4M3FN> {
  ^bb0(%sum: f32):
    tile.yield %sum : f32
  }
  return
}

// -----

func.func @scale_type(%a: memref<8x256xf8E4M3FN>, %b: memref<256x8xf8E4M3FN>, %d: memref<8x8xf32>,
    %s: memref<8x2xf16>) {
  // expected-error @below {{scales are f32, and not for products of f64}}
  tile.gemm %a, %b outputs(%d : memref<8x8xf32>) scale_a(%s block [1, 128] : memref<8x2xf16>)
      : memref<8x256xf8E4M3FN>, memref<256x8xf8E4M3FN> {
  ^bb0(%sum: f32):
    tile.yield %sum : f32
  }
  return
}

// -----

func.func @block_alone(%a: memref<8x256xf8E4M3FN>, %b: memref<256x8xf8E4M3FN>, %d: memref<8x8xf32>) {
  // expected-error @below {{takes a scale and its block together}}
  tile.gemm %a, %b outputs(%d : memref<8x8xf32>) {scale_block_a = array<i64: 1, 128>}
      : memref<8x256xf8E4M3FN>, memref<256x8xf8E4M3FN> {
  ^bb0(%sum: f32):
    tile.yield %sum : f32
  }
  return
}

// -----

func.func @empty_block(%a: memref<8x256xf8E4M3FN>, %b: memref<256x8xf8E4M3FN>, %d: memref<8x8xf32>,
    %s: memref<8x2xf32>) {
  // expected-error @below {{from 1 to below 2^30}}
  tile.gemm %a, %b outputs(%d : memref<8x8xf32>) scale_a(%s block [0, 128] : memref<8x2xf32>)
      : memref<8x256xf8E4M3FN>, memref<256x8xf8E4M3FN> {
  ^bb0(%sum: f32):
    tile.yield %sum : f32
  }
  return
}

// -----

func.func @scaled_pair(%a: memref<8x256xf8E4M3FN>, %b: memref<256x8xf8E4M3FN>, %d: memref<8x8xf32>,
    %s: memref<2x1xf32>) {
  // expected-error @below {{cannot have one scale for several b}}
  tile.gemm %a, %b, %b outputs(%d : memref<8x8xf32>) scale_b(%s block [128, 8] : memref<2x1xf32>)
      : memref<8x256xf8E4M3FN>, memref<256x8xf8E4M3FN>, memref<256x8xf8E4M3FN> {
  ^bb0(%sum: f32, %gate: f32):
    tile.yield %sum : f32
  }
  return
}

// -----

func.func @level(%a: memref<8x64xf16>, %b: memref<8x8xi32>, %d: memref<8x8xf32>) {
  // expected-error @below {{which is si4, ui4, si8 or ui8}}
  tile.gemm %a, %b outputs(%d : memref<8x8xf32>) packed_b(i4)
      : memref<8x64xf16>, memref<8x8xi32>
      prologue_b {
  ^bb0(%level: f16):
    tile.yield %level : f16
  } {
  ^bb0(%sum: f32):
    tile.yield %sum : f32
  }
  return
}

// -----

func.func @word_count(%a: memref<8x40xf16>, %b: memref<5x8xi32>, %d: memref<8x8xf32>) {
  // expected-error @below {{expects 8 words for 40 levels of 'si4', not 5}}
  tile.gemm %a, %b outputs(%d : memref<8x8xf32>) packed_b(si4)
      : memref<8x40xf16>, memref<5x8xi32>
      prologue_b {
  ^bb0(%level: f16):
    tile.yield %level : f16
  } {
  ^bb0(%sum: f32):
    tile.yield %sum : f32
  }
  return
}

// -----

func.func @word_type(%a: memref<8x64xf16>, %b: memref<8x8xi8>, %d: memref<8x8xf32>) {
  // expected-error @below {{a packed operand has words of i32, and a prologue that takes its levels as f16 or bf16}}
  tile.gemm %a, %b outputs(%d : memref<8x8xf32>) packed_b(si4)
      : memref<8x64xf16>, memref<8x8xi8>
      prologue_b {
  ^bb0(%level: f16):
    tile.yield %level : f16
  } {
  ^bb0(%sum: f32):
    tile.yield %sum : f32
  }
  return
}

// -----

func.func @both_packed(%a: memref<8x8xi32>, %b: memref<8x8xi32>, %d: memref<8x8xf32>) {
  // expected-error @below {{can have only one packed operand}}
  tile.gemm %a, %b outputs(%d : memref<8x8xf32>) packed_a(si4) packed_b(si4)
      : memref<8x8xi32>, memref<8x8xi32>
      prologue_a {
  ^bb0(%level: f16):
    tile.yield %level : f16
  }
      prologue_b {
  ^bb0(%level: f16):
    tile.yield %level : f16
  } {
  ^bb0(%sum: f32):
    tile.yield %sum : f32
  }
  return
}

// -----

func.func @repeated_shape(%a: memref<8x64xf16>, %b: memref<8x8xi32>, %d: memref<8x8xf32>,
    %s: memref<8x2xf16>) {
  // expected-error @below {{expects 'memref<2x8xf16>' for blocks of 32x1 of b, not 'memref<8x2xf16>'}}
  tile.gemm %a, %b outputs(%d : memref<8x8xf32>) packed_b(ui4) repeat_b [32, 1]
      : memref<8x64xf16>, memref<8x8xi32>
      prologue_b(%s : memref<8x2xf16>) {
  ^bb0(%level: f16, %scale: f16):
    tile.yield %level : f16
  } {
  ^bb0(%sum: f32):
    tile.yield %sum : f32
  }
  return
}

// -----

func.func @no_experts(%a: memref<8x8xf16>, %b: memref<8x8xf16>, %d: memref<8x8xf32>,
    %o: memref<3xi32>) {
  // expected-error @below {{with groups, either a or each b has one batch dimension, and the outputs have none}}
  tile.gemm %a, %b outputs(%d : memref<8x8xf32>) groups(%o : memref<3xi32>)
      : memref<8x8xf16>, memref<8x8xf16> {
  ^bb0(%sum: f32):
    tile.yield %sum : f32
  }
  return
}

// -----

func.func @expert_count(%a: memref<8x8xf16>, %b: memref<4x8x8xf16>, %d: memref<8x8xf32>,
    %o: memref<3xi32>) {
  // expected-error @below {{an operand has a matrix for each offset, or a single one}}
  tile.gemm %a, %b outputs(%d : memref<8x8xf32>) groups(%o : memref<3xi32>)
      : memref<8x8xf16>, memref<4x8x8xf16> {
  ^bb0(%sum: f32):
    tile.yield %sum : f32
  }
  return
}

// -----

func.func @groups_of_two_dimensions(%n: index, %o: memref<3xi32>) {
  tile.launch {
    // expected-error @below {{visits groups one by one, in the first of three dimensions}}
    tile.for_tiles (%i, %j) in (%n, %n) step [8, 8] groups(%o along 0 : memref<3xi32>) {
    }
  }
  return
}

// -----

func.func @dimension_alone(%x: tensor<8x8xf32>, %d: memref<8x8xf32>, %i: index) {
  tile.launch {
    // expected-error @below {{takes an end and its dimension together}}
    tile.store %x, %d[%i, %i] {end_dim = 0 : i32} : tensor<8x8xf32>, memref<8x8xf32>
  }
  return
}

// -----

func.func @unpack_to_f32(%x: tensor<8x4xi32>) {
  tile.launch {
    // expected-error @below {{takes i32, and gives f16 or bf16}}
    %y = tile.unpack si4 %x along 1 : tensor<8x4xi32> -> tensor<8x32xf32>
  }
  return
}

// -----

func.func @part_of_a_chunk(%x: tensor<8x2xi32>) {
  tile.launch {
    // expected-error @below {{takes a multiple of 4 words}}
    %y = tile.unpack si4 %x along 1 : tensor<8x2xi32> -> tensor<8x16xf16>
  }
  return
}

// -----

func.func @level_count(%x: tensor<8x4xi32>) {
  tile.launch {
    // expected-error @below {{gives 8x16 levels}}
    %y = tile.unpack ui8 %x along 1 : tensor<8x4xi32> -> tensor<8x32xf16>
  }
  return
}

// -----

#rows = #tile.fragment<threads = (32):([1, 0]), values = (8):([0, 1])>
func.func @unpack_between_threads(%x: tensor<32x8xi32, #rows>) {
  tile.launch {
    // expected-error @below {{cannot move elements between threads}}
    %y = tile.unpack si4 %x along 1 : tensor<32x8xi32, #rows> -> tensor<32x64xf16>
  }
  return
}

// -----

#rows = #tile.fragment<threads = (32):([1, 0]), values = (8):([0, 1])>
func.func @empty_stack() {
  tile.launch {
    // expected-error @below {{needs a part}}
    %y = "tile.stack"() : () -> tensor<32x8xf32, #rows>
  }
  return
}

// -----

#rows = #tile.fragment<threads = (32):([1, 0]), values = (8):([0, 1])>
func.func @stack_rows(%x: tensor<32x8xf32, #rows>) {
  tile.launch {
    // expected-error @below {{expects a result with the rows of all parts}}
    %y = tile.stack %x, %x : (tensor<32x8xf32, #rows>, tensor<32x8xf32, #rows>) -> tensor<32x8xf32, #rows>
  }
  return
}

// -----

#rows = #tile.fragment<threads = (32):([1, 0]), values = (8):([0, 1])>
#tall = #tile.fragment<threads = (32):([2, 0]), values = (8, 2):([0, 1], [1, 0])>
func.func @stack_between_threads(%x: tensor<32x8xf32, #rows>) {
  tile.launch {
    // expected-error @below {{cannot move elements between threads}}
    %y = tile.stack %x, %x : (tensor<32x8xf32, #rows>, tensor<32x8xf32, #rows>) -> tensor<64x8xf32, #tall>
  }
  return
}

// -----

func.func @rows_of_a_tile(%x: tensor<8x8xf16>, %acc: tensor<8x8xf32>) {
  tile.launch {
    // expected-error @below {{only wgmma takes some rows of a buffer}}
    %y = tile.mma %x, %x, %acc {first_row = 0} : tensor<8x8xf16>, tensor<8x8xf16> -> tensor<8x8xf32>
  }
  return
}

// -----

!buffer = !tile.buffer<128x64xf16, row_major, swizzle = 128>
#sums = #tile.fragment<threads = (4, 8, 4):([0, 2], [1, 0], [16, 0]),
                       values = (2, 2, 8):([0, 1], [8, 0], [0, 8])>
!tile = tensor<64x64xf32, #sums>
!square = !tile.buffer<64x64xf16, row_major, swizzle = 128>
func.func @rows_past_the_end(%x: !buffer, %y: !square, %acc: !tile) {
  tile.launch {
    // expected-error @below {{the first row must be a multiple of 64 within 128}}
    %z = tile.mma %x, %y, %acc using <wgmma [64, 64, 16]> {first_row = 128} : !buffer, !square -> !tile
  }
  return
}

// -----

func.func @overwrite_all_rows(%x: tensor<8x8xf16>, %acc: tensor<8x8xf32>) {
  tile.launch {
    // expected-error @below {{overwrites only with a first row}}
    %y = tile.mma %x, %x, %acc {overwrite} : tensor<8x8xf16>, tensor<8x8xf16> -> tensor<8x8xf32>
  }
  return
}
