// RUN: gemm-opt %s --tile-lower-rings --split-input-file --verify-diagnostics | FileCheck %s

#rows = #tile.fragment<threads = (32):([1, 0]), values = (32):([0, 1])>
!tile = tensor<32x32xf32, #rows>
!buffer = !tile.buffer<32x32xf32, row_major, swizzle = 128>
!ring = !tile.ring<3 x [!buffer]>

// Each of eight warps frees a slot that it has read with its own loads.
// CHECK-LABEL: @tma
//       CHECK: %[[BUFFERS:.+]] = tile.alloc 3
//  CHECK-NEXT: %[[FULL:.+]] = tile.mbarrier.alloc 3 arrivals 1
//  CHECK-NEXT: %[[EMPTY:.+]] = tile.mbarrier.alloc 3 arrivals 8
//  CHECK-NEXT: tile.sync{{ *$}}
//       CHECK: %[[TO:.+]] = tile.slot %[[BUFFERS]][%[[SLOT:.+]]] :
//       CHECK: tile.elect
//       CHECK:   tile.mbarrier.wait %[[EMPTY]][%[[SLOT]]]
//  CHECK-NEXT:   tile.mbarrier.expect %[[FULL]][%[[SLOT]]] bytes 4096
//       CHECK:   tile.copy_in {{.*}}, %[[TO]] using tma signal %[[FULL]][%[[SLOT]]]
//       CHECK: tile.mbarrier.wait %[[FULL]]
//       CHECK: tile.read
//       CHECK: tile.mbarrier.arrive %[[EMPTY]][%{{.+}}] per 32{{ *$}}
func.func @tma(%any: memref<?x?xf32>, %i: index, %zero: f32) {
  %a = tile.require_aligned %any along 1 : memref<?x?xf32>
  tile.launch clusters(%i) threads(256) {
    %ring = tile.ring.alloc : !ring
    %acc = tile.fill %zero : !tile
    %to = tile.ring.acquire %ring : !ring
    tile.copy_in %a[%i, %i], %to using tma : memref<?x?xf32>, !buffer
    tile.ring.commit %ring : !ring
    %x = tile.ring.wait %ring : !ring
    %y = tile.read %x[0, 0] : !buffer -> !tile
    tile.ring.release %ring : !ring
  }
  return
}

// Two warpgroups in each of two blocks free the slot, and no block exits early.
// CHECK-LABEL: @multicast
//       CHECK: %[[EMPTY:.+]] = tile.mbarrier.alloc 3 arrivals 4
//  CHECK-NEXT: tile.sync cluster
//       CHECK: tile.mbarrier.expect {{.*}} bytes 4096
//       CHECK: tile.mbarrier.arrive %[[EMPTY]][%{{.+}}] per 128 peers [5, 10, 5, 10]
//       CHECK: tile.sync cluster
//  CHECK-NEXT: }
func.func @multicast(%any: memref<?x?xf32>, %i: index, %zero: f32) {
  %a = tile.require_aligned %any along 1 : memref<?x?xf32>
  tile.launch schedule(<cluster = [2, 2]>) clusters(%i) threads(256) {
    %ring = tile.ring.alloc : !ring
    %acc = tile.fill %zero : !tile
    %to = tile.ring.acquire %ring : !ring
    tile.copy_in %a[%i, %i], %to using tma multicast [1] : memref<?x?xf32>, !buffer
    tile.ring.commit %ring : !ring
    %x = tile.ring.wait %ring : !ring
    %y = tile.mma %x, %x, %acc : !buffer, !buffer -> !tile
    tile.ring.release %ring : !ring
  }
  return
}

