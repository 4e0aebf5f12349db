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

// -----

func.func @incomplete(%a: memref<8x8xf32>, %d: memref<8x8xf32>) {
  // expected-error @below {{the schedule is incomplete; run -tile-select-schedule}}
  tile.gemm %a, %a outputs(%d : memref<8x8xf32>) schedule(<stages = 2>) : memref<8x8xf32>, memref<8x8xf32> {
  ^bb0(%sum: f32):
    tile.yield %sum : f32
  }
  return
}
