// RUN: gemm-opt %s --tile-start-early --tile-start-early | FileCheck %s
// RUN: gemm-opt %s --tile-start-early --tile-outline-kernels \
// RUN:   | FileCheck %s --check-prefix=HOST

module attributes {tile.target = "sm_90a"} {
  // What needs only shared memory comes before the wait.
  // CHECK-LABEL: @dependent
  //       CHECK: tile.launch schedule
  //  CHECK-NEXT:   tile.shared_memory
  //  CHECK-NEXT:   llvm.store {{.*}} !llvm.ptr<3>
  //  CHECK-NEXT:   nvvm.griddepcontrol wait
  //  CHECK-NEXT:   nvvm.griddepcontrol launch_dependents
  //  CHECK-NEXT:   scf.if
  //       CHECK: tile.launch clusters
  //  CHECK-NEXT:   nvvm.griddepcontrol wait
  //  CHECK-NEXT:   nvvm.griddepcontrol launch_dependents
  //  CHECK-NEXT:   llvm.load
  //  HOST-LABEL: func.func @dependent
  // HOST-COUNT-2: tile.dispatch {{.*}} in @kernels dependent clusters
  func.func @dependent(%global: !llvm.ptr<1>, %clusters: index, %x: i32, %flag: i1) {
    tile.launch schedule(<start = dependent>) clusters(%clusters) threads(128) shared_bytes(16) {
      %shared = tile.shared_memory : !llvm.ptr<3>
      llvm.store %x, %shared : i32, !llvm.ptr<3>
      scf.if %flag {
        llvm.store %x, %global : i32, !llvm.ptr<1>
      }
    }
    tile.launch clusters(%clusters) threads(128) shared_bytes(0) {
      %y = llvm.load %global : !llvm.ptr<1> -> i32
    }
    return
  }

  // A producer waits just before its loads. One warp waits in any case.
  // CHECK-LABEL: @producer
  //       CHECK:   nvvm.prefetch tensormap
  //       CHECK: scf.if
  //  CHECK-NEXT:   nvvm.griddepcontrol wait
  //  CHECK-NEXT: }
  //   CHECK-NOT: nvvm.griddepcontrol
  //       CHECK:   arith.muli
  //  CHECK-NEXT:   nvvm.griddepcontrol wait
  //  CHECK-NEXT:   nvvm.griddepcontrol launch_dependents
  //  CHECK-NEXT:   scf.for
  //       CHECK: } else {
  //  CHECK-NEXT:   nvvm.griddepcontrol wait
  //  CHECK-NEXT:   nvvm.griddepcontrol launch_dependents
  //  CHECK-NEXT:   llvm.store
  //  HOST-LABEL: func.func @producer
  //        HOST: tile.dispatch {{.*}} in @kernels dependent clusters
  func.func @producer(%a: memref<?x?xf16>, %global: !llvm.ptr<1>, %n: index, %x: i32, %flag: i1) {
    %map = tile.tensor_map %a along 1 box [64, 64] swizzle 128 : memref<?x?xf16>
    tile.launch schedule(<start = dependent>) clusters(%n) threads(128) shared_bytes(8208) {
      %shared = tile.shared_memory : !llvm.ptr<3>
      scf.if %flag {
        %row = arith.muli %x, %x : i32
        scf.for %k = %x to %row step %x : i32 {
          nvvm.cp.async.bulk.tensor.shared.cluster.global %shared, %map, %shared, box[%k, %row]
              {isCTAOnly = true} : !llvm.ptr<3>, !llvm.ptr
        }
      } else {
        llvm.store %x, %global : i32, !llvm.ptr<1>
      }
    }
    return
  }

  // CHECK-LABEL: @exclusive
  //       CHECK:   nvvm.griddepcontrol wait
  //  CHECK-NEXT:   llvm.store
  //  HOST-LABEL: func.func @exclusive
  //        HOST: tile.dispatch {{.*}} in @kernels dependent clusters
  func.func @exclusive(%global: !llvm.ptr<1>, %clusters: index, %x: i32) {
    tile.launch schedule(<start = exclusive>) clusters(%clusters) threads(128) shared_bytes(0) {
      llvm.store %x, %global : i32, !llvm.ptr<1>
    }
    return
  }

  // CHECK-LABEL: @prefetch
  //       CHECK: %[[MAP:.+]] = tile.tensor_map
  //       CHECK: scf.if
  //  CHECK-NEXT:   nvvm.prefetch tensormap, %[[MAP]]
  //   CHECK-NOT: nvvm.prefetch
  //   CHECK-NOT: nvvm.griddepcontrol
  //  HOST-LABEL: func.func @prefetch
  //        HOST: tile.dispatch {{.*}} in @kernels clusters
  func.func @prefetch(%d: memref<?x?xf16>, %clusters: index, %x: i32) {
    %map = tile.tensor_map %d along 1 box [64, 64] swizzle 128 : memref<?x?xf16>
    tile.launch schedule(<start = prefetch>) clusters(%clusters) threads(128) shared_bytes(8192) {
      %shared = tile.shared_memory : !llvm.ptr<3>
      nvvm.cp.async.bulk.tensor.global.shared.cta %map, %shared, box[%x, %x] : !llvm.ptr, !llvm.ptr<3>
    }
    return
  }
}
