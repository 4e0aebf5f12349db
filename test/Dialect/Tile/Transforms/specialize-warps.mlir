// RUN: gemm-opt %s --tile-specialize-warps | FileCheck %s

#rows = #tile.fragment<threads = (32):([1, 0]), values = (32):([0, 1])>
!tile = tensor<32x32xf32, #rows>
!buffer = !tile.buffer<32x32xf32, row_major, swizzle = 128>
!ring = !tile.ring<3 x [!buffer]>

module attributes {tile.target = "sm_90a"} {
  // CHECK-LABEL: @producer_and_consumer
  //       CHECK: threads(384)
  //  CHECK-NEXT: %[[RING:.+]] = tile.ring.alloc
  //  CHECK-NEXT: tile.role warps 8 registers 232
  //       CHECK:   scf.for
  //  CHECK-NEXT:     tile.ring.wait %[[RING]]
  //  CHECK-NEXT:     tile.read
  //  CHECK-NEXT:     tile.ring.release %[[RING]]
  //       CHECK: tile.role warps 4 registers 40
  //  CHECK-NEXT:   tile.elect
  //  CHECK-NEXT:     scf.for %[[K:.+]] = %arg1 to %arg2 step %arg3 {
  //  CHECK-NEXT:       %[[TO:.+]] = tile.ring.acquire %[[RING]]
  //  CHECK-NEXT:       tile.copy_in %{{.+}}[%arg1, %[[K]]], %[[TO]]
  //  CHECK-NEXT:       tile.ring.commit %[[RING]]
  //  CHECK-NEXT:     }
  func.func @producer_and_consumer(%any: memref<?x?xf32>, %first: index, %end: index, %step: index, %zero: f32) {
    %a = tile.require_aligned %any along 1 : memref<?x?xf32>
    tile.launch schedule(<roles = specialized>) clusters(%end) threads(256) {
      %ring = tile.ring.alloc : !ring
      %zeros = tile.fill %zero : !tile
      %sum = scf.for %k = %first to %end step %step iter_args(%acc = %zeros) -> !tile {
        %to = tile.ring.acquire %ring : !ring
        tile.copy_in %a[%first, %k], %to using tma : memref<?x?xf32>, !buffer
        tile.ring.commit %ring : !ring
        %x = tile.ring.wait %ring : !ring
        %next = tile.read %x[0, 0] : !buffer -> !tile
        tile.ring.release %ring : !ring
        scf.yield %next : !tile
      }
    }
    return
  }

  // With 256 threads, each has all the registers that it can address.
  // CHECK-LABEL: @nothing_to_trade
  //       CHECK: tile.role warps 4 {
  //       CHECK: tile.role warps 4 {
  func.func @nothing_to_trade(%any: memref<?x?xf32>, %first: index, %end: index, %step: index, %zero: f32) {
    %a = tile.require_aligned %any along 1 : memref<?x?xf32>
    tile.launch schedule(<roles = specialized>) clusters(%end) threads(128) {
      %ring = tile.ring.alloc : !ring
      %zeros = tile.fill %zero : !tile
      %sum = scf.for %k = %first to %end step %step iter_args(%acc = %zeros) -> !tile {
        %to = tile.ring.acquire %ring : !ring
        tile.copy_in %a[%first, %k], %to using tma : memref<?x?xf32>, !buffer
        tile.ring.commit %ring : !ring
        %x = tile.ring.wait %ring : !ring
        %next = tile.read %x[0, 0] : !buffer -> !tile
        tile.ring.release %ring : !ring
        scf.yield %next : !tile
      }
    }
    return
  }

  // CHECK-LABEL: @all_threads_copy
  //   CHECK-NOT: tile.role
  func.func @all_threads_copy(%any: memref<?x?xf32>, %first: index, %end: index, %step: index, %zero: f32) {
    %a = tile.require_aligned %any along 1 : memref<?x?xf32>
    tile.launch schedule(<roles = specialized>) clusters(%end) threads(128) {
      %ring = tile.ring.alloc : !ring
      %zeros = tile.fill %zero : !tile
      %sum = scf.for %k = %first to %end step %step iter_args(%acc = %zeros) -> !tile {
        %to = tile.ring.acquire %ring : !ring
        tile.copy_in %a[%first, %k], %to using cp_async : memref<?x?xf32>, !buffer
        tile.ring.commit %ring : !ring
        %x = tile.ring.wait %ring : !ring
        %next = tile.read %x[0, 0] : !buffer -> !tile
        tile.ring.release %ring : !ring
        scf.yield %next : !tile
      }
    }
    return
  }
}
