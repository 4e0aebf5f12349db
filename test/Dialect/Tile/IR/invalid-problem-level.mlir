// RUN: gemm-opt %s --split-input-file --verify-diagnostics

func.func @mixed_types(%a: memref<8x8xf16>, %b: memref<8x8xbf16>, %d: memref<8x8xf32>) {
  // expected-error @below {{cannot multiply 'f16' by 'bf16'}}
  tile.gemm %a, %b outputs(%d : memref<8x8xf32>) : memref<8x8xf16>, memref<8x8xbf16> {
  ^bb0(%sum: f32):
    tile.yield %sum : f32
  }
  return
}

// -----

func.func @wide_integers(%a: memref<8x8xi32>, %b: memref<8x8xi32>, %d: memref<8x8xi32>) {
  // expected-error @below {{cannot multiply 'i32' by 'i32'}}
  tile.gemm %a, %b outputs(%d : memref<8x8xi32>) : memref<8x8xi32>, memref<8x8xi32> {
  ^bb0(%sum: i32):
    tile.yield %sum : i32
  }
  return
}

// -----

func.func @unsigned_floats(%a: memref<8x8xf16>, %b: memref<8x8xf16>, %d: memref<8x8xf32>) {
  // expected-error @below {{only integers can be unsigned}}
  tile.gemm %a, %b outputs(%d : memref<8x8xf32>) {unsigned_b} : memref<8x8xf16>, memref<8x8xf16> {
  ^bb0(%sum: f32):
    tile.yield %sum : f32
  }
  return
}

// -----

func.func @tf32(%a: memref<8x8xf16>, %b: memref<8x8xf16>, %d: memref<8x8xf32>) {
  // expected-error @below {{only f32 can be rounded to tf32}}
  tile.gemm %a, %b outputs(%d : memref<8x8xf32>) {tf32} : memref<8x8xf16>, memref<8x8xf16> {
  ^bb0(%sum: f32):
    tile.yield %sum : f32
  }
  return
}

// -----

func.func @depth(%a: memref<8x4xf16>, %b: memref<6x8xf16>, %d: memref<8x8xf32>) {
  // expected-error @below {{K is 4 in a, but 6 in b}}
  tile.gemm %a, %b outputs(%d : memref<8x8xf32>) : memref<8x4xf16>, memref<6x8xf16> {
  ^bb0(%sum: f32):
    tile.yield %sum : f32
  }
  return
}

// -----

func.func @batches(%a: memref<3x8x8xf16>, %b: memref<8x8xf16>, %d: memref<2x8x8xf32>) {
  // expected-error @below {{an operand has the batches of the output, or none}}
  tile.gemm %a, %b outputs(%d : memref<2x8x8xf32>) : memref<3x8x8xf16>, memref<8x8xf16> {
  ^bb0(%sum: f32):
    tile.yield %sum : f32
  }
  return
}

// -----

func.func @output_shape(%a: memref<8x8xf16>, %b: memref<8x8xf16>, %d: memref<8x9xf32>) {
  // expected-error @below {{'memref<8x9xf32>' does not have the shape of the product}}
  tile.gemm %a, %b outputs(%d : memref<8x9xf32>) : memref<8x8xf16>, memref<8x8xf16> {
  ^bb0(%sum: f32):
    tile.yield %sum : f32
  }
  return
}

// -----

func.func @vector(%a: memref<8xf16>, %b: memref<8x8xf16>, %d: memref<8x8xf32>) {
  // expected-error @below {{must be a strided memref of rank 2 to 5}}
  tile.gemm %a, %b outputs(%d : memref<8x8xf32>) : memref<8xf16>, memref<8x8xf16> {
  ^bb0(%sum: f32):
    tile.yield %sum : f32
  }
  return
}

// -----

func.func @memory_space(%a: memref<8x8xf16, 3>, %b: memref<8x8xf16>, %d: memref<8x8xf32>) {
  // expected-error @below {{must be a strided memref of rank 2 to 5}}
  tile.gemm %a, %b outputs(%d : memref<8x8xf32>) : memref<8x8xf16, 3>, memref<8x8xf16> {
  ^bb0(%sum: f32):
    tile.yield %sum : f32
  }
  return
}

// -----

