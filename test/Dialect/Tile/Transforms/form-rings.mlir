// RUN: gemm-opt %s --tile-form-rings --split-input-file --verify-diagnostics | FileCheck %s

#rows = #tile.fragment<threads = (32):([1, 0]), values = (32):([0, 1])>
!tile = tensor<32x32xf32, #rows>
!buffer = !tile.buffer<32x32xf32, row_major, swizzle = 128>

//   CHECK-DAG: ![[STAGED:.+]] = !tile.ring<3 x [!buffer, !buffer]>
//   CHECK-DAG: ![[SINGLE:.+]] = !tile.ring<1 x [!buffer]>
// CHECK-LABEL: @fetches_share_a_slot
//       CHECK: %[[RING:.+]] = tile.ring.alloc : ![[STAGED]]
//       CHECK: scf.for
//  CHECK-NEXT:   %[[TO:.+]]:2 = tile.ring.acquire %[[RING]]
//  CHECK-NEXT:   tile.copy_in {{.*}}, %[[TO]]#0 using tma :
//  CHECK-NEXT:   tile.copy_in {{.*}}, %[[TO]]#1 using tma multicast [0] :
//  CHECK-NEXT:   tile.ring.commit %[[RING]]
//  CHECK-NEXT:   %[[FULL:.+]]:2 = tile.ring.wait %[[RING]]
//  CHECK-NEXT:   tile.mma %[[FULL]]#0, %[[FULL]]#1
//  CHECK-NEXT:   tile.ring.release %[[RING]]
func.func @fetches_share_a_slot(%any: memref<?x?xf32>, %i: index, %zero: f32) {
  %a = tile.require_aligned %any along 1 : memref<?x?xf32>
  tile.launch schedule(<cluster = [2, 1], stages = 3>) {
    %zeros = tile.fill %zero : !tile
    %sum = scf.for %k = %i to %i step %i iter_args(%acc = %zeros) -> !tile {
      %x = tile.fetch %a[%i, %k] using tma : memref<?x?xf32> -> !buffer
      %y = tile.fetch %a[%k, %i] using tma multicast [0] : memref<?x?xf32> -> !buffer
      %next = tile.mma %x, %y, %acc : !buffer, !buffer -> !tile
      scf.yield %next : !tile
    }
  }
  return
}

// Outside a loop that accumulates, a ring has one slot.
//   CHECK-LABEL: @a_read_ends_the_slot
// CHECK-COUNT-2: tile.ring.alloc : ![[SINGLE]]
//         CHECK: tile.read
//    CHECK-NEXT: tile.ring.release
//    CHECK-NEXT: tile.ring.acquire
func.func @a_read_ends_the_slot(%any: memref<?x?xf32>, %i: index) {
  %a = tile.require_aligned %any along 1 : memref<?x?xf32>
  tile.launch schedule(<stages = 3>) {
    %x = tile.fetch %a[%i, %i] using plain : memref<?x?xf32> -> !buffer
    %0 = tile.read %x[0, 0] : !buffer -> !tile
    %y = tile.fetch %a[%i, %i] using plain : memref<?x?xf32> -> !buffer
    %1 = tile.read %y[0, 0] : !buffer -> !tile
  }
  return
}

// -----

!buffer = !tile.buffer<32x32xf32, row_major, swizzle = 128>

func.func @escapes(%any: memref<?x?xf32>, %i: index, %slot: i32) {
  %a = tile.require_aligned %any along 1 : memref<?x?xf32>
  tile.launch {
    // expected-error @below {{can only be multiplied or read}}
    %x = tile.fetch %a[%i, %i] using tma : memref<?x?xf32> -> !buffer
    %y = tile.slot %x[%slot] : !buffer
  }
  return
}
