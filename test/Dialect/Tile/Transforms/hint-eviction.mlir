// DEFINE: %{hint} = gemm-opt --tile-hint-eviction | grep -o 'tile.copy_.*' | FileCheck %s --check-prefix
// RUN: sed s/WHAT/a/ %s | %{hint}=A
// RUN: sed s/WHAT/b/ %s | %{hint}=B
// RUN: sed s/WHAT/both/ %s | %{hint}=BOTH
// RUN: sed s/WHAT/results/ %s | %{hint}=RESULTS

// A:      tma evict_first :
// A-NEXT: tma :
// A-NEXT: ] :

// B:      tma :
// B-NEXT: tma evict_first :
// B-NEXT: ] :

// BOTH:      tma evict_first :
// BOTH-NEXT: tma evict_first :
// BOTH-NEXT: ] :

// RESULTS:      tma :
// RESULTS-NEXT: tma :
// RESULTS-NEXT: ] evict_first :

!tile = tensor<64x64xf16>
!sums = tensor<64x64xf32>
!buffer = !tile.buffer<64x64xf16, row_major, swizzle = 128>
!ring = !tile.ring<3 x [!buffer, !buffer]>

// A has a prologue.
func.func @product(%any: memref<?x?xf16>, %clusters: index, %zero: f32) {
  %c0 = arith.constant 0 : index
  %matrix = tile.require_aligned %any along 1 : memref<?x?xf16>
  tile.launch schedule(<evict = WHAT>) clusters(%clusters) threads(128) {
    %ring = tile.ring.alloc : !ring
    %staging = tile.alloc 1 : !buffer
    %to_a, %to_b = tile.ring.acquire %ring : !ring
    tile.copy_in %matrix[%c0, %c0], %to_a using tma : memref<?x?xf16>, !buffer
    tile.copy_in %matrix[%c0, %c0], %to_b using tma : memref<?x?xf16>, !buffer
    tile.ring.commit %ring : !ring
    %a, %b = tile.ring.wait %ring : !ring
    %x = tile.read %a[0, 0] : !buffer -> !tile
    %negated = tile.map %x : (!tile) -> !tile {
    ^bb0(%element: f16):
      %minus = arith.negf %element : f16
      tile.yield %minus : f16
    }
    %zeros = tile.fill %zero : !sums
    %sums = tile.mma %negated, %b, %zeros : !tile, !buffer -> !sums
    tile.copy_out %staging, %matrix[%c0, %c0] : !buffer, memref<?x?xf16>
  }
  return
}
