// RUN: gemm-opt %s --split-input-file --verify-diagnostics

func.func @clusters_alone(%n: index) {
  // expected-error @below {{takes 'clusters' and 'threads' together}}
  tile.launch clusters(%n) {}
  return
}

// -----

func.func @partial_warp(%n: index) {
  // expected-error @below {{has whole warps and at most 1024 threads, not 48}}
  tile.launch clusters(%n) threads(48) {}
  return
}

// -----

func.func @many_threads(%n: index) {
  // expected-error @below {{has whole warps and at most 1024 threads, not 1056}}
  tile.launch clusters(%n) threads(1056) {}
  return
}

// -----

func.func @large_cluster() {
  // expected-error @below {{a cluster has at most 8 blocks, not 16}}
  tile.launch schedule(<cluster = [4, 4]>) {}
  return
}

// -----

func.func @nested_launch() {
  tile.launch {
    // expected-error @below {{it is outside any 'tile.launch'}}
    tile.launch {}
  }
  return
}

// -----

func.func @device_op_on_host() {
  // expected-error @below {{it is inside a 'tile.launch'}}
  %id = tile.cluster_id
  return
}

// -----

func.func @fourth_dimension() {
  tile.launch {
    // expected-error @below {{whose maximum value is 2}}
    %rank = tile.block_rank 3
  }
  return
}

// -----

func.func @tiles_on_host(%n: index) {
  // expected-error @below {{expects parent op 'tile.launch'}}
  tile.for_tiles (%i, %j) in (%n, %n) step [8, 8] {}
  return
}

// -----

func.func @one_dimension(%n: index) {
  tile.launch {
    // expected-error @below {{needs an index, a bound and a step for each of at least two dimensions}}
    tile.for_tiles (%i) in (%n) step [8] {}
  }
  return
}

// -----

func.func @missing_index(%n: index) {
  tile.launch {
    // expected-error @below {{needs an index, a bound and a step for each}}
    tile.for_tiles (%i) in (%n, %n) step [8, 8] {}
  }
  return
}

// -----

func.func @missing_steps(%n: index) {
  tile.launch {
    // expected-error @below {{expected 'step'}}
    tile.for_tiles (%i, %j) in (%n, %n) {}
  }
  return
}

// -----

func.func @zero_step(%n: index) {
  tile.launch {
    // expected-error @below {{a step lies between 1 and 65535}}
    tile.for_tiles (%i, %j) in (%n, %n) step [8, 0] {}
  }
  return
}

// -----

func.func @indices(%a: memref<2x8x8xf32>, %i: index) {
  tile.launch {
    // expected-error @below {{expects 3 indices, not 2}}
    %x = tile.load %a[%i, %i] : memref<2x8x8xf32> -> tensor<8x8xf32>
  }
  return
}

// -----

func.func @element_type(%a: memref<8x8xf16>, %i: index, %zero: f32) {
  tile.launch {
    %x = tile.fill %zero : tensor<8x8xf32>
    // expected-error @below {{the matrix holds 'f16', but the tile 'f32'}}
    tile.store %x, %a[%i, %i] : tensor<8x8xf32>, memref<8x8xf16>
  }
  return
}

// -----

func.func @local_matrix(%i: index) {
  tile.launch {
    %a = memref.alloca() : memref<8x8xf32>
    // expected-error @below {{the matrix must be defined outside the launch}}
    %x = tile.load %a[%i, %i] : memref<8x8xf32> -> tensor<8x8xf32>
  }
  return
}

// -----

func.func @dynamic_tile(%zero: f32) {
  tile.launch {
    // expected-error @below {{must be a tile: a static tensor of rank 2}}
    %x = tile.fill %zero : tensor<?x8xf32>
  }
  return
}

// -----

#whole = #tile.fragment<threads = (32):([1, 0]), values = (32):([0, 1])>
func.func @fragment_of_another_shape(%zero: f32) {
  tile.launch {
    // expected-error @below {{with no encoding or a fragment of its shape}}
    %x = tile.fill %zero : tensor<8x8xf32, #whole>
  }
  return
}

// -----

func.func @fill_type(%zero: f16) {
  tile.launch {
    // expected-error @below {{the scalar has the tile's element type}}
    %x = "tile.fill"(%zero) : (f16) -> tensor<8x8xf32>
  }
  return
}

// -----

!buffer = !tile.buffer<32x32xf32, row_major, swizzle = 128>
func.func @fetch_across(%any: memref<?x?xf32>, %i: index) {
  %a = tile.require_aligned %any along 0 : memref<?x?xf32>
  tile.launch {
    // expected-error @below {{the matrix must come from 'tile.require_aligned' along 1}}
    %x = tile.fetch %a[%i, %i] using tma : memref<?x?xf32> -> !buffer
  }
  return
}

// -----

!buffer = !tile.buffer<32x32xf32, row_major, swizzle = 128>
func.func @multicast_without_tma(%any: memref<?x?xf32>, %i: index) {
  %a = tile.require_aligned %any along 1 : memref<?x?xf32>
  tile.launch {
    // expected-error @below {{only tma can multicast or round}}
    %x = tile.fetch %a[%i, %i] using cp_async multicast [0] : memref<?x?xf32> -> !buffer
  }
  return
}

