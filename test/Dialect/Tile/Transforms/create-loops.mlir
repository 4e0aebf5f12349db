// RUN: gemm-opt %s --tile-create-loops --cse --split-input-file --verify-diagnostics | FileCheck %s

#schedule = #tile.schedule<
    cluster = [1, 1], block = [64, 128, 32], warp = [64, 64], mma = wgmma,
    copy = tma, stages = 3, roles = uniform, work = grid,
    group = 1, epilogue = [64, 64], store = direct>

// CHECK-LABEL: @accumulate
//   CHECK-NOT: tile.require_equal
//       CHECK: tile.launch schedule(#schedule)
//       CHECK:   tile.for_tiles (%[[M:.+]], %[[N:.+]]) in (%c100, %c300) step [64, 128]
//       CHECK:     %[[ZEROS:.+]] = tile.fill
//       CHECK:     %[[SUM:.+]] = scf.for %[[K:.+]] = %c0 to %c200 step %c32 iter_args(%[[ACC:.+]] = %[[ZEROS]])
//  CHECK-NEXT:       %[[A:.+]] = tile.load %arg0[%[[M]], %[[K]]] {{.*}} tensor<64x32xf16>
//  CHECK-NEXT:       %[[B:.+]] = tile.load %arg1[%[[K]], %[[N]]] {{.*}} tensor<32x128xf16>
//  CHECK-NEXT:       tile.mma %[[A]], %[[B]], %[[ACC]]
//       CHECK:     %[[C:.+]] = tile.load %arg2[%[[M]], %[[N]]]
//  CHECK-NEXT:     %[[D:.+]] = tile.map %[[SUM]], %[[C]]
//       CHECK:     tile.store %[[D]], %arg2[%[[M]], %[[N]]]
func.func @accumulate(%a: memref<100x200xf16>, %b: memref<200x300xf16>, %c: memref<100x300xf32>) {
  tile.gemm %a, %b inputs(%c : memref<100x300xf32>) outputs(%c : memref<100x300xf32>)
      schedule(#schedule) : memref<100x200xf16>, memref<200x300xf16> {
  ^bb0(%sum: f32, %old: f32):
    %new = arith.addf %sum, %old : f32
    tile.yield %new : f32
  }
  return
}

