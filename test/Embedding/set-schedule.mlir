// RUN: gemm-opt %s --transform-interpreter --split-input-file --verify-diagnostics \
// RUN:   | FileCheck %s
// RUN: gemm-opt %examples/matmul.mlir \
// RUN:   --transform-preload-library=transform-library-paths=%examples/plugin/schedule.mlir \
// RUN:   --transform-interpreter | gemm-compile --target=sm_90a --emit=tile \
// RUN:   | grep 'block = \[128, 192, 64\].*stages = 3'

// CHECK: #[[SCHEDULE:.*]] = #tile.schedule<stages = 3>
// CHECK: linalg.matmul {tile.schedule = #[[SCHEDULE]]}
// CHECK: transform.tile.set_schedule #[[SCHEDULE]] on %{{.*}} : !transform.any_op
!m = memref<8x8xf32>
module attributes {transform.with_named_sequence} {
  func.func @replaces(%a: !m, %c: !m) {
    linalg.matmul {tile.schedule = #tile.schedule<group = 2>}
        ins(%a, %a : !m, !m) outs(%c : !m)
    return
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %0 = transform.structured.match ops{["linalg.matmul"]} in %root
        : (!transform.any_op) -> !transform.any_op
    transform.tile.set_schedule #tile.schedule<stages = 3> on %0 : !transform.any_op
    transform.yield
  }
}

// -----

// expected-note @below {{the payload op}}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    // expected-error @below {{expected a linalg op with a reduction}}
    transform.tile.set_schedule #tile.schedule<stages = 3> on %root : !transform.any_op
    transform.yield
  }
}

// -----

// expected-error @below {{"tile.schedule" takes a #tile.schedule, and marks a linalg op}}
func.func private @misplaced() attributes {tile.schedule = #tile.schedule<stages = 3>}

// -----

func.func @mistyped(%a: memref<8x8xf32>, %c: memref<8x8xf32>) {
  // expected-error @below {{"tile.schedule" takes a #tile.schedule, and marks a linalg op}}
  linalg.matmul {tile.schedule = "stages = 3"}
      ins(%a, %a : memref<8x8xf32>, memref<8x8xf32>) outs(%c : memref<8x8xf32>)
  return
}
