// RUN: gemm-opt %s --gemm-compile-marked="target=sm_80" --split-input-file \
// RUN:   --verify-diagnostics --allow-unregistered-dialect | FileCheck %s

// Only the marked function changes: not what it calls or reads, nor a product
// beside it, nor a symbol whose name the compiled code would have taken.

// CHECK:      module {
// CHECK-NEXT:   memref.global "private" constant @weights
// CHECK-NEXT:   func.func private @helper
// CHECK-NEXT:     memref.get_global @weights
// CHECK-NEXT:     linalg.matmul
// CHECK:        func.func private @marked(%{{.*}}: memref<8x8xf32>, %{{.*}}: memref<8x8xf32>) {
// CHECK-NOT:      linalg
// CHECK:          %[[ENTRY:.*]] = llvm.mlir.addressof @[[NAME:tilegemm_marked_[0-9]+]]
// CHECK:          llvm.call @tilegemmInvoke(%[[ENTRY]],
// CHECK:        func.func @tilegemm_marked
// CHECK-NEXT:     call @marked
// CHECK-NEXT:     "host.op"
// CHECK-NEXT:     linalg.matmul
// CHECK:        llvm.func internal @[[NAME]](
// CHECK-NOT:    @tilegemm_helper
!m = memref<8x8xf32>
memref.global "private" constant @weights : !m = dense<2.0>
func.func private @helper(%a: !m, %c: !m) {
  %w = memref.get_global @weights : !m
  linalg.matmul ins(%a, %w : !m, !m) outs(%c : !m)
  return
}
func.func private @marked(%a: !m, %c: !m) attributes {tile.compile} {
  call @helper(%a, %c) : (!m, !m) -> ()
  return
}
func.func @tilegemm_marked(%a: !m, %c: !m) {
  call @marked(%a, %c) : (!m, !m) -> ()
  "host.op"() : () -> ()
  linalg.matmul ins(%a, %a : !m, !m) outs(%c : !m)
  return
}

// -----

// CHECK:      module {
// CHECK-NEXT:   func.func @nothing_marked() {
// CHECK-NEXT:     return
// CHECK-NEXT:   }
// CHECK-NEXT: }
func.func @nothing_marked() {
  return
}

// -----

func.func @unsupported(%a: memref<f32>) attributes {tile.compile} {
  // expected-error @below {{cannot compile 'host.op'}}
  "host.op"() : () -> ()
  return
}

// -----

// expected-error @below {{compiled functions call 'tilegemmInvoke', which must be an 'llvm.func' of type}}
func.func private @tilegemmInvoke()
func.func @f() attributes {tile.compile} {
  return
}

// -----

// expected-error @below {{"tile.compile" takes no value, and marks a 'func.func' that has a body}}
func.func private @declared() attributes {tile.compile}

// -----

// expected-error @below {{a marked function cannot take or return 'memref<8xi4>'; pass its bytes as i8}}
func.func @nibbles(%a: memref<8xi4>) attributes {tile.compile} {
  return
}
