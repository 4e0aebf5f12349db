// RUN: gemm-opt %s --split-input-file --verify-diagnostics

!buffer = !tile.buffer<32x32xf32, row_major, swizzle = 128>
func.func @no_buffers() {
  tile.launch {
    // expected-error @below {{whose minimum value is 1}}
    %buffer = tile.alloc 0 : !buffer
  }
  return
}

// -----

!buffer = !tile.buffer<32x32xf32, row_major, swizzle = 128>
func.func @alloc_in_a_role(%n: index) {
  tile.launch clusters(%n) threads(32) {
    tile.role warps 1 {
      // expected-error @below {{expects parent op 'tile.launch'}}
      %buffer = tile.alloc 1 : !buffer
    }
  }
  return
}

// -----

!buffer = !tile.buffer<32x32xf32, row_major, swizzle = 128>
#part = #tile.fragment<threads = (32):([1, 0]), values = (8):([0, 1])>
func.func @read_past_the_end() {
  tile.launch {
    %buffer = tile.alloc 1 : !buffer
    // expected-error @below {{a window of 8 must start at a multiple of that, within 32, not at 32}}
    %x = tile.read %buffer[0, 32] : !buffer -> tensor<32x8xf32, #part>
  }
  return
}

// -----

!buffer = !tile.buffer<32x32xf32, row_major, swizzle = 128>
#part = #tile.fragment<threads = (32):([1, 0]), values = (8):([0, 1])>
func.func @write_a_part(%zero: f32) {
  tile.launch {
    %buffer = tile.alloc 1 : !buffer
    %x = tile.fill %zero : tensor<32x8xf32, #part>
    // expected-error @below {{cannot change the shape or the element type}}
    tile.write %x, %buffer : tensor<32x8xf32, #part>, !buffer
  }
  return
}

// -----

!buffer = !tile.buffer<32x32xf32, row_major, swizzle = 128>
func.func @signal_without_tma(%a: memref<?x?xf32>, %at: index, %i: i32) {
  tile.launch {
    %buffer = tile.alloc 1 : !buffer
    %full = tile.mbarrier.alloc 1 arrivals 1
    // expected-error @below {{only tma signals an mbarrier}}
    tile.copy_in %a[%at, %at], %buffer using cp_async signal %full[%i] : memref<?x?xf32>, !buffer
  }
  return
}

// -----

!buffer = !tile.buffer<32x32xf32, row_major, swizzle = 128>
func.func @signal_without_index(%a: memref<?x?xf32>, %at: index) {
  tile.launch {
    %buffer = tile.alloc 1 : !buffer
    %full = tile.mbarrier.alloc 1 arrivals 1
    // expected-error @below {{takes mbarriers and an index together}}
    "tile.copy_in"(%a, %at, %at, %buffer, %full) <{kind = 0 : i32, operandSegmentSizes = array<i32: 1, 2, 1, 1, 0>}>
        : (memref<?x?xf32>, index, index, !buffer, !tile.mbarriers) -> ()
  }
  return
}

// -----

!buffer = !tile.buffer<32x32xf32, row_major, swizzle = 128>
func.func @copy_out_unaligned(%d: memref<?x?xf32>, %at: index) {
  tile.launch {
    %buffer = tile.alloc 1 : !buffer
    // expected-error @below {{the matrix must come from 'tile.require_aligned' along 1}}
    tile.copy_out %buffer, %d[%at, %at] : !buffer, memref<?x?xf32>
  }
  return
}

// -----

!buffer = !tile.buffer<32x32xf32, row_major, swizzle = 128>
!ring = !tile.ring<2 x [!buffer]>
func.func @foreign_ring(%ring: !ring) {
  tile.launch {
    // expected-error @below {{the ring comes from 'tile.ring.alloc'}}
    tile.ring.commit %ring : !ring
  }
  return
}

// -----

