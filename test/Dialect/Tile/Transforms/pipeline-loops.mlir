// RUN: gemm-opt %s --tile-pipeline-loops | FileCheck %s

#rows = #tile.fragment<threads = (32):([1, 0]), values = (32):([0, 1])>
!tile = tensor<32x32xf32, #rows>
!buffer = !tile.buffer<32x32xf32, row_major, swizzle = 128>
!three = !tile.ring<3 x [!buffer]>
!one = !tile.ring<1 x [!buffer]>

// Copies by threads run past the loop's end, and are drained after it.
// CHECK-LABEL: @two_ahead
//       CHECK: %[[RING:.+]] = tile.ring.alloc lookahead 2
//       CHECK: tile.ring.acquire %[[RING]] :
//       CHECK: tile.ring.acquire %[[RING]] after_wait
//       CHECK: scf.for %[[K:.+]] = %arg1
//  CHECK-NEXT:   tile.ring.wait %[[RING]] pending 1
//       CHECK:   %[[DISTANCE:.+]] = arith.muli %arg3, %c2
//       CHECK:   %[[AHEAD:.+]] = arith.addi %[[DISTANCE]], %[[K]]
//  CHECK-NEXT:   tile.ring.acquire %[[RING]] after_wait
//  CHECK-NEXT:   tile.copy_in %{{.+}}[%arg1, %[[AHEAD]]]
//  CHECK-NEXT:   tile.ring.commit
//  CHECK-NEXT:   tile.read
//       CHECK: }
//  CHECK-NEXT: tile.ring.wait %[[RING]] :
//  CHECK-NEXT: tile.ring.release
//  CHECK-NEXT: tile.ring.wait %[[RING]] :
//  CHECK-NEXT: tile.ring.release
//  CHECK-NEXT: }
func.func @two_ahead(%any: memref<?x?xf32>, %first: index, %end: index, %step: index, %zero: f32) {
  %a = tile.require_aligned %any along 1 : memref<?x?xf32>
  tile.launch prepared {
    %ring = tile.ring.alloc : !three
    %zeros = tile.fill %zero : !tile
    %sum = scf.for %k = %first to %end step %step iter_args(%acc = %zeros) -> !tile {
      %to = tile.ring.acquire %ring : !three
      tile.copy_in %a[%first, %k], %to using cp_async : memref<?x?xf32>, !buffer
      tile.ring.commit %ring : !three
      %x = tile.ring.wait %ring : !three
      %next = tile.read %x[0, 0] : !buffer -> !tile
      tile.ring.release %ring : !three
      scf.yield %next : !tile
    }
  }
  return
}

// A product on buffers may be overlapped, and then holds a second slot. TMA
// copies stop with the loop.
// CHECK-LABEL: @one_ahead
//       CHECK: tile.ring.alloc lookahead 1
//       CHECK: scf.for
//       CHECK:   %[[EXISTS:.+]] = arith.cmpi slt, %{{.+}}, %arg2
//  CHECK-NEXT:   scf.if %[[EXISTS]]
//  CHECK-NEXT:     tile.ring.acquire
//       CHECK:   tile.mma
//   CHECK-NOT: tile.ring.wait
func.func @one_ahead(%any: memref<?x?xf32>, %first: index, %end: index, %step: index, %zero: f32) {
  %a = tile.require_aligned %any along 1 : memref<?x?xf32>
  tile.launch prepared {
    %ring = tile.ring.alloc : !three
    %zeros = tile.fill %zero : !tile
    %sum = scf.for %k = %first to %end step %step iter_args(%acc = %zeros) -> !tile {
      %to = tile.ring.acquire %ring : !three
      tile.copy_in %a[%first, %k], %to using tma : memref<?x?xf32>, !buffer
      tile.ring.commit %ring : !three
      %x = tile.ring.wait %ring : !three
      %next = tile.mma %x, %x, %acc : !buffer, !buffer -> !tile
      tile.ring.release %ring : !three
      scf.yield %next : !tile
    }
  }
  return
}

// CHECK-LABEL: @no_slot_to_spare
//       CHECK: tile.ring.alloc :
//  CHECK-NEXT: tile.fill
//  CHECK-NEXT: scf.for
//  CHECK-NEXT:   tile.ring.acquire
func.func @no_slot_to_spare(%any: memref<?x?xf32>, %first: index, %end: index, %step: index, %zero: f32) {
  %a = tile.require_aligned %any along 1 : memref<?x?xf32>
  tile.launch prepared {
    %ring = tile.ring.alloc : !one
    %zeros = tile.fill %zero : !tile
    %sum = scf.for %k = %first to %end step %step iter_args(%acc = %zeros) -> !tile {
      %to = tile.ring.acquire %ring : !one
      tile.copy_in %a[%first, %k], %to using cp_async : memref<?x?xf32>, !buffer
      tile.ring.commit %ring : !one
      %x = tile.ring.wait %ring : !one
      %next = tile.read %x[0, 0] : !buffer -> !tile
      tile.ring.release %ring : !one
      scf.yield %next : !tile
    }
  }
  return
}
