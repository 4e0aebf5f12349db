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

// expected-error @below {{unsupported type 'f32'; an argument is a tensor or a strided memref}}
func.func @scalar_argument(%alpha: f32) {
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

// expected-error @below {{cannot compile 'memref.global'}}
memref.global @weights : memref<8xf32>
