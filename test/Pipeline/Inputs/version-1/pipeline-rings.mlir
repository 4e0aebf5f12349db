!buffer = !tile.buffer<64x16xf16, row_major, swizzle = 32>
!buffer1 = !tile.buffer<16x8xf16, row_major, swizzle = 16>
!buffer2 = !tile.buffer<64x8xf32, row_major, swizzle = 32>
#fragment = #tile.fragment<threads = (4, 8, 4):([0, 2], [1, 0], [16, 0]), values = (2, 2):([0, 1], [8, 0])>
#schedule = #tile.schedule<cluster = [2, 1], block = [64, 8, 16], warp = [64, 8], mma = wgmma, copy = tma, stages = 2, roles = specialized, work = persistent, group = 8, epilogue = [64, 8], store = tma>
!ring = !tile.ring<2 x [!buffer, !buffer1]>
module attributes {tile.target = "sm_90a", tile.version = 1 : i64} {
  func.func @product(%arg0: memref<128x64xf16>, %arg1: memref<64x8xf16>, %arg2: memref<128x8xf32> {tile.written}) {
    %c1_i32 = arith.constant 1 : i32
    %c1 = arith.constant 1 : index
    %c64 = arith.constant 64 : index
    %0 = tile.require_aligned %arg0 along 1 : memref<128x64xf16>
    %1 = tile.require_aligned %arg1 along 1 : memref<64x8xf16>
    %2 = tile.require_aligned %arg2 along 1 : memref<128x8xf32>
    tile.require_disjoint %2, %0 : memref<128x8xf32>, memref<128x64xf16>
    tile.require_disjoint %2, %1 : memref<128x8xf32>, memref<64x8xf16>
    tile.launch schedule(#schedule) prepared persistent clusters(%c1) threads(256) {
      %c0_i32 = arith.constant 0 : i32
      %c16 = arith.constant 16 : index
      %c0 = arith.constant 0 : index
      %cst = arith.constant 0.000000e+00 : f32
      %c64_i32 = arith.constant 64 : i32
      %c2_i32 = arith.constant 2 : i32
      %c8_i32 = arith.constant 8 : i32
      %3 = tile.ring.alloc : !ring
      %4 = tile.alloc 1 : !buffer2
      tile.role warps 4 {
        %5 = tile.cluster_id
        %6 = tile.cluster_count
        scf.for %arg3 = %5 to %c1_i32 step %6  : i32 {
          %7 = arith.divui %arg3, %c8_i32 : i32
          %8 = arith.muli %7, %c8_i32 : i32
          %9 = arith.subi %c1_i32, %8 : i32
          %10 = arith.minui %9, %c8_i32 : i32
          %11 = arith.remui %arg3, %c8_i32 : i32
          %12 = arith.remui %11, %10 : i32
          %13 = arith.addi %8, %12 : i32
          %14 = arith.divui %11, %10 : i32
          %15 = arith.muli %13, %c2_i32 : i32
          %16 = tile.block_rank 0
          %17 = arith.addi %15, %16 : i32
          %18 = arith.muli %17, %c64_i32 : i32
          %19 = arith.index_castui %18 : i32 to index
          %20 = arith.muli %14, %c8_i32 : i32
          %21 = arith.index_castui %20 : i32 to index
          %22 = tile.fill %cst : tensor<64x8xf32, #fragment>
          %23 = scf.for %arg4 = %c0 to %c64 step %c16 iter_args(%arg5 = %22) -> (tensor<64x8xf32, #fragment>) {
            %28:2 = tile.ring.wait %3 : !ring
            %29 = tile.mma async %28#0, %28#1, %arg5 using <wgmma [64, 8, 16]> : !buffer, !buffer1 -> tensor<64x8xf32, #fragment>
            tile.mma_wait pending 1
            %30 = arith.cmpi sgt, %arg4, %c0 : index
            scf.if %30 {
              tile.ring.release %3 : !ring
            }
            scf.yield %29 : tensor<64x8xf32, #fragment>
          }
          %24 = tile.mma_wait %23 : tensor<64x8xf32, #fragment> pending 0
          tile.ring.release %3 : !ring
          %25 = tile.load %2[%19, %21] : memref<128x8xf32> -> tensor<64x8xf32, #fragment>
          %26 = tile.map %24, %25 : (tensor<64x8xf32, #fragment>, tensor<64x8xf32, #fragment>) -> tensor<64x8xf32, #fragment> {
          ^bb0(%arg4: f32, %arg5: f32):
            %28 = arith.addf %arg4, %arg5 : f32
            tile.yield %28 : f32
          }
          tile.elect {
            tile.copy_out_wait pending 0
          }
          tile.sync
          %27 = tile.slot %4[%c0_i32] : !buffer2
          tile.write %26, %27 : tensor<64x8xf32, #fragment>, !buffer2
          tile.sync async_fence
          tile.elect {
            tile.copy_out %27, %2[%19, %21] : !buffer2, memref<128x8xf32>
          }
        }
        tile.elect {
          tile.copy_out_wait pending 0
        }
      }
      tile.role warps 4 {
        tile.elect {
          %5 = tile.cluster_id
          %6 = tile.cluster_count
          scf.for %arg3 = %5 to %c1_i32 step %6  : i32 {
            %7 = arith.divui %arg3, %c8_i32 : i32
            %8 = arith.muli %7, %c8_i32 : i32
            %9 = arith.subi %c1_i32, %8 : i32
            %10 = arith.minui %9, %c8_i32 : i32
            %11 = arith.remui %arg3, %c8_i32 : i32
            %12 = arith.remui %11, %10 : i32
            %13 = arith.addi %8, %12 : i32
            %14 = arith.divui %11, %10 : i32
            %15 = arith.muli %13, %c2_i32 : i32
            %16 = tile.block_rank 0
            %17 = arith.addi %15, %16 : i32
            %18 = arith.muli %17, %c64_i32 : i32
            %19 = arith.index_castui %18 : i32 to index
            %20 = arith.muli %14, %c8_i32 : i32
            %21 = arith.index_castui %20 : i32 to index
            scf.for %arg4 = %c0 to %c64 step %c16 {
              %22:2 = tile.ring.acquire %3 : !ring
              tile.copy_in %0[%19, %arg4], %22#0 using tma : memref<128x64xf16>, !buffer
              tile.copy_in %1[%arg4, %21], %22#1 using tma multicast [0] : memref<64x8xf16>, !buffer1
              tile.ring.commit %3 : !ring
            }
          }
        }
      }
    }
    return
  }
}
