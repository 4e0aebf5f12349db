// RUN: gemm-opt %s --tile-select-schedule --split-input-file --verify-diagnostics | FileCheck %s

// One wgmma must fit the registers at launch, whatever setmaxnreg gives later.

!matrix = memref<512x512xf16>

module attributes {tile.target = "sm_90a"} {
  func.func @widest(%a: !matrix, %d: memref<512x512xf32>) {
    tile.gemm %a, %a outputs(%d : memref<512x512xf32>)
        schedule(<block = [192, 200, 64], warp = [64, 200], roles = specialized>) : !matrix, !matrix {
    ^bb0(%sum: f32):
      tile.yield %sum : f32
    }
    return
  }
}

// -----

!matrix = memref<512x512xf16>

module attributes {tile.target = "sm_90a"} {
  func.func @too_wide(%a: !matrix, %d: memref<512x512xf32>) {
    // expected-error @below {{one wgmma needs 130 registers a thread; 512 threads start with 128; try a narrower warp tile}}
    tile.gemm %a, %a outputs(%d : memref<512x512xf32>)
        schedule(<block = [192, 208, 64], warp = [64, 208], roles = specialized>) : !matrix, !matrix {
    ^bb0(%sum: f32):
      tile.yield %sum : f32
    }
    return
  }
}

// -----

!matrix = memref<512x512xf16>

module attributes {tile.target = "sm_90a"} {
  func.func @merged_pair(%a: !matrix, %b: !matrix, %d: memref<512x512xf32>) {
    // expected-error @below {{one wgmma needs 154 registers a thread; 512 threads start with 128}}
    tile.gemm %a, %a, %b outputs(%d : memref<512x512xf32>)
        schedule(<block = [192, 128, 64], warp = [64, 128], roles = specialized>) : !matrix, !matrix, !matrix {
    ^bb0(%first: f32, %second: f32):
      %gated = arith.mulf %first, %second : f32
      tile.yield %gated : f32
    }
    return
  }
}

// -----

!matrix = memref<512x512xf16>

module attributes {tile.target = "sm_90a"} {
  // A takes four more registers, so the prologue cannot stay in the kernel.
  // CHECK-LABEL: @a_in_registers
  //       CHECK: tile.elementwise
  //       CHECK: tile.gemm
  func.func @a_in_registers(%a: !matrix, %d: memref<512x512xf32>) {
    tile.gemm %a, %a outputs(%d : memref<512x512xf32>)
        schedule(<block = [192, 200, 64], warp = [64, 200], roles = specialized>) : !matrix, !matrix
        prologue_a {
    ^bb0(%element: f16):
      %negated = arith.negf %element : f16
      tile.yield %negated : f16
    } {
    ^bb0(%sum: f32):
      tile.yield %sum : f32
    }
    return
  }
}
