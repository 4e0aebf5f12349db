// RUN: gemm-opt %s | FileCheck %s
// RUN: gemm-opt %s --mlir-print-op-generic | gemm-opt | FileCheck %s
// RUN: gemm-opt %s --emit-bytecode | gemm-opt | FileCheck %s
// RUN: gemm-opt %s | gemm-opt | FileCheck %s

// CHECK-DAG: ![[ROWS:.+]] = !tile.buffer<128x64xf16, row_major, swizzle = 128, atom = 32>
// CHECK-DAG: ![[COLUMNS:.+]] = !tile.buffer<48x24xf8E4M3FN, column_major, swizzle = 16>
// CHECK-DAG: ![[RING:.+]] = !tile.ring<4 x [![[ROWS]], ![[COLUMNS]]]>
// CHECK-DAG: #[[FULL:.+]] = #tile.schedule<cluster = [2, 1], block = [128, 256, 64], warp = [64, 256], mma = wgmma, copy = tma, stages = 4, roles = specialized, work = persistent, group = 8, epilogue = [128, 64], store = tma>
// CHECK-DAG: #[[SHUFFLED:.+]] = #tile.schedule<mma = mma_sync, copy = cp_async, roles = uniform, work = grid, store = coalesced>
// CHECK-DAG: #[[PARTIAL:.+]] = #tile.schedule<mma = fma, copy = plain, store = direct>
// CHECK-DAG: #[[EMPTY:.+]] = #tile.schedule<>
// CHECK-DAG: #[[MMA:.+]] = #tile.fragment<threads = (4, 8):([0, 2], [1, 0]), values = (2, 2):([0, 1], [8, 0])>
// CHECK-DAG: #[[COPIES:.+]] = #tile.fragment<threads = (4, 8):([0, 0], [1, 0]), values = (1):([0, 0])>
// CHECK-DAG: #[[MERGED:.+]] = #tile.fragment<threads = (32):([1, 0]), values = (3):([0, 1])>

!rows = !tile.buffer<128x64xf16, row_major, swizzle = 128, atom = 32>
!columns = !tile.buffer<48x24xf8E4M3FN, column_major, swizzle = 16>

// CHECK: module attributes {tile.target = "sm_90a", tile.version = 1 : i64}
module attributes {tile.target = "sm_90a", tile.version = 1} {
  // CHECK: @types(![[ROWS]], ![[COLUMNS]], ![[RING]], !tile.mbarriers)
  func.func private @types(!rows, !columns, !tile.ring<4 x [!rows, !columns]>, !tile.mbarriers)

  // CHECK: @schedules{{.*}} [#[[FULL]], #[[SHUFFLED]], #[[PARTIAL]], #[[EMPTY]]]
  func.func private @schedules() attributes {all = [
    #tile.schedule<cluster = [2, 1], block = [128, 256, 64], warp = [64, 256],
                   mma = wgmma, copy = tma, stages = 4, roles = specialized,
                   work = persistent, group = 8, epilogue = [128, 64], store = tma>,
    #tile.schedule<store = coalesced, work = grid, roles = uniform, copy = cp_async, mma = mma_sync>,
    #tile.schedule<mma = fma, copy = plain, store = direct>,
    #tile.schedule<>]}

  // CHECK: @instruction{{.*}} #tile.instruction<wgmma [64, 256, 16]>
  func.func private @instruction() attributes {one = #tile.instruction<wgmma [64, 256, 16]>}

  // Digits that continue each other are merged, so equal fragments are one
  // attribute.
  // CHECK: @fragments{{.*}} [#[[MMA]], #[[COPIES]], #[[MERGED]]]
  func.func private @fragments() attributes {all = [
    #tile.fragment<threads = (4, 8):([0, 2], [1, 0]), values = (2, 2):([0, 1], [8, 0])>,
    #tile.fragment<threads = (4, 8):([0, 0], [1, 0]), values = ():()>,
    #tile.fragment<threads = (4, 8):([1, 0], [4, 0]), values = (1, 3):([5, 5], [0, 1])>]}
}