// -----

!buffer = !tile.buffer<32x32xf32, row_major, swizzle = 128>
func.func @multicast_dimension(%any: memref<?x?xf32>, %i: index) {
  %a = tile.require_aligned %any along 1 : memref<?x?xf32>
  tile.launch {
    // expected-error @below {{can multicast along dimensions 0 and 1 only}}
    %x = tile.fetch %a[%i, %i] using tma multicast [2] : memref<?x?xf32> -> !buffer
  }
  return
}

// -----

!halves = !tile.buffer<64x64xf16, row_major, swizzle = 128>
func.func @round_halves(%any: memref<?x?xf16>, %i: index) {
  %a = tile.require_aligned %any along 1 : memref<?x?xf16>
  tile.launch {
    // expected-error @below {{only f32 can be rounded to tf32}}
    %x = tile.fetch %a[%i, %i] using tma {tf32} : memref<?x?xf16> -> !halves
  }
  return
}

// -----

!buffer = !tile.buffer<32x32xf32, row_major, swizzle = 128, atom = 32>
func.func @wide_atoms(%any: memref<?x?xf32>, %i: index) {
  %a = tile.require_aligned %any along 1 : memref<?x?xf32>
  tile.launch {
    // expected-error @below {{tma needs a buffer with atoms of 16 bytes, not 32}}
    %x = tile.fetch %a[%i, %i] using tma : memref<?x?xf32> -> !buffer
  }
  return
}

// -----

!buffer = !tile.buffer<32x32xf32, row_major, swizzle = 128>
func.func @shares_of_lines(%any: memref<?x?xf32>, %i: index) {
  %a = tile.require_aligned %any along 1 : memref<?x?xf32>
  tile.launch schedule(<cluster = [8, 1]>) {
    // expected-error @below {{tma needs a multiple of 64 lines, not 32}}
    %x = tile.fetch %a[%i, %i] using tma multicast [0] : memref<?x?xf32> -> !buffer
  }
  return
}

// -----

func.func @sum_type(%half: f16) {
  tile.launch {
    %a = tile.fill %half : tensor<8x8xf16>
    // expected-error @below {{sums these operands in 'f32'}}
    %sum = tile.mma %a, %a, %a : tensor<8x8xf16>, tensor<8x8xf16> -> tensor<8x8xf16>
  }
  return
}

// -----

func.func @product_shapes(%zero: f32) {
  tile.launch {
    %a = tile.fill %zero : tensor<8x4xf32>
    // expected-error @below {{expects shapes MxK, KxN and MxN}}
    %sum = tile.mma %a, %a, %a : tensor<8x4xf32>, tensor<8x4xf32> -> tensor<8x4xf32>
  }
  return
}

// -----

func.func @async_mma_sync(%half: f16, %zero: f32) {
  tile.launch {
    %a = tile.fill %half : tensor<64x64xf16>
    %acc = tile.fill %zero : tensor<64x64xf32>
    // expected-error @below {{only wgmma is asynchronous}}
    %sum = tile.mma async %a, %a, %acc using <mma_sync [16, 8, 16]> : tensor<64x64xf16>, tensor<64x64xf16> -> tensor<64x64xf32>
  }
  return
}

// -----

func.func @empty_instruction(%half: f16, %zero: f32) {
  tile.launch {
    %a = tile.fill %half : tensor<64x64xf16>
    %acc = tile.fill %zero : tensor<64x64xf32>
    // expected-error @below {{the instruction's sizes are positive multiples of 8x8x8}}
    %sum = tile.mma %a, %a, %acc using <mma_sync [16, 8, 0]> : tensor<64x64xf16>, tensor<64x64xf16> -> tensor<64x64xf32>
  }
  return
}

// -----

func.func @short_wgmma(%half: f16, %zero: f32) {
  tile.launch {
    %a = tile.fill %half : tensor<64x64xf16>
    %acc = tile.fill %zero : tensor<64x64xf32>
    // expected-error @below {{the instruction's sizes are positive multiples of 64x8x8}}
    %sum = tile.mma %a, %a, %acc using <wgmma [32, 8, 16]> : tensor<64x64xf16>, tensor<64x64xf16> -> tensor<64x64xf32>
  }
  return
}

// -----

func.func @too_many_warps(%half: f16, %zero: f32) {
  tile.launch schedule(<block = [64, 64, 64], warp = [32, 64]>) {
    %a = tile.fill %half : tensor<64x64xf16>
    %acc = tile.fill %zero : tensor<64x64xf32>
    // expected-error @below {{cannot be split into whole instructions for 2x1 warps}}
    %sum = tile.mma %a, %a, %acc using <wgmma [64, 64, 16]> : tensor<64x64xf16>, tensor<64x64xf16> -> tensor<64x64xf32>
  }
  return
}

// -----

