// RUN: gemm-opt %s --tile-distribute-threads --split-input-file --verify-diagnostics

module attributes {tile.target = "sm_90a"} {
  func.func @missing_passes() {
    // expected-error @below {{must first go through -tile-distribute-work}}
    tile.launch {}
    return
  }
}

// -----

module attributes {tile.target = "sm_90a"} {
  func.func @missing_passes(%i: index, %zero: f32) {
    tile.launch clusters(%i) threads(32) {
      // expected-error @below {{must first go through -tile-assign-layouts}}
      %x = tile.fill %zero : tensor<8x8xf32>
    }
    return
  }
}

// -----

#rows = #tile.fragment<threads = (32):([1, 0]), values = (32):([0, 1])>
!tile = tensor<32x32xf32, #rows>

module attributes {tile.target = "sm_90a"} {
  func.func @missing_passes(%i: index, %zero: f32) {
    tile.launch clusters(%i) threads(32) {
      %x = tile.fill %zero : !tile
      // expected-error @below {{must first go through -tile-promote-to-shared}}
      %y = tile.mma %x, %x, %x : !tile, !tile -> !tile
    }
    return
  }
}

// -----

#rows = #tile.fragment<threads = (32):([1, 0]), values = (32):([0, 1])>
!tile = tensor<32x32xf32, #rows>
!buffer = !tile.buffer<32x32xf32, row_major, swizzle = 128>
#fma = #tile.schedule<
    cluster = [1, 1], block = [32, 32, 32], warp = [32, 32], mma = fma,
    copy = tma, stages = 3, roles = uniform, work = grid,
    group = 1, epilogue = [32, 32], store = direct>

module attributes {tile.target = "sm_90a"} {
  func.func @missing_passes(%i: index, %zero: f32) {
    tile.launch schedule(#fma) clusters(%i) threads(32) {
      %buffer = tile.alloc 1 at 0 : !buffer
      %x = tile.fill %zero : !tile
      // expected-error @below {{must first go through -tile-load-fragments}}
      %y = tile.mma %buffer, %buffer, %x using <fma [4, 8, 4]> : !buffer, !buffer -> !tile
    }
    return
  }
}

// -----

#rows = #tile.fragment<threads = (32):([1, 0]), values = (32):([0, 1])>
!tile = tensor<32x32xf32, #rows>

module attributes {tile.target = "sm_90a"} {
  func.func @missing_passes(%i: index, %zero: f32) {
    tile.launch clusters(%i) threads(32) {
      %x = tile.fill %zero : !tile
      // expected-error @below {{must first go through -tile-lower-conversions}}
      %y = tile.convert %x : !tile -> !tile
    }
    return
  }
}

// -----

#rows = #tile.fragment<threads = (32):([1, 0]), values = (32):([0, 1])>
!tile = tensor<32x32xf32, #rows>
!buffer = !tile.buffer<32x32xf32, row_major, swizzle = 128>

module attributes {tile.target = "sm_90a"} {
  func.func @missing_passes(%any: memref<?x?xf32>, %i: index) {
    %a = tile.require_aligned %any along 1 : memref<?x?xf32>
    tile.launch clusters(%i) threads(32) {
      // expected-error @below {{must first go through -tile-form-rings}}
      %x = tile.fetch %a[%i, %i] using tma : memref<?x?xf32> -> !buffer
    }
    return
  }
}

// -----

#rows = #tile.fragment<threads = (32):([1, 0]), values = (32):([0, 1])>
!tile = tensor<32x32xf32, #rows>
!buffer = !tile.buffer<32x32xf32, row_major, swizzle = 128>

module attributes {tile.target = "sm_90a"} {
  func.func @missing_passes(%i: index) {
    tile.launch clusters(%i) threads(32) {
      // expected-error @below {{must first go through -tile-lower-rings}}
      %ring = tile.ring.alloc : !tile.ring<2 x [!buffer]>
    }
    return
  }
}

// -----

#rows = #tile.fragment<threads = (32):([1, 0]), values = (32):([0, 1])>
!tile = tensor<32x32xf32, #rows>
!buffer = !tile.buffer<32x32xf32, row_major, swizzle = 128>

module attributes {tile.target = "sm_90a"} {
  func.func @missing_passes(%i: index) {
    tile.launch clusters(%i) threads(32) {
      // expected-error @below {{must first go through -tile-allocate-shared}}
      %buffer = tile.alloc 1 : !buffer
    }
    return
  }
}

// -----

#rows = #tile.fragment<threads = (32):([1, 0]), values = (32):([0, 1])>
!tile = tensor<32x32xf32, #rows>

module attributes {tile.target = "sm_90a"} {
  func.func @wrong_threads(%i: index, %zero: f32) {
    tile.launch clusters(%i) threads(64) {
      // expected-error @below {{gives a tile for 32 threads, but is run by 64}}
      %x = tile.fill %zero : !tile
    }
    return
  }
}

