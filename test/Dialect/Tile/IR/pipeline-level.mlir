// RUN: gemm-opt %s | FileCheck %s
// RUN: gemm-opt %s --mlir-print-op-generic | gemm-opt | FileCheck %s
// RUN: gemm-opt %s --emit-bytecode | gemm-opt | FileCheck %s
// RUN: gemm-opt %s | gemm-opt | FileCheck %s

!buffer = !tile.buffer<32x32xf32, row_major, swizzle = 128>
!ring = !tile.ring<4 x [!buffer, !buffer]>
#whole = #tile.fragment<threads = (32):([1, 0]), values = (32):([0, 1])>
#part = #tile.fragment<threads = (32):([1, 0]), values = (8):([0, 1])>

// CHECK-LABEL: @buffers
func.func @buffers(%i: i32) {
  tile.launch {
    // CHECK: tile.alloc 4 : !buffer
    %first = tile.alloc 4 : !buffer
    // CHECK: tile.alloc 1 at 2048 : !buffer
    %placed = tile.alloc 1 at 2048 : !buffer
    // CHECK: tile.slot %{{.+}}[%{{.+}}] : !buffer
    %slot = tile.slot %first[%i] : !buffer
    // CHECK: tile.read %{{.+}}[0, 0] : !buffer -> tensor<32x32xf32, #{{.+}}>
    %x = tile.read %slot[0, 0] : !buffer -> tensor<32x32xf32, #whole>
    // CHECK: tile.read %{{.+}}[0, 16] : !buffer -> tensor<32x8xf32, #{{.+}}>
    %y = tile.read %slot[0, 16] : !buffer -> tensor<32x8xf32, #part>
    // CHECK: tile.write %{{.+}}, %{{.+}} : tensor<32x32xf32, #{{.+}}>, !buffer
    tile.write %x, %placed : tensor<32x32xf32, #whole>, !buffer
    // CHECK: tile.mma_wait pending 1
    tile.mma_wait pending 1
    // CHECK: tile.mma_wait %{{.+}}, %{{.+}} : tensor<32x32xf32, #{{.+}}>, tensor<32x8xf32, #{{.+}}> pending 0
    %done:2 = tile.mma_wait %x, %y : tensor<32x32xf32, #whole>, tensor<32x8xf32, #part> pending 0
  }
  return
}

// CHECK-LABEL: @copies
func.func @copies(%any: memref<?x?xf32>, %at: index, %i: i32) {
  %matrix = tile.require_aligned %any along 1 : memref<?x?xf32>
  tile.launch schedule(<cluster = [1, 2]>) {
    %to = tile.alloc 1 : !buffer
    %full = tile.mbarrier.alloc 1 arrivals 1
    // CHECK: tile.copy_in %{{.+}}[%{{.+}}, %{{.+}}], %{{.+}} using plain : memref<?x?xf32>, !buffer
    tile.copy_in %matrix[%at, %at], %to using plain : memref<?x?xf32>, !buffer
    // CHECK: tile.copy_in %{{.+}}[%{{.+}}, %{{.+}}], %{{.+}} using tma multicast [1] signal %{{.+}}[%{{.+}}] {tf32} : memref<?x?xf32>, !buffer
    tile.copy_in %matrix[%at, %at], %to using tma multicast [1] signal %full[%i] {tf32} : memref<?x?xf32>, !buffer
    // CHECK: tile.copy_in_commit
    tile.copy_in_commit
    // CHECK: tile.copy_in_wait pending 2
    tile.copy_in_wait pending 2
    // CHECK: tile.copy_out %{{.+}}, %{{.+}}[%{{.+}}, %{{.+}}] : !buffer, memref<?x?xf32>
    tile.copy_out %to, %matrix[%at, %at] : !buffer, memref<?x?xf32>
    // CHECK: tile.copy_out_wait pending 1
    tile.copy_out_wait pending 1
  }
  return
}

// CHECK-LABEL: @rings
func.func @rings() {
  tile.launch {
    // CHECK: tile.ring.alloc : !ring
    %ring = tile.ring.alloc : !ring
    // CHECK: tile.ring.alloc lookahead 3 : !ring
    %skewed = tile.ring.alloc lookahead 3 : !ring
    // CHECK: tile.ring.acquire %{{.+}} : !ring
    %0:2 = tile.ring.acquire %ring : !ring
    // CHECK: tile.ring.acquire %{{.+}} after_wait : !ring
    %1:2 = tile.ring.acquire %skewed after_wait : !ring
    // CHECK: tile.ring.commit %{{.+}} : !ring
    tile.ring.commit %ring : !ring
    // CHECK: tile.ring.wait %{{.+}} : !ring
    %2:2 = tile.ring.wait %ring : !ring
    // CHECK: tile.ring.wait %{{.+}} pending 2 : !ring
    %3:2 = tile.ring.wait %skewed pending 2 : !ring
    // CHECK: tile.ring.release %{{.+}} : !ring
    tile.ring.release %ring : !ring
  }
  return
}

// CHECK-LABEL: @threads_and_barriers
func.func @threads_and_barriers(%n: index, %i: i32) {
  tile.launch schedule(<cluster = [2, 1]>) clusters(%n) threads(384) {
    // CHECK: tile.mbarrier.alloc 4 arrivals 1
    %full = tile.mbarrier.alloc 4 arrivals 1
    // CHECK: tile.mbarrier.alloc 4 arrivals 2 at 64
    %empty = tile.mbarrier.alloc 4 arrivals 2 at 64
    // CHECK: tile.sync cluster async_fence
    tile.sync cluster async_fence
    // CHECK: tile.role warps 8 registers 232 {
    tile.role warps 8 registers 232 {
      // CHECK: tile.mbarrier.wait %{{.+}}[%{{.+}}] parity %{{.+}}
      tile.mbarrier.wait %full[%i] parity %i
      // CHECK: tile.mbarrier.arrive %{{.+}}[%{{.+}}] per 32
      tile.mbarrier.arrive %empty[%i] per 32
      // CHECK: tile.mbarrier.arrive %{{.+}}[%{{.+}}] per 128 peers [3, 3]
      tile.mbarrier.arrive %empty[%i] per 128 peers [3, 3]
      // CHECK: tile.sync{{ *$}}
      tile.sync
    }
    // CHECK: tile.role warps 4 {
    tile.role warps 4 {
      // CHECK: tile.elect {
      tile.elect {
        // CHECK: tile.mbarrier.expect %{{.+}}[%{{.+}}] bytes 49152
        tile.mbarrier.expect %full[%i] bytes 49152
      }
    }
  }
  return
}