func.func @region_arguments(%a: memref<8x8xf16>, %b: memref<8x8xf16>, %d: memref<8x8xf16>) {
  // expected-error @below {{expects a region that takes ('f32')}}
  tile.gemm %a, %b outputs(%d : memref<8x8xf16>) : memref<8x8xf16>, memref<8x8xf16> {
  ^bb0(%sum: f16):
    tile.yield %sum : f16
  }
  return
}

// -----

func.func @region_results(%a: memref<8x8xf16>, %b: memref<8x8xf16>, %d: memref<8x8xf16>) {
  // expected-error @below {{expects a region that yields ('f16')}}
  tile.gemm %a, %b outputs(%d : memref<8x8xf16>) : memref<8x8xf16>, memref<8x8xf16> {
  ^bb0(%sum: f32):
    tile.yield %sum : f32
  }
  return
}

// -----

func.func @no_output(%a: memref<8x8xf32>) {
  // expected-error @below {{needs an output}}
  "tile.gemm"(%a, %a) <{operandSegmentSizes = array<i32: 1, 1, 0, 0, 0, 0, 0, 0, 0>}> ({
  ^bb0(%sum: f32):
    tile.yield %sum : f32
  }, {}, {}) : (memref<8x8xf32>, memref<8x8xf32>) -> ()
  return
}

// -----

func.func @memory_in_epilogue(%a: memref<8x8xf32>, %d: memref<8x8xf32>, %i: index) {
  tile.gemm %a, %a outputs(%d : memref<8x8xf32>) : memref<8x8xf32>, memref<8x8xf32> {
  ^bb0(%sum: f32):
    // expected-error @below {{is not an arith or math op on scalars}}
    %element = memref.load %a[%i, %i] : memref<8x8xf32>
    tile.yield %element : f32
  }
  return
}

// -----

func.func @stray_yield(%x: f32) {
  tile.launch {
    // expected-error @below {{expects parent op to be one of 'tile.gemm, tile.elementwise, tile.map'}}
    tile.yield %x : f32
  }
  return
}

// -----

func.func @mixed_pair(%a: memref<8x8xf32>, %d: memref<8x8xf32>, %b: memref<8x8xf16>) {
  // expected-error @below {{needs at least one b, and all of one element type}}
  tile.gemm %a, %a, %b outputs(%d : memref<8x8xf32>) : memref<8x8xf32>, memref<8x8xf32>, memref<8x8xf16> {
  ^bb0(%sum: f32, %other: f32):
    tile.yield %sum : f32
  }
  return
}

// -----

func.func @pair_shapes(%a: memref<8x8xf32>, %d: memref<8x8xf32>, %b: memref<8x9xf32>) {
  // expected-error @below {{'memref<8x8xf32>' does not have the shape of the product}}
  tile.gemm %a, %a, %b outputs(%d : memref<8x8xf32>) : memref<8x8xf32>, memref<8x8xf32>, memref<8x9xf32> {
  ^bb0(%sum: f32, %other: f32):
    tile.yield %sum : f32
  }
  return
}

// -----

func.func @one_sum_for_a_pair(%a: memref<8x8xf32>, %d: memref<8x8xf32>) {
  // expected-error @below {{expects a region that takes ('f32', 'f32')}}
  tile.gemm %a, %a, %a outputs(%d : memref<8x8xf32>) : memref<8x8xf32>, memref<8x8xf32>, memref<8x8xf32> {
  ^bb0(%sum: f32):
    tile.yield %sum : f32
  }
  return
}

// -----

func.func @prologue_on_a_pair(%a: memref<8x8xf32>, %d: memref<8x8xf32>) {
  // expected-error @below {{cannot have a prologue on several b}}
  tile.gemm %a, %a, %a outputs(%d : memref<8x8xf32>) : memref<8x8xf32>, memref<8x8xf32>, memref<8x8xf32> prologue_b {
  ^bb0(%x: f32):
    tile.yield %x : f32
  } {
  ^bb0(%sum: f32, %other: f32):
    tile.yield %sum : f32
  }
  return
}

// -----

func.func @shape_of_a(%a: memref<8x8xf32>, %d: memref<8x8xf32>, %scale: memref<8x1xf32>) {
  // expected-error @below {{'memref<8x1xf32>' does not have the shape of a}}
  tile.gemm %a, %a outputs(%d : memref<8x8xf32>) : memref<8x8xf32>, memref<8x8xf32>
      prologue_a(%scale : memref<8x1xf32>) {
  ^bb0(%x: f32, %step: f32):
    tile.yield %x : f32
  } {
  ^bb0(%sum: f32):
    tile.yield %sum : f32
  }
  return
}

