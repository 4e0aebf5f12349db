// RUN: gemm-opt %s --tile-verify-host-code --split-input-file --verify-diagnostics

func.func @sizes_views_and_control_flow(%a: memref<?x?xf32>) {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %rows = memref.dim %a, %c0 : memref<?x?xf32>
  scf.for %row = %c0 to %rows step %c8 {
    %view = memref.subview %a[%row, 0] [8, 8] [1, 1] : memref<?x?xf32> to memref<8x8xf32, strided<[?, 1], offset: ?>>
    tile.require_disjoint %view : memref<8x8xf32, strided<[?, 1], offset: ?>>
  }
  return
}

// -----

func.func @touches_an_element(%a: memref<8xf32>, %i: index) {
  // expected-error @below {{cannot compile 'memref.load'}}
  %element = memref.load %a[%i] : memref<8xf32>
  return
}

// -----

func.func @lone_fill(%d: memref<8x8xf32>) {
  %zero = arith.constant 0.0 : f32
  // expected-error @below {{cannot compile 'linalg.fill'}}
  linalg.fill ins(%zero : f32) outs(%d : memref<8x8xf32>)
  return
}

// -----

func.func private @other()
func.func @call() {
  // expected-error @below {{cannot compile 'func.call'}}
  func.call @other() : () -> ()
  return
}

// -----

func.func @op_of_a_thread() {
  // expected-error @below {{cannot compile 'tile.shared_memory'}}
  %base = tile.shared_memory : !llvm.ptr<3>
  return
}

// -----

func.func @strided_allocation() {
  // expected-error @below {{cannot compile 'memref.alloc'}}
  %padded = memref.alloc() : memref<8x8xf32, strided<[16, 1]>>
  return
}

// -----

func.func @scalars(%a: f16, %b: bf16, %c: f64, %d: i1, %e: i8, %f: index) {
  %root = math.sqrt %c : f64
  return
}

// -----

// expected-error @below {{unsupported type 'i4'; an argument is a scalar, a tensor or a strided memref}}
func.func @odd_scalar(%alpha: i4) {
  return
}

// -----

func.func @returns_a_view(%a: memref<8xf32>) -> memref<8xf32> {
  // expected-error @below {{result 0 is not a 'memref.alloc' of its own}}
  return %a : memref<8xf32>
}

// -----

// expected-error @below {{its body must be one block}}
func.func @branches() {
  cf.br ^bb1
^bb1:
  return
}

// -----

// expected-error @below {{cannot compile 'memref.global' @variable: it is not 'constant'}}
memref.global @variable : memref<8xf32> = dense<0.0>
// expected-error @below {{@external: it has no value}}
memref.global constant @external : memref<8xf32>
// expected-error @below {{@uninitialized: it has no value}}
memref.global constant @uninitialized : memref<8xf32> = uninitialized
// expected-error @below {{@nibbles: unsupported type 'memref<8xi4>'}}
memref.global constant @nibbles : memref<8xi4> = dense<1>
// expected-error @below {{@vast: it has 2^63 bytes or more}}
memref.global constant @vast : memref<2147483648x2147483648xf32> = dense<1.0>
// expected-error @below {{@sparse: its value is neither 'dense' nor 'dense_resource'}}
memref.global constant @sparse : memref<8xf32> = sparse<[[1]], [1.0]>
// expected-error @below {{@elided: the data of resource '__elided__' is missing from the file}}
memref.global constant @elided : memref<8xf32> = dense_resource<__elided__>
// expected-error @below {{@truncated: resource 'six' has 6 bytes, but 'memref<2xf32>' needs 8}}
memref.global constant @truncated : memref<2xf32> = dense_resource<six>
// expected-error @below {{@overlong: resource 'six' has 6 bytes, but 'memref<2xf16>' needs 4}}
memref.global constant @overlong : memref<2xf16> = dense_resource<six>
memref.global constant @right : memref<3xf16> = dense_resource<six>

{-# dialect_resources: {builtin: {six: "0x04000000010203040506"}} #-}

// -----

!m = memref<8x8xf32>
memref.global constant @w : !m = dense<1.0>
func.func @may_write_a_constant(%a: !m, %d: !m, %flag: i1) {
  %w = memref.get_global @w : !m
  %either = scf.if %flag -> !m {
    scf.yield %d : !m
  } else {
    scf.yield %w : !m
  }
  // expected-error @below {{cannot write to the constant @w}}
  tile.gemm %a, %a outputs(%either : !m) : !m, !m {
  ^bb0(%sum: f32):
    tile.yield %sum : f32
  }
  return
}

// -----

func.func private @launch() attributes {tilegemm.launch_of = "f"} {
  // expected-error @below {{cannot compile 'func.call'}}
  func.call @launch() : () -> ()
  return
}