!buffer = !tile.buffer<32x32xf32, row_major, swizzle = 128>
!halves = !tile.buffer<64x64xf16, row_major, swizzle = 128>
!ring = !tile.ring<2 x [!buffer]>
func.func @wrong_slot() {
  tile.launch {
    %ring = tile.ring.alloc : !ring
    // expected-error @below {{the results are the ring's buffers}}
    %buffer = "tile.ring.wait"(%ring) : (!ring) -> !halves
  }
  return
}

// -----

func.func @idle_warps(%n: index) {
  tile.launch clusters(%n) threads(256) {
    tile.role warps 4 {}
    // expected-error @below {{the roles have 192 threads, but the block 256}}
    tile.role warps 2 {}
  }
  return
}

// -----

func.func @odd_registers(%n: index) {
  tile.launch clusters(%n) threads(128) {
    // expected-error @below {{'registers' is a multiple of 8 from 24 to 256}}
    tile.role warps 4 registers 100 {}
  }
  return
}

// -----

func.func @registers_across_warpgroups(%n: index) {
  tile.launch clusters(%n) threads(160) {
    tile.role warps 1 {}
    // expected-error @below {{only whole warpgroups can trade registers}}
    tile.role warps 4 registers 40 {}
  }
  return
}

// -----

func.func @arrive_per(%i: i32) {
  tile.launch {
    %empty = tile.mbarrier.alloc 1 arrivals 1
    // expected-error @below {{arrives per 32 or per 128 threads}}
    tile.mbarrier.arrive %empty[%i] per 64
  }
  return
}

// -----

func.func @too_few_masks(%i: i32) {
  tile.launch schedule(<cluster = [2, 1]>) {
    %empty = tile.mbarrier.alloc 1 arrivals 1
    // expected-error @below {{needs a mask of blocks for each of the cluster's 2}}
    tile.mbarrier.arrive %empty[%i] per 32 peers [3]
  }
  return
}

// -----

func.func @peer_outside_the_cluster(%i: i32) {
  tile.launch schedule(<cluster = [2, 1]>) {
    %empty = tile.mbarrier.alloc 1 arrivals 1
    // expected-error @below {{needs a mask of blocks for each of the cluster's 2}}
    tile.mbarrier.arrive %empty[%i] per 32 peers [3, 4]
  }
  return
}

// -----

func.func @too_many_bytes(%i: i32) {
  tile.launch {
    %full = tile.mbarrier.alloc 1 arrivals 1
    // expected-error @below {{whose maximum value is 1048575}}
    tile.mbarrier.expect %full[%i] bytes 1048576
  }
  return
}

// -----

func.func @half_a_panel(%any: memref<?x?xf16>, %i: index) {
  %a = tile.require_aligned %any along 1 : memref<?x?xf16>
  tile.launch {
    %buffer = tile.alloc 1 : !tile.buffer<64x64xf16, row_major, swizzle = 128>
    // expected-error @below {{cannot fill this buffer in halves}}
    tile.copy_in %a[%i, %i], %buffer half 1 using tma
        : memref<?x?xf16>, !tile.buffer<64x64xf16, row_major, swizzle = 128>
  }
  return
}

// -----

func.func @unequal_teams(%n: index) {
  tile.launch clusters(%n) threads(96) {
    // expected-error @below {{3 warps cannot form 2 equal teams}}
    tile.role warps 3 teams 2 {}
  }
  return
}

// -----

func.func @turn_without_teams(%n: index) {
  tile.launch clusters(%n) threads(64) {
    tile.role warps 2 {
      // expected-error @below {{it is inside a role with several teams}}
      tile.turn.wait
    }
  }
  return
}

// -----

!buffer = !tile.buffer<32x32xf32, row_major, swizzle = 128>
func.func @hint_without_tma(%a: memref<?x?xf32>, %at: index) {
  tile.launch {
    %buffer = tile.alloc 1 : !buffer
    // expected-error @below {{only tma takes 'evict_first'}}
    tile.copy_in %a[%at, %at], %buffer using cp_async evict_first : memref<?x?xf32>, !buffer
  }
  return
}
