// RUN: gemm-opt %s --tile-overlap-mma | FileCheck %s

#sums = #tile.fragment<threads = (4, 8, 4):([0, 2], [1, 0], [16, 0]),
                       values = (2, 2, 8):([0, 1], [8, 0], [0, 8])>
!tile = tensor<64x64xf32, #sums>
!operand = tensor<64x64xf16, #sums>
!buffer = !tile.buffer<64x64xf16, row_major, swizzle = 128>
!ring = !tile.ring<3 x [!buffer]>

// CHECK-LABEL: @product_stays_in_flight
//       CHECK: %[[SUM:.+]] = scf.for %[[K:.+]] = %arg0
//       CHECK:   tile.mma async
//  CHECK-NEXT:   tile.mma_wait pending 1
//  CHECK-NEXT:   %[[NOT_FIRST:.+]] = arith.cmpi slt, %arg0, %[[K]]
//  CHECK-NEXT:   scf.if %[[NOT_FIRST]]
//  CHECK-NEXT:     tile.ring.release
//       CHECK: %[[DONE:.+]] = tile.mma_wait %[[SUM]] : {{.*}} pending 0
//  CHECK-NEXT: %[[RAN:.+]] = arith.cmpi slt, %arg0, %arg1
//  CHECK-NEXT: scf.if %[[RAN]]
//  CHECK-NEXT:   tile.ring.release
//       CHECK: tile.convert %[[DONE]]
func.func @product_stays_in_flight(%first: index, %end: index, %step: index, %zero: f32) {
  tile.launch {
    %ring = tile.ring.alloc : !ring
    %zeros = tile.fill %zero : !tile
    %sum = scf.for %k = %first to %end step %step iter_args(%acc = %zeros) -> !tile {
      %x = tile.ring.wait %ring : !ring
      %next = tile.mma %x, %x, %acc using <wgmma [64, 64, 16]> : !buffer, !buffer -> !tile
      tile.ring.release %ring : !ring
      scf.yield %next : !tile
    }
    %use = tile.convert %sum : !tile -> !tile
  }
  return
}

// In a role, the first step stands apart, and so starts from zeros.
// CHECK-LABEL: @first_step
//       CHECK: %[[ZEROS:.+]] = tile.fill
//       CHECK: %[[FIRST:.+]] = scf.if
//       CHECK:   tile.mma async %{{.+}}, %{{.+}}, %[[ZEROS]]
//       CHECK: } else {
//  CHECK-NEXT:   scf.yield %[[ZEROS]]
//       CHECK: %[[SECOND:.+]] = arith.addi %arg0, %arg2
//       CHECK: scf.for %{{.+}} = %[[SECOND]] {{.*}} iter_args(%{{.+}} = %[[FIRST]])
func.func @first_step(%first: index, %end: index, %step: index) {
  %zero = arith.constant 0.0 : f32
  tile.launch clusters(%end) threads(128) {
    %ring = tile.ring.alloc : !ring
    tile.role warps 4 {
      %zeros = tile.fill %zero : !tile
      %sum = scf.for %k = %first to %end step %step iter_args(%acc = %zeros) -> !tile {
        %x = tile.ring.wait %ring : !ring
        %next = tile.mma %x, %x, %acc using <wgmma [64, 64, 16]> : !buffer, !buffer -> !tile
        tile.ring.release %ring : !ring
        scf.yield %next : !tile
      }
      %use = tile.convert %sum : !tile -> !tile
    }
  }
  return
}

// Holding two slots while two more are filled would deadlock a ring of three.
// CHECK-LABEL: @no_slot_to_spare
//       CHECK: tile.mma %
//  CHECK-NEXT: tile.ring.release
func.func @no_slot_to_spare(%first: index, %end: index, %step: index, %zero: f32) {
  tile.launch {
    %ring = tile.ring.alloc lookahead 2 : !ring
    %zeros = tile.fill %zero : !tile
    %sum = scf.for %k = %first to %end step %step iter_args(%acc = %zeros) -> !tile {
      %x = tile.ring.wait %ring : !ring
      %next = tile.mma %x, %x, %acc using <wgmma [64, 64, 16]> : !buffer, !buffer -> !tile
      tile.ring.release %ring : !ring
      scf.yield %next : !tile
    }
    %use = tile.convert %sum : !tile -> !tile
  }
  return
}

