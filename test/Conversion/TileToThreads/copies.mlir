// RUN: gemm-opt %s --tile-distribute-threads --canonicalize --cse --split-input-file | FileCheck %s

!panels = !tile.buffer<32x128xf16, row_major, swizzle = 128>
!small = !tile.buffer<8x64xf16, row_major, swizzle = 128>

module attributes {tile.target = "sm_90a"} {
  // A box is one panel wide, and with a peer holds half of the lines.
  //   CHECK-LABEL: @tma
  //     CHECK-DAG: %[[HALF:.+]] = tile.tensor_map %{{.+}} along 1 box [16, 64] swizzle 128
  //     CHECK-DAG: %[[WHOLE:.+]] = tile.tensor_map %{{.+}} along 1 box [32, 64] swizzle 128
  //         CHECK: tile.launch
  // CHECK-COUNT-2: nvvm.cp.async.bulk.tensor.shared.cluster.global %{{.+}}, %[[HALF]], {{.*}} multicast_mask
  // CHECK-COUNT-2: nvvm.cp.async.bulk.tensor.global.shared.cta %[[WHOLE]],
  //    CHECK-NEXT: nvvm.cp.async.bulk.commit.group
  //    CHECK-NEXT: nvvm.cp.async.bulk.wait_group 1 {read}
  func.func @tma(%any: memref<?x?xf16>, %i: index, %slot: i32) {
    %a = tile.require_aligned %any along 1 : memref<?x?xf16>
    tile.launch schedule(<cluster = [2, 1]>) clusters(%i) threads(32) {
      %buffer = tile.alloc 1 at 0 : !panels
      %full = tile.mbarrier.alloc 1 arrivals 1 at 8192
      tile.elect {
        tile.copy_in %a[%i, %i], %buffer using tma multicast [0] signal %full[%slot] : memref<?x?xf16>, !panels
        tile.copy_out %buffer, %a[%i, %i] : !panels, memref<?x?xf16>
        tile.copy_out_wait pending 1
      }
    }
    return
  }

  // 64 chunks for 32 threads.
  //   CHECK-LABEL: @cp_async
  // CHECK-COUNT-2: nvgpu.device_async_copy {{.*}}, 8, %{{.+}} {bypassL1}
  //    CHECK-NEXT: nvvm.cp.async.commit.group
  //    CHECK-NEXT: nvvm.cp.async.wait.group 2
  func.func @cp_async(%any: memref<?x?xf16>, %i: index) {
    %a = tile.require_aligned %any along 1 : memref<?x?xf16>
    tile.launch clusters(%i) threads(32) {
      %buffer = tile.alloc 1 at 0 : !small
      tile.copy_in %a[%i, %i], %buffer using cp_async : memref<?x?xf16>, !small
      tile.copy_in_commit
      tile.copy_in_wait pending 2
    }
    return
  }

  //   CHECK-LABEL: @plain_loads_come_first
  // CHECK-COUNT-2: llvm.load {{.*}} !llvm.ptr<1> -> vector<4xi32>
  // CHECK-COUNT-2: llvm.store {{.*}} vector<4xi32>, !llvm.ptr<3>
  func.func @plain_loads_come_first(%any: memref<?x?xf16>, %i: index) {
    %a = tile.require_aligned %any along 1 : memref<?x?xf16>
    tile.launch clusters(%i) threads(32) {
      %buffer = tile.alloc 1 at 0 : !small
      tile.copy_in %a[%i, %i], %buffer using plain : memref<?x?xf16>, !small
    }
    return
  }
}
