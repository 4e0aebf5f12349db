// RUN: gemm-opt %s --tile-allocate-shared --split-input-file --verify-diagnostics | FileCheck %s

module attributes {tile.target = "sm_80"} {
  // The strictest alignment comes first, which leaves no gaps. The last buffers
  // are 192 bytes long, but start on their swizzle's period of 256.
  // CHECK-LABEL: @by_alignment
  //       CHECK: shared_bytes(17952)
  //  CHECK-NEXT: tile.mbarrier.alloc 4 arrivals 1 at 17920
  //  CHECK-NEXT: tile.alloc 2 at 16384
  //  CHECK-NEXT: tile.alloc 2 at 0
  //  CHECK-NEXT: tile.alloc 2 at 17408
  func.func @by_alignment(%n: index) {
    tile.launch clusters(%n) threads(32) {
      %0 = tile.mbarrier.alloc 4 arrivals 1
      %1 = tile.alloc 2 : !tile.buffer<8x32xf16, row_major, swizzle = 64>
      %2 = tile.alloc 2 : !tile.buffer<64x64xf16, row_major, swizzle = 128>
      %3 = tile.alloc 2 : !tile.buffer<6x16xf16, row_major, swizzle = 32>
    }
    return
  }

  // CHECK-LABEL: @offsets_are_already_in_the_code
  //       CHECK: shared_bytes(4096)
  func.func @offsets_are_already_in_the_code(%n: index) {
    tile.launch clusters(%n) threads(32) shared_bytes(4096) {}
    return
  }
}

// -----

module attributes {tile.target = "sm_75"} {
  func.func @limit(%n: index) {
    tile.launch clusters(%n) threads(32) {
      %all = tile.alloc 8 : !tile.buffer<64x64xf16, row_major, swizzle = 128>
    }
    // expected-error @below {{the kernel needs 65544 bytes of shared memory; sm_75 has 65536; try fewer stages or smaller tiles}}
    tile.launch clusters(%n) threads(32) {
      %all = tile.alloc 8 : !tile.buffer<64x64xf16, row_major, swizzle = 128>
      %more = tile.mbarrier.alloc 1 arrivals 1
    }
    return
  }
}