// A producer waits for the last release of each slot, so the cluster needs no
// barrier at its end.
// CHECK-LABEL: @producer_outlives_peers
//       CHECK: %[[EMPTY:.+]] = tile.mbarrier.alloc 3 arrivals 2
//       CHECK: tile.copy_in
// CHECK-COUNT-3: tile.mbarrier.wait %[[EMPTY]]
//   CHECK-NOT: tile.sync cluster
//       CHECK: return
func.func @producer_outlives_peers(%any: memref<?x?xf32>, %i: index, %zero: f32) {
  %a = tile.require_aligned %any along 1 : memref<?x?xf32>
  tile.launch schedule(<cluster = [1, 2]>) clusters(%i) threads(256) {
    %ring = tile.ring.alloc : !ring
    tile.role warps 4 {
      tile.elect {
        %to = tile.ring.acquire %ring : !ring
        tile.copy_in %a[%i, %i], %to using tma multicast [1] : memref<?x?xf32>, !buffer
        tile.ring.commit %ring : !ring
      }
    }
    tile.role warps 4 {
      %acc = tile.fill %zero : !tile
      %x = tile.ring.wait %ring : !ring
      %y = tile.mma %x, %x, %acc : !buffer, !buffer -> !tile
      tile.ring.release %ring : !ring
    }
  }
  return
}

// CHECK-LABEL: @cp_async
//   CHECK-NOT: tile.mbarrier
//       CHECK: tile.sync
//  CHECK-NEXT: tile.copy_in {{.*}} using cp_async
//  CHECK-NEXT: tile.copy_in_commit
//       CHECK: tile.copy_in_wait pending 1
//  CHECK-NEXT: tile.sync{{ *$}}
func.func @cp_async(%any: memref<?x?xf32>, %i: index, %zero: f32) {
  %a = tile.require_aligned %any along 1 : memref<?x?xf32>
  tile.launch clusters(%i) threads(256) {
    %ring = tile.ring.alloc : !ring
    %acc = tile.fill %zero : !tile
    %to = tile.ring.acquire %ring : !ring
    tile.copy_in %a[%i, %i], %to using cp_async : memref<?x?xf32>, !buffer
    tile.ring.commit %ring : !ring
    %x = tile.ring.wait %ring pending 1 : !ring
    %y = tile.read %x[0, 0] : !buffer -> !tile
    tile.ring.release %ring : !ring
  }
  return
}

// CHECK-LABEL: @plain_copies_for_wgmma
//   CHECK-NOT: tile.sync
//       CHECK: tile.copy_in {{.*}} using plain
//   CHECK-NOT: tile.copy_in_
//       CHECK: tile.sync async_fence
func.func @plain_copies_for_wgmma(%any: memref<?x?xf32>, %i: index, %zero: f32) {
  %a = tile.require_aligned %any along 1 : memref<?x?xf32>
  tile.launch clusters(%i) threads(256) {
    %ring = tile.ring.alloc : !ring
    %acc = tile.fill %zero : !tile
    %to = tile.ring.acquire %ring after_wait : !ring
    tile.copy_in %a[%i, %i], %to using plain : memref<?x?xf32>, !buffer
    tile.ring.commit %ring : !ring
    %x = tile.ring.wait %ring : !ring
    %y = tile.mma %x, %x, %acc : !buffer, !buffer -> !tile
    tile.ring.release %ring : !ring
  }
  return
}

// -----

!buffer = !tile.buffer<32x32xf32, row_major, swizzle = 128>
!ring = !tile.ring<3 x [!buffer]>

func.func @invalid() {
  tile.launch {
    %ring = tile.ring.alloc : !ring
    // expected-error @below {{needs one 'tile.copy_in' for each buffer, all of one kind}}
    %to = tile.ring.acquire %ring : !ring
  }
  return
}

// -----

!buffer = !tile.buffer<32x32xf32, row_major, swizzle = 128>
!ring = !tile.ring<3 x [!buffer]>

func.func @invalid(%any: memref<?x?xf32>, %i: index) {
  %a = tile.require_aligned %any along 1 : memref<?x?xf32>
  tile.launch clusters(%i) threads(32) {
    %ring = tile.ring.alloc : !ring
    tile.role warps 1 {
      %to = tile.ring.acquire %ring : !ring
      // expected-error @below {{only tma can fill a ring from a role}}
      tile.copy_in %a[%i, %i], %to using cp_async : memref<?x?xf32>, !buffer
    }
  }
  return
}

// -----

!buffer = !tile.buffer<32x32xf32, row_major, swizzle = 128>
!ring = !tile.ring<3 x [!buffer]>

func.func @invalid(%flag: i1) {
  tile.launch {
    // expected-error @below {{can only be used by ring ops}}
    %ring = tile.ring.alloc : !ring
    %same = arith.select %flag, %ring, %ring : !ring
  }
  return
}
