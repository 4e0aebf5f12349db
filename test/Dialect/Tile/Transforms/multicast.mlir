// RUN: gemm-opt %s --tile-multicast | FileCheck %s

!tall = !tile.buffer<64x64xf16, row_major, swizzle = 128>
!short = !tile.buffer<8x64xf16, row_major, swizzle = 128>

func.func @two_by_two(%any: memref<?x?xf16>, %k: index) {
  %a = tile.require_aligned %any along 1 : memref<?x?xf16>
  tile.launch schedule(<cluster = [2, 2]>) clusters(%k) threads(128) {
    %row = tile.block_rank 0
    %column = tile.block_rank 1
    %m = arith.index_cast %row : i32 to index
    %n = arith.index_cast %column : i32 to index

    // A tile is shared along the dimensions that its indices do not depend on.
    // CHECK: tile.fetch {{.*}} using tma multicast [1] :
    %0 = tile.fetch %a[%m, %k] using tma : memref<?x?xf16> -> !tall
    // CHECK-NEXT: using tma multicast [0] :
    %1 = tile.fetch %a[%k, %n] using tma : memref<?x?xf16> -> !tall
    // CHECK-NEXT: using tma multicast [0, 1] :
    %2 = tile.fetch %a[%k, %k] using tma : memref<?x?xf16> -> !tall
    // CHECK-NEXT: using tma :
    %3 = tile.fetch %a[%m, %n] using tma : memref<?x?xf16> -> !tall

    // Half of eight lines is less than a swizzle pattern.
    // CHECK-NEXT: using tma :
    %4 = tile.fetch %a[%k, %k] using tma : memref<?x?xf16> -> !short
    // CHECK-NEXT: using cp_async :
    %5 = tile.fetch %a[%k, %k] using cp_async : memref<?x?xf16> -> !tall

    // The blocks would make different numbers of fetches.
    //      CHECK: scf.for
    // CHECK-NEXT: using tma :
    scf.for %i = %m to %k step %k {
      %6 = tile.fetch %a[%k, %k] using tma : memref<?x?xf16> -> !tall
    }

    // Dependence is followed through the results of a loop.
    //      CHECK: scf.yield
    //      CHECK: using tma multicast [0] :
    %last = scf.for %i = %k to %k step %k iter_args(%unused = %k) -> index {
      scf.yield %n : index
    }
    %7 = tile.fetch %a[%k, %last] using tma : memref<?x?xf16> -> !tall
  }
  return
}