// -----

func.func @shape_of_b(%a: memref<8x8xf32>, %d: memref<8x8xf32>, %scale: memref<8x1xf32>) {
  // expected-error @below {{'memref<8x1xf32>' does not have the shape of b}}
  tile.gemm %a, %a outputs(%d : memref<8x8xf32>) : memref<8x8xf32>, memref<8x8xf32>
      prologue_b(%scale : memref<8x1xf32>) {
  ^bb0(%x: f32, %step: f32):
    tile.yield %x : f32
  } {
  ^bb0(%sum: f32):
    tile.yield %sum : f32
  }
  return
}

// -----

func.func @prologue_arguments(%a: memref<8x8xf32>, %d: memref<8x8xf32>) {
  // expected-error @below {{expects a region that takes ('f32', 'f32')}}
  tile.gemm %a, %a outputs(%d : memref<8x8xf32>) : memref<8x8xf32>, memref<8x8xf32>
      prologue_a(%a : memref<8x8xf32>) {
  ^bb0(%x: f32):
    tile.yield %x : f32
  } {
  ^bb0(%sum: f32):
    tile.yield %sum : f32
  }
  return
}

// -----

func.func @factor_types(%a: memref<8x8xf32>, %d: memref<8x8xf32>) {
  // expected-error @below {{cannot multiply 'f16' by 'f32'}}
  tile.gemm %a, %a outputs(%d : memref<8x8xf32>) : memref<8x8xf32>, memref<8x8xf32> prologue_a {
  ^bb0(%x: f32):
    %narrow = arith.truncf %x : f32 to f16
    tile.yield %narrow : f16
  } {
  ^bb0(%sum: f32):
    tile.yield %sum : f32
  }
  return
}

// -----

func.func @inputs_alone(%a: memref<8x8xf32>, %d: memref<8x8xf32>) {
  // expected-error @below {{has inputs for no prologue}}
  "tile.gemm"(%a, %a, %d, %a) <{operandSegmentSizes = array<i32: 1, 1, 0, 1, 1, 0, 0, 0, 0>}> ({
  ^bb0(%sum: f32):
    tile.yield %sum : f32
  }, {}, {}) : (memref<8x8xf32>, memref<8x8xf32>, memref<8x8xf32>, memref<8x8xf32>) -> ()
  return
}

// -----

func.func @index_in_prologue(%a: memref<8x8xf32>, %d: memref<8x8xf32>) {
  tile.gemm %a, %a outputs(%d : memref<8x8xf32>) : memref<8x8xf32>, memref<8x8xf32> prologue_a {
  ^bb0(%x: f32):
    // expected-error @below {{cannot be in a prologue}}
    %row = tile.index 0
    tile.yield %x : f32
  } {
  ^bb0(%sum: f32):
    tile.yield %sum : f32
  }
  return
}

// -----

func.func @index_dimension(%d: memref<8x8xi32>) {
  tile.elementwise outputs(%d : memref<8x8xi32>) {
    // expected-error @below {{the outputs have no dimension 2}}
    %index = tile.index 2
    tile.yield %index : i32
  }
  return
}

// -----

func.func @elementwise_without_output(%a: memref<8x8xf32>) {
  // expected-error @below {{needs an output}}
  "tile.elementwise"(%a) <{operandSegmentSizes = array<i32: 1, 0>}> ({
  ^bb0(%x: f32):
    tile.yield %x : f32
  }) : (memref<8x8xf32>) -> ()
  return
}

// -----

func.func @elementwise_shapes(%a: memref<8x9xf32>, %d: memref<8x8xf32>) {
  // expected-error @below {{'memref<8x9xf32>' does not have the shape of the first output}}
  tile.elementwise inputs(%a : memref<8x9xf32>) outputs(%d : memref<8x8xf32>) {
  ^bb0(%x: f32):
    tile.yield %x : f32
  }
  return
}

// -----

func.func @elementwise_results(%a: memref<8x8xf32>, %d: memref<8x8xf16>) {
  // expected-error @below {{expects a region that yields ('f16')}}
  tile.elementwise inputs(%a : memref<8x8xf32>) outputs(%d : memref<8x8xf16>) {
  ^bb0(%x: f32):
    tile.yield %x : f32
  }
  return
}
