// RUN: gemm-opt %s --tile-distribute-work --split-input-file --verify-diagnostics | FileCheck %s

// 2 batches of 4 by 2 tiles.
// CHECK-LABEL: @grid
//       CHECK: tile.launch clusters(%c16{{(_[0-9]+)?}}) threads(256)
//  CHECK-NEXT:   tile.cluster_id
//   CHECK-NOT:   {{scf.for|tile.for_tiles|tile.block_rank}}
//       CHECK: return
func.func @grid() {
  %c2 = arith.constant 2 : index
  %c100 = arith.constant 100 : index
  tile.launch {
    tile.for_tiles (%batch, %m, %n) in (%c2, %c100, %c100) step [1, 32, 64] {}
  }
  return
}

#pairs = #tile.schedule<
    cluster = [2, 1], block = [128, 64, 32], warp = [64, 64], mma = wgmma,
    copy = tma, stages = 3, roles = uniform, work = persistent,
    group = 1, epilogue = [64, 64], store = direct>

// 5 rows of tiles take 3 pairs, in each of 10 columns.
// CHECK-LABEL: @persistent_pairs
//       CHECK: persistent clusters(%c30{{(_[0-9]+)?}}) threads(256)
//   CHECK-DAG:   %[[FIRST:.+]] = tile.cluster_id
//   CHECK-DAG:   %[[STEP:.+]] = tile.cluster_count
//       CHECK:   scf.for %{{.+}} = %[[FIRST]] to %c30_i32{{.*}} step %[[STEP]]
//       CHECK:     tile.block_rank 0
//   CHECK-NOT:     tile.block_rank 1
//       CHECK: return
func.func @persistent_pairs() {
  %c640 = arith.constant 640 : index
  tile.launch schedule(#pairs) {
    tile.for_tiles (%m, %n) in (%c640, %c640) step [128, 64] {}
  }
  return
}

#columns = #tile.schedule<
    cluster = [1, 1], block = [64, 64, 32], warp = [64, 64], mma = wgmma,
    copy = tma, stages = 3, roles = uniform, work = grid, group = 3,
    epilogue = [64, 64], store = direct, bands = columns>

// A band is 3 columns of all 7 rows.
// CHECK-LABEL: @bands_of_columns
//       CHECK: %[[ID:.+]] = tile.cluster_id
//       CHECK: arith.divui %[[ID]], %c21_i32
func.func @bands_of_columns() {
  %rows = arith.constant 448 : index
  %columns = arith.constant 640 : index
  tile.launch schedule(#columns) {
    tile.for_tiles (%m, %n) in (%rows, %columns) step [64, 64] {}
  }
  return
}

// CHECK-LABEL: @sizes_move_to_the_host
//       CHECK: memref.dim %arg0, %c0
//       CHECK: memref.dim %arg0, %c1
//       CHECK: cf.assert %{{.+}}, "the problem has too many tiles for one launch"
//       CHECK: tile.launch
//   CHECK-NOT:   memref.dim
//       CHECK: return
func.func @sizes_move_to_the_host(%a: memref<?x?xf32>) {
  tile.launch {
    %c0 = arith.constant 0 : index
    %rows = memref.dim %a, %c0 : memref<?x?xf32>
    tile.for_tiles (%m, %n) in (%rows, %rows) step [8, 8] {
      %c1 = arith.constant 1 : index
      %columns = memref.dim %a, %c1 : memref<?x?xf32>
    }
  }
  return
}

// CHECK-LABEL: @nothing_to_do
//       CHECK: tile.launch clusters(%c0{{(_[0-9]+)?}})
func.func @nothing_to_do() {
  %c0 = arith.constant 0 : index
  tile.launch {
    tile.for_tiles (%m, %n) in (%c0, %c0) step [8, 8] {}
  }
  return
}

// -----

func.func @invalid() {
  // expected-error @below {{must end with a 'tile.for_tiles'}}
  tile.launch {}
  return
}

// -----

func.func @invalid(%a: memref<8x8xf32>, %i: index) {
  tile.launch {
    // expected-error @below {{must be inside the 'tile.for_tiles'}}
    %x = tile.load %a[%i, %i] : memref<8x8xf32> -> tensor<8x8xf32>
    tile.for_tiles (%m, %n) in (%i, %i) step [8, 8] {}
  }
  return
}

// -----

func.func @invalid(%a: memref<8x8xf32>, %i: index) {
  tile.launch {
    tile.for_tiles (%m, %n) in (%i, %i) step [8, 8] {
      // expected-error @below {{cannot be part of a program on tiles}}
      %element = memref.load %a[%m, %n] : memref<8x8xf32>
    }
  }
  return
}

// -----

func.func @invalid(%i: index) {
  // expected-error @below {{the schedule is incomplete; only a kernel with a product takes one}}
  tile.launch schedule(<stages = 2>) {
    tile.for_tiles (%m, %n) in (%i, %i) step [8, 8] {}
  }
  return
}