// -----

module attributes {tile.target = "sm_90a"} {
  func.func @wrong_threads(%i: index) {
    tile.launch clusters(%i) threads(32) {
      // expected-error @below {{must be inside 'tile.elect'}}
      tile.copy_out_wait pending 0
    }
    return
  }
}

// -----

module attributes {tile.target = "sm_90a"} {
  func.func @wrong_threads(%i: index) {
    tile.launch clusters(%i) threads(32) {
      tile.elect {
        // expected-error @below {{cannot be inside 'tile.elect'}}
        tile.sync
      }
    }
    return
  }
}

// -----

#rows = #tile.fragment<threads = (32):([1, 0]), values = (32):([0, 1])>
!tile = tensor<32x32xf32, #rows>
#fma = #tile.schedule<
    cluster = [1, 1], block = [32, 32, 32], warp = [32, 32], mma = fma,
    copy = tma, stages = 3, roles = uniform, work = grid,
    group = 1, epilogue = [32, 32], store = direct>

module attributes {tile.target = "sm_90a"} {
  func.func @wrong_threads(%i: index, %zero: f32) {
    tile.launch schedule(#fma) clusters(%i) threads(32) {
      %x = tile.fill %zero : !tile
      // expected-error @below {{has an instruction or layouts that do not suit the schedule and sm_90a}}
      %y = tile.mma %x, %x, %x using <fma [4, 8, 4]> : !tile, !tile -> !tile
    }
    return
  }
}

// -----

module attributes {tile.target = "sm_90a"} {
  func.func @wrong_threads(%i: index, %zero: f32) {
    tile.launch clusters(%i) threads(64) {
      %x = tile.fill %zero : tensor<64x1xf32, #tile.fragment<threads = (64):([1, 0]), values = ():()>>
      // expected-error @below {{cannot combine the elements of several warps}}
      %y = tile.reduce add %x along 0
          : tensor<64x1xf32, #tile.fragment<threads = (64):([1, 0]), values = ():()>>
          -> tensor<1x1xf32, #tile.fragment<threads = (64):([0, 0]), values = ():()>>
    }
    return
  }
}

// -----

module attributes {tile.target = "sm_75"} {
  func.func @missing_hardware(%i: index) {
    // expected-error @below {{sm_75 has no clusters}}
    tile.launch schedule(<cluster = [2, 1]>) clusters(%i) threads(32) {}
    return
  }
}

// -----

module attributes {tile.target = "sm_75"} {
  func.func @missing_hardware(%i: index) {
    tile.launch clusters(%i) threads(32) {
      // expected-error @below {{is not available on sm_75}}
      tile.mma_wait pending 0
    }
    return
  }
}

// -----

module attributes {tile.target = "sm_75"} {
  func.func @missing_hardware(%i: index) {
    tile.launch clusters(%i) threads(128) {
      // expected-error @below {{is not available on sm_75}}
      tile.role warps 4 registers 40 {}
    }
    return
  }
}

// -----

module attributes {tile.target = "sm_75"} {
  func.func @missing_hardware(%i: index) {
    tile.launch clusters(%i) threads(32) {
      // expected-error @below {{is not available on sm_75}}
      %full = tile.mbarrier.alloc 1 arrivals 1 at 0
    }
    return
  }
}

// -----

!buffer = !tile.buffer<32x32xf32, row_major, swizzle = 128>

module attributes {tile.target = "sm_75"} {
  func.func @missing_hardware(%any: memref<?x?xf32>, %i: index) {
    %a = tile.require_aligned %any along 1 : memref<?x?xf32>
    tile.launch clusters(%i) threads(32) {
      %buffer = tile.alloc 1 at 0 : !buffer
      // expected-error @below {{is not available on sm_75}}
      tile.copy_in %a[%i, %i], %buffer using cp_async : memref<?x?xf32>, !buffer
    }
    return
  }
}

// -----

module attributes {tile.target = "sm_90a"} {
  func.func @too_many_registers(%n: index) {
    tile.launch clusters(%n) threads(384) shared_bytes(0) {
      tile.role warps 8 registers 240 {
        tile.sync
      }
      // expected-error @+1 {{brings the roles to 66560 registers, but the block has 64512}}
      tile.role warps 4 registers 40 {
        tile.sync
      }
    }
    return
  }
}

// -----

module attributes {tile.target = "sm_90a"} {
  func.func @too_many_teams(%n: index) {
    tile.launch clusters(%n) threads(256) shared_bytes(0) {
      // expected-error @+1 {{needs more than the 16 named barriers of a block}}
      tile.role warps 8 teams 8 {
        tile.sync
      }
    }
    return
  }
}
