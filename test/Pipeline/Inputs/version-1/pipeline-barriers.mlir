!buffer = !tile.buffer<64x16xf16, row_major, swizzle = 32>
!buffer1 = !tile.buffer<16x8xf16, row_major, swizzle = 16>
!buffer2 = !tile.buffer<64x8xf32, row_major, swizzle = 32>
#fragment = #tile.fragment<threads = (4, 8, 4):([0, 2], [1, 0], [16, 0]), values = (2, 2):([0, 1], [8, 0])>
#schedule = #tile.schedule<cluster = [2, 1], block = [64, 8, 16], warp = [64, 8], mma = wgmma, copy = tma, stages = 2, roles = specialized, work = persistent, group = 8, epilogue = [64, 8], store = tma>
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
    tile.launch schedule(#schedule) prepared persistent clusters(%c1) threads(256) shared_bytes(6688) {
      %alloca = memref.alloca() : memref<i32>
      %c0_i32 = arith.constant 0 : i32
      memref.store %c0_i32, %alloca[] : memref<i32>
      %alloca_0 = memref.alloca() : memref<i32>
      memref.store %c1_i32, %alloca_0[] : memref<i32>
      %alloca_1 = memref.alloca() : memref<i32>
      memref.store %c0_i32, %alloca_1[] : memref<i32>
      %alloca_2 = memref.alloca() : memref<i32>
      memref.store %c0_i32, %alloca_2[] : memref<i32>
      %alloca_3 = memref.alloca() : memref<i32>
      memref.store %c0_i32, %alloca_3[] : memref<i32>
      %alloca_4 = memref.alloca() : memref<i32>
      memref.store %c0_i32, %alloca_4[] : memref<i32>
      %3 = tile.alloc 2 at 0 : !buffer
      %4 = tile.alloc 2 at 6144 : !buffer1
      %5 = tile.mbarrier.alloc 2 arrivals 1 at 6656
      %6 = tile.mbarrier.alloc 2 arrivals 2 at 6672
      tile.sync cluster
      %c16 = arith.constant 16 : index
      %c0 = arith.constant 0 : index
      %cst = arith.constant 0.000000e+00 : f32
      %c64_i32 = arith.constant 64 : i32
      %c2_i32 = arith.constant 2 : i32
      %c8_i32 = arith.constant 8 : i32
      %7 = tile.alloc 1 at 4096 : !buffer2
      tile.role warps 4 {
        %8 = tile.cluster_id
        %9 = tile.cluster_count
        scf.for %arg3 = %8 to %c1_i32 step %9  : i32 {
          %10 = arith.divui %arg3, %c8_i32 : i32
          %11 = arith.muli %10, %c8_i32 : i32
          %12 = arith.subi %c1_i32, %11 : i32
          %13 = arith.minui %12, %c8_i32 : i32
          %14 = arith.remui %arg3, %c8_i32 : i32
          %15 = arith.remui %14, %13 : i32
          %16 = arith.addi %11, %15 : i32
          %17 = arith.divui %14, %13 : i32
          %18 = arith.muli %16, %c2_i32 : i32
          %19 = tile.block_rank 0
          %20 = arith.addi %18, %19 : i32
          %21 = arith.muli %20, %c64_i32 : i32
          %22 = arith.index_castui %21 : i32 to index
          %23 = arith.muli %17, %c8_i32 : i32
          %24 = arith.index_castui %23 : i32 to index
          %25 = tile.fill %cst : tensor<64x8xf32, #fragment>
          %26 = scf.for %arg4 = %c0 to %c64 step %c16 iter_args(%arg5 = %25) -> (tensor<64x8xf32, #fragment>) {
            %39 = memref.load %alloca_1[] : memref<i32>
            %40 = memref.load %alloca_2[] : memref<i32>
            tile.mbarrier.wait %5[%39] parity %40
            %41 = tile.slot %3[%39] : !buffer
            %42 = tile.slot %4[%39] : !buffer1
            %43 = memref.load %alloca_1[] : memref<i32>
            %44 = arith.addi %43, %c1_i32 : i32
            %45 = arith.cmpi eq, %44, %c2_i32 : i32
            %46 = arith.select %45, %c0_i32, %44 : i32
            memref.store %46, %alloca_1[] : memref<i32>
            %47 = memref.load %alloca_2[] : memref<i32>
            %48 = arith.extui %45 : i1 to i32
            %49 = arith.xori %47, %48 : i32
            memref.store %49, %alloca_2[] : memref<i32>
            %50 = tile.mma async %41, %42, %arg5 using <wgmma [64, 8, 16]> : !buffer, !buffer1 -> tensor<64x8xf32, #fragment>
            tile.mma_wait pending 1
            %51 = arith.cmpi sgt, %arg4, %c0 : index
            scf.if %51 {
              %52 = memref.load %alloca_3[] : memref<i32>
              tile.mbarrier.arrive %6[%52] per 128 peers [3, 3]
              %53 = memref.load %alloca_3[] : memref<i32>
              %54 = arith.addi %53, %c1_i32 : i32
              %55 = arith.cmpi eq, %54, %c2_i32 : i32
              %56 = arith.select %55, %c0_i32, %54 : i32
              memref.store %56, %alloca_3[] : memref<i32>
              %57 = memref.load %alloca_4[] : memref<i32>
              %58 = arith.extui %55 : i1 to i32
              %59 = arith.xori %57, %58 : i32
              memref.store %59, %alloca_4[] : memref<i32>
            }
            scf.yield %50 : tensor<64x8xf32, #fragment>
          }
          %27 = tile.mma_wait %26 : tensor<64x8xf32, #fragment> pending 0
          %28 = memref.load %alloca_3[] : memref<i32>
          tile.mbarrier.arrive %6[%28] per 128 peers [3, 3]
          %29 = memref.load %alloca_3[] : memref<i32>
          %30 = arith.addi %29, %c1_i32 : i32
          %31 = arith.cmpi eq, %30, %c2_i32 : i32
          %32 = arith.select %31, %c0_i32, %30 : i32
          memref.store %32, %alloca_3[] : memref<i32>
          %33 = memref.load %alloca_4[] : memref<i32>
          %34 = arith.extui %31 : i1 to i32
          %35 = arith.xori %33, %34 : i32
          memref.store %35, %alloca_4[] : memref<i32>
          %36 = tile.load %2[%22, %24] : memref<128x8xf32> -> tensor<64x8xf32, #fragment>
          %37 = tile.map %27, %36 : (tensor<64x8xf32, #fragment>, tensor<64x8xf32, #fragment>) -> tensor<64x8xf32, #fragment> {
          ^bb0(%arg4: f32, %arg5: f32):
            %39 = arith.addf %arg4, %arg5 : f32
            tile.yield %39 : f32
          }
          tile.elect {
            tile.copy_out_wait pending 0
          }
          tile.sync
          %38 = tile.slot %7[%c0_i32] : !buffer2
          tile.write %37, %38 : tensor<64x8xf32, #fragment>, !buffer2
          tile.sync async_fence
          tile.elect {
            tile.copy_out %38, %2[%22, %24] : !buffer2, memref<128x8xf32>
          }
        }
        tile.elect {
          tile.copy_out_wait pending 0
        }
      }
      tile.role warps 4 {
        tile.elect {
          %8 = tile.cluster_id
          %9 = tile.cluster_count
          scf.for %arg3 = %8 to %c1_i32 step %9  : i32 {
            %10 = arith.divui %arg3, %c8_i32 : i32
            %11 = arith.muli %10, %c8_i32 : i32
            %12 = arith.subi %c1_i32, %11 : i32
            %13 = arith.minui %12, %c8_i32 : i32
            %14 = arith.remui %arg3, %c8_i32 : i32
            %15 = arith.remui %14, %13 : i32
            %16 = arith.addi %11, %15 : i32
            %17 = arith.divui %14, %13 : i32
            %18 = arith.muli %16, %c2_i32 : i32
            %19 = tile.block_rank 0
            %20 = arith.addi %18, %19 : i32
            %21 = arith.muli %20, %c64_i32 : i32
            %22 = arith.index_castui %21 : i32 to index
            %23 = arith.muli %17, %c8_i32 : i32
            %24 = arith.index_castui %23 : i32 to index
            scf.for %arg4 = %c0 to %c64 step %c16 {
              %25 = memref.load %alloca[] : memref<i32>
              %26 = tile.slot %3[%25] : !buffer
              %27 = tile.slot %4[%25] : !buffer1
              %28 = memref.load %alloca_0[] : memref<i32>
              tile.mbarrier.wait %6[%25] parity %28
              tile.mbarrier.expect %5[%25] bytes 2304
              tile.copy_in %0[%22, %arg4], %26 using tma signal %5[%25] : memref<128x64xf16>, !buffer
              tile.copy_in %1[%arg4, %24], %27 using tma multicast [0] signal %5[%25] : memref<64x8xf16>, !buffer1
              %29 = memref.load %alloca[] : memref<i32>
              %30 = arith.addi %29, %c1_i32 : i32
              %31 = arith.cmpi eq, %30, %c2_i32 : i32
              %32 = arith.select %31, %c0_i32, %30 : i32
              memref.store %32, %alloca[] : memref<i32>
              %33 = memref.load %alloca_0[] : memref<i32>
              %34 = arith.extui %31 : i1 to i32
              %35 = arith.xori %33, %34 : i32
              memref.store %35, %alloca_0[] : memref<i32>
            }
          }
        }
      }
      tile.sync cluster
    }
    return
  }
}