func.func @no_warps(%half: f16, %zero: f32) {
  tile.launch schedule(<block = [64, 64, 64], warp = [128, 64]>) {
    %a = tile.fill %half : tensor<64x64xf16>
    %acc = tile.fill %zero : tensor<64x64xf32>
    // expected-error @below {{cannot be split into whole instructions for 0x1 warps}}
    %sum = tile.mma %a, %a, %acc using <wgmma [64, 64, 16]> : tensor<64x64xf16>, tensor<64x64xf16> -> tensor<64x64xf32>
  }
  return
}

// -----

func.func @map_of_nothing(%zero: f32) {
  tile.launch {
    // expected-error @below {{needs an input and a result}}
    %x = tile.map : () -> tensor<8x8xf32> {
      tile.yield %zero : f32
    }
  }
  return
}

// -----

#whole = #tile.fragment<threads = (32):([1, 0]), values = (32):([0, 1])>
#turned = #tile.fragment<threads = (32):([0, 1]), values = (32):([1, 0])>
func.func @map_across_fragments(%zero: f32) {
  tile.launch {
    %x = tile.fill %zero : tensor<32x32xf32, #whole>
    // expected-error @below {{expects tiles of one shape and one fragment}}
    %y = tile.map %x : (tensor<32x32xf32, #whole>) -> tensor<32x32xf32, #turned> {
    ^bb0(%element: f32):
      tile.yield %element : f32
    }
  }
  return
}

// -----

func.func @map_region(%zero: f32) {
  tile.launch {
    %x = tile.fill %zero : tensor<8x8xf32>
    // expected-error @below {{expects a region that takes ('f32')}}
    %y = tile.map %x : (tensor<8x8xf32>) -> tensor<8x8xf32> {
      tile.yield %zero : f32
    }
  }
  return
}

// -----

func.func @reduce_halves(%zero: f16) {
  tile.launch {
    %x = tile.fill %zero : tensor<8x8xf16>
    // expected-error @below {{combines f32 or i32, not 'f16'}}
    %y = tile.reduce add %x along 1 : tensor<8x8xf16> -> tensor<8x1xf16>
  }
  return
}

// -----

func.func @reduce_result(%zero: f32) {
  tile.launch {
    %x = tile.fill %zero : tensor<8x8xf32>
    // expected-error @below {{expects the result 'tensor<1x8xf32>'}}
    %y = tile.reduce max %x along 0 : tensor<8x8xf32> -> tensor<8x1xf32>
  }
  return
}

// -----

#whole = #tile.fragment<threads = (32):([1, 0]), values = (32):([0, 1])>
#part = #tile.fragment<threads = (32):([1, 0]), values = (8):([0, 1])>
func.func @slice_type(%zero: f32) {
  tile.launch {
    %x = tile.fill %zero : tensor<32x32xf32, #whole>
    // expected-error @below {{cannot change the element type}}
    %y = tile.slice %x[0, 0] : tensor<32x32xf32, #whole> -> tensor<32x8xi32, #part>
  }
  return
}

// -----

#whole = #tile.fragment<threads = (32):([1, 0]), values = (32):([0, 1])>
#part = #tile.fragment<threads = (32):([1, 0]), values = (8):([0, 1])>
func.func @slice_offset(%zero: f32) {
  tile.launch {
    %x = tile.fill %zero : tensor<32x32xf32, #whole>
    // expected-error @below {{a window of 8 must start at a multiple of that, within 32, not at 4}}
    %y = tile.slice %x[0, 4] : tensor<32x32xf32, #whole> -> tensor<32x8xf32, #part>
  }
  return
}

// -----

#part = #tile.fragment<threads = (32):([1, 0]), values = (8):([0, 1])>
#turned = #tile.fragment<threads = (32):([0, 1]), values = (32):([1, 0])>
func.func @slice_across_threads(%zero: f32) {
  tile.launch {
    %x = tile.fill %zero : tensor<32x32xf32, #turned>
    // expected-error @below {{cannot move elements between threads}}
    %y = tile.slice %x[0, 0] : tensor<32x32xf32, #turned> -> tensor<32x8xf32, #part>
  }
  return
}

// -----

!buffer = !tile.buffer<32x32xf32, row_major, swizzle = 128>
func.func @convert_shape(%zero: f32) {
  tile.launch {
    %x = tile.fill %zero : tensor<8x8xf32>
    // expected-error @below {{cannot change the shape or the element type}}
    %y = tile.convert %x : tensor<8x8xf32> -> !buffer
  }
  return
}

// -----

func.func @half_a_panel(%any: memref<?x?xf16>, %i: index) {
  %a = tile.require_aligned %any along 1 : memref<?x?xf16>
  tile.launch {
    // expected-error @below {{cannot fill this buffer in halves}}
    %x = tile.fetch %a[%i, %i] beside(%a : memref<?x?xf16>) using tma
        : memref<?x?xf16> -> !tile.buffer<64x64xf16, row_major, swizzle = 128>
  }
  return
}

// -----

func.func @overlap_along_the_batch(%n: index) {
  tile.launch {
    // expected-error @below {{overlaps along 0 or 1, and only without groups}}
    tile.for_tiles (%batch, %i, %j) in (%n, %n, %n) step [1, 8, 8] overlap [2] {
    }
  }
  return
}