// CHECK-LABEL: @fragments_are_read_ahead
//       CHECK: scf.if
//  CHECK-NEXT:   tile.ring.wait
//  CHECK-NEXT:   %[[FIRST:.+]] = tile.read
//  CHECK-NEXT:   scf.for {{.*}}, %[[CURRENT:arg[0-9]+]] = %[[FIRST]])
//  CHECK-NEXT:     tile.ring.release
//       CHECK:     scf.if
//  CHECK-NEXT:       tile.ring.wait
//  CHECK-NEXT:       tile.read
//       CHECK:     tile.mma %[[CURRENT]], %[[CURRENT]]
func.func @fragments_are_read_ahead(%first: index, %end: index, %step: index, %zero: f32) {
  tile.launch {
    %ring = tile.ring.alloc lookahead 2 : !ring
    %zeros = tile.fill %zero : !tile
    %sum = scf.for %k = %first to %end step %step iter_args(%acc = %zeros) -> !tile {
      %x = tile.ring.wait %ring : !ring
      %a = tile.read %x[0, 0] : !buffer -> !operand
      tile.ring.release %ring : !ring
      %next = tile.mma %a, %a, %acc : !operand, !operand -> !tile
      scf.yield %next : !tile
    }
    %use = tile.convert %sum : !tile -> !tile
  }
  return
}

// CHECK-LABEL: @next_slot_is_not_on_its_way
//       CHECK: tile.fill
//  CHECK-NEXT: scf.for
//  CHECK-NEXT:   tile.ring.wait
func.func @next_slot_is_not_on_its_way(%first: index, %end: index, %step: index, %zero: f32) {
  tile.launch {
    %ring = tile.ring.alloc : !ring
    %zeros = tile.fill %zero : !tile
    %sum = scf.for %k = %first to %end step %step iter_args(%acc = %zeros) -> !tile {
      %x = tile.ring.wait %ring : !ring
      %a = tile.read %x[0, 0] : !buffer -> !operand
      tile.ring.release %ring : !ring
      %next = tile.mma %a, %a, %acc : !operand, !operand -> !tile
      scf.yield %next : !tile
    }
    %use = tile.convert %sum : !tile -> !tile
  }
  return
}

// CHECK-LABEL: @turn_is_passed_in_flight
//       CHECK: tile.mma_wait pending 1
//       CHECK: tile.turn.pass
//  CHECK-NEXT: tile.mma_wait {{.*}} pending 0
func.func @turn_is_passed_in_flight(%first: index, %end: index, %step: index, %zero: f32) {
  tile.launch clusters(%end) threads(256) {
    %ring = tile.ring.alloc : !ring
    tile.role warps 8 teams 2 {
      %zeros = tile.fill %zero : !tile
      %sum = scf.for %k = %first to %end step %step iter_args(%acc = %zeros) -> !tile {
        %x = tile.ring.wait %ring : !ring
        %next = tile.mma %x, %x, %acc using <wgmma [64, 64, 16]> : !buffer, !buffer -> !tile
        tile.ring.release %ring : !ring
        scf.yield %next : !tile
      }
      tile.turn.pass
    }
  }
  return
}

// An early load gives up its registers.
// CHECK-LABEL: @partial_sums_are_added_behind
//   CHECK-NOT: tile.load
//       CHECK: %[[GROUPS:.+]] = scf.for %{{.+}} = %arg0 to %[[REST:[0-9]+]] step
//       CHECK:   %[[FIRST:.+]] = tile.mma async
//       CHECK:   %[[SECOND:.+]] = tile.mma async
//       CHECK:   %[[DONE:.+]] = tile.mma_wait %[[FIRST]] : {{.*}} pending 1
//  CHECK-NEXT:   tile.ring.release
//  CHECK-NEXT:   tile.map %{{.+}}, %[[DONE]]
//       CHECK:   tile.mma_wait %[[SECOND]] : {{.*}} pending 0
//       CHECK: scf.for %{{.+}} = %[[REST]] to %arg1 step %arg2 iter_args(%{{.+}} = %[[GROUPS]])
//  CHECK-NEXT:   tile.ring.wait
//  CHECK-NEXT:   tile.mma %
//       CHECK: tile.load
func.func @partial_sums_are_added_behind(%first: index, %end: index, %step: index, %zero: f32,
                                         %c: memref<?x?xf32>) {
  tile.launch clusters(%end) threads(128) {
    %ring = tile.ring.alloc : !ring
    tile.role warps 4 {
      %addend = tile.load %c[%first, %first] : memref<?x?xf32> -> !tile
      %zeros = tile.fill %zero : !tile
      %sum = scf.for %k = %first to %end step %step iter_args(%total = %zeros) -> !tile {
        %x = tile.ring.wait %ring : !ring
        %part = tile.mma %x, %x, %zeros using <wgmma [64, 64, 16]> : !buffer, !buffer -> !tile
        tile.ring.release %ring : !ring
        %next = tile.map %total, %part : (!tile, !tile) -> !tile {
        ^bb0(%a: f32, %b: f32):
          %both = arith.addf %a, %b : f32
          tile.yield %both : f32
        }
        scf.yield %next : !tile
      }
    }
  }
  return
}