// CHECK-LABEL: @dynamic_batch_with_shared_b
//       CHECK: "argument 0 and argument 1 disagree on K"
//       CHECK: "argument 0 and argument 2 disagree on M"
//       CHECK: "argument 1 and argument 2 disagree on N"
//       CHECK: "argument 0 and argument 2 disagree on the batch"
//       CHECK: tile.for_tiles (%[[BATCH:.+]], %[[M:.+]], %[[N:.+]]) in {{.*}} step [1, 64, 128]
//       CHECK:   tile.load %arg0[%[[BATCH]], %[[M]], %[[K:.+]]] :
//       CHECK:   tile.load %arg1[%[[K]], %[[N]]]
//       CHECK:   tile.mma {{.*}} {unsigned_a}
func.func @dynamic_batch_with_shared_b(%a: memref<?x?x?xi8>, %b: memref<?x?xi8>, %d: memref<?x?x?xi32>) {
  tile.gemm %a, %b outputs(%d : memref<?x?x?xi32>) schedule(#schedule) {unsigned_a}
      : memref<?x?x?xi8>, memref<?x?xi8> {
  ^bb0(%sum: i32):
    tile.yield %sum : i32
  }
  return
}

// Each step sums from zero, and is added to the total at full precision.
// CHECK-LABEL: @fp8
//       CHECK: scf.for {{.*}} iter_args(%[[TOTAL:.+]] = %[[ZEROS:.+]]) ->
//       CHECK:   %[[PART:.+]] = tile.mma %{{.+}}, %{{.+}}, %[[ZEROS]]
//  CHECK-NEXT:   tile.map %[[TOTAL]], %[[PART]]
//       CHECK:     arith.addf
func.func @fp8(%a: memref<256x256xf8E5M2>, %d: memref<256x256xf32>) {
  tile.gemm %a, %a outputs(%d : memref<256x256xf32>) schedule(#schedule)
      : memref<256x256xf8E5M2>, memref<256x256xf8E5M2> {
  ^bb0(%sum: f32):
    tile.yield %sum : f32
  }
  return
}

// CHECK-LABEL: @pair
//       CHECK: "argument 1 and argument 2 disagree on K"
//       CHECK: "argument 1 and argument 2 disagree on N"
//       CHECK: %[[SUMS:.+]]:2 = scf.for {{.*}} iter_args(%[[FIRST:.+]] = %{{.+}}, %[[SECOND:.+]] = %{{.+}}) ->
//  CHECK-NEXT:   %[[A:.+]] = tile.load %arg0
//  CHECK-NEXT:   %[[GATE:.+]] = tile.load %arg1
//  CHECK-NEXT:   %[[UP:.+]] = tile.load %arg2
//  CHECK-NEXT:   tile.mma %[[A]], %[[GATE]], %[[FIRST]]
//  CHECK-NEXT:   tile.mma %[[A]], %[[UP]], %[[SECOND]]
//       CHECK: tile.map %[[SUMS]]#0, %[[SUMS]]#1
func.func @pair(%a: memref<?x?xf16>, %gate: memref<?x?xf16>, %up: memref<?x?xf16>, %d: memref<?x?xf32>) {
  tile.gemm %a, %gate, %up outputs(%d : memref<?x?xf32>) schedule(#schedule)
      : memref<?x?xf16>, memref<?x?xf16>, memref<?x?xf16> {
  ^bb0(%first: f32, %second: f32):
    %gated = arith.mulf %first, %second : f32
    tile.yield %gated : f32
  }
  return
}

// The scale does not change along K. Padding would be 0 / 0.
// CHECK-LABEL: @masked_prologue
//       CHECK: "argument 0 and argument 1 disagree on M"
//       CHECK: "argument 0 and argument 1 disagree on K"
//       CHECK: %[[SCALE:.+]] = tile.load %arg1
//       CHECK: scf.for %[[K:[a-z0-9]+]] =
//       CHECK:   %[[A:.+]] = tile.load %arg0
//       CHECK:   %[[COLUMNS:.+]] = tile.iota %[[K]] along 1
//       CHECK:   %[[FACTOR:.+]] = tile.map %[[A]], %[[SCALE]], %[[COLUMNS]]
//       CHECK:     %[[QUOTIENT:.+]] = arith.divf
//       CHECK:     %[[INSIDE:.+]] = arith.cmpi ult
//       CHECK:     arith.select %[[INSIDE]], %[[QUOTIENT]]
//       CHECK:   tile.mma %[[FACTOR]]
func.func @masked_prologue(%a: memref<?x?xf16>, %scale: memref<?x?xf16, strided<[1, 0]>>,
                           %b: memref<?x?xf16>, %d: memref<?x?xf32>) {
  tile.gemm %a, %b outputs(%d : memref<?x?xf32>) schedule(#schedule) : memref<?x?xf16>, memref<?x?xf16>
      prologue_a(%scale : memref<?x?xf16, strided<[1, 0]>>) {
  ^bb0(%x: f16, %step: f16):
    %quotient = arith.divf %x, %step : f16
    tile.yield %quotient : f16
  } {
  ^bb0(%sum: f32):
    tile.yield %sum : f32
  }
  return
}

// CHECK-LABEL: @whole_steps_need_no_mask
//   CHECK-NOT: tile.iota
func.func @whole_steps_need_no_mask(%a: memref<64x64xf16>, %d: memref<64x64xf32>) {
  tile.gemm %a, %a outputs(%d : memref<64x64xf32>) schedule(#schedule) : memref<64x64xf16>, memref<64x64xf16>
      prologue_b {
  ^bb0(%x: f16):
    %one = arith.divf %x, %x : f16
    tile.yield %one : f16
  } {
  ^bb0(%sum: f32):
    tile.yield %sum : f32
  }
  return
}

// CHECK-LABEL: @casts_need_no_mask
//   CHECK-NOT: tile.iota
func.func @casts_need_no_mask(%a: memref<?x?xf32>, %b: memref<?x?xf16>, %d: memref<?x?xf32>) {
  tile.gemm %a, %b outputs(%d : memref<?x?xf32>) schedule(#schedule) : memref<?x?xf32>, memref<?x?xf16>
      prologue_a {
  ^bb0(%x: f32):
    %narrow = arith.truncf %x : f32 to f16
    tile.yield %narrow : f16
  } {
  ^bb0(%sum: f32):
    tile.yield %sum : f32
  }
  return
}

// CHECK-LABEL: @positions
//       CHECK: tile.for_tiles (%[[BATCH:.+]], %{{.+}}, %[[N:.+]]) in {{.*}} step [1, 1, 4096]
//       CHECK:   %[[NUMBER:.+]] = arith.index_castui %[[BATCH]]
//       CHECK:   %[[COLUMNS:.+]] = tile.iota %[[N]] along 1
//       CHECK:   tile.map %[[COLUMNS]]
//  CHECK-NEXT:   ^bb0(%[[COLUMN:.+]]: i32):
//  CHECK-NEXT:     arith.addi %[[NUMBER]], %[[COLUMN]]
func.func @positions(%d: memref<4x1x?xi32>) {
  tile.elementwise outputs(%d : memref<4x1x?xi32>) {
    %batch = tile.index 0
    %column = tile.index 2
    %sum = arith.addi %batch, %column : i32
    tile.yield %sum : i32
  }
  return
}

// CHECK-LABEL: @transposing_copy
//       CHECK: "argument 1 and argument 0 disagree on the rows"
//       CHECK: "argument 1 and argument 0 disagree on the columns"
//       CHECK: step [64, 64]
func.func @transposing_copy(%x: memref<?x?xf16, strided<[1, ?]>>, %y: memref<?x?xf16>) {
  tile.elementwise inputs(%x : memref<?x?xf16, strided<[1, ?]>>) outputs(%y : memref<?x?xf16>) {
  ^bb0(%element: f16):
    tile.yield %element : f16
  }
  return
}

// -----

func.func @incomplete(%a: memref<8x8xf32>, %d: memref<8x8xf32>) {
  // expected-error @below {{the schedule is incomplete; run -tile-select-schedule}}
  tile.gemm %a, %a outputs(%d : memref<8x8xf32>) schedule(<stages = 2>) : memref<8x8xf32>, memref<8x8xf32> {
  ^bb0(%sum: f32):
    tile.yield %sum : f32
  }
  return
}
