#schedule = #tile.schedule<cluster = [2, 1], block = [64, 8, 16], warp = [64, 8], mma = wgmma, copy = tma, stages = 2, roles = specialized, work = persistent, group = 8, epilogue = [64, 8], store = tma>
module attributes {tile.target = "sm_90a", tile.version = 1 : i64} {
  func.func @product(%arg0: memref<128x64xf16>, %arg1: memref<64x8xf16>, %arg2: memref<128x8xf32> {tile.written}) {
    %c4_i64 = arith.constant 4 : i64
    %c32_i64 = arith.constant 32 : i64
    %c8_i32 = arith.constant 8 : i32
    %c128_i32 = arith.constant 128 : i32
    %c1_i32 = arith.constant 1 : i32
    %c1 = arith.constant 1 : index
    %c64 = arith.constant 64 : index
    %0 = tile.require_aligned %arg0 along 1 : memref<128x64xf16>
    %1 = tile.require_aligned %arg1 along 1 : memref<64x8xf16>
    %2 = tile.require_aligned %arg2 along 1 : memref<128x8xf32>
    tile.require_disjoint %2, %0 : memref<128x8xf32>, memref<128x64xf16>
    tile.require_disjoint %2, %1 : memref<128x8xf32>, memref<64x8xf16>
    %intptr = memref.extract_aligned_pointer_as_index %2 : memref<128x8xf32> -> index
    %3 = arith.index_castui %intptr : index to i64
    %4 = llvm.inttoptr %3 : i64 to !llvm.ptr<1>
    %5 = tile.tensor_map %2 along 1 box [64, 8] swizzle 32 : memref<128x8xf32>
    %6 = tile.tensor_map %0 along 1 box [64, 16] swizzle 32 : memref<128x64xf16>
    %7 = tile.tensor_map %1 along 1 box [8, 8] swizzle 16 : memref<64x8xf16>
    tile.launch schedule(#schedule) prepared persistent clusters(%c1) threads(256) shared_bytes(6688) {
      %c3_i16 = arith.constant 3 : i16
      %c2304_i32 = arith.constant 2304 : i32
      %cst = arith.constant dense<0.000000e+00> : vector<2xf32>
      %c3_i32 = arith.constant 3 : i32
      %8 = llvm.mlir.undef : !llvm.struct<(f32, f32, f32, f32)>
      %c68720001024_i64 = arith.constant 68720001024 : i64
      %c-4611685949707845632_i64 = arith.constant -4611685949707845632 : i64
      %c262143_i32 = arith.constant 262143 : i32
      %c16_i32 = arith.constant 16 : i32
      %c256_i32 = arith.constant 256 : i32
      %c2048_i32 = arith.constant 2048 : i32
      %c10000000_i32 = arith.constant 10000000 : i32
      %c4_i32 = arith.constant 4 : i32
      %c31_i32 = arith.constant 31 : i32
      %c-1_i32 = arith.constant -1 : i32
      %c32_i32 = arith.constant 32 : i32
      %c64_i32 = arith.constant 64 : i32
      %cst_0 = arith.constant 0.000000e+00 : f32
      %c0 = arith.constant 0 : index
      %c16 = arith.constant 16 : index
      %c2_i32 = arith.constant 2 : i32
      %c0_i32 = arith.constant 0 : i32
      %alloca = memref.alloca() : memref<i32>
      memref.store %c0_i32, %alloca[] : memref<i32>
      %alloca_1 = memref.alloca() : memref<i32>
      memref.store %c1_i32, %alloca_1[] : memref<i32>
      %alloca_2 = memref.alloca() : memref<i32>
      memref.store %c0_i32, %alloca_2[] : memref<i32>
      %alloca_3 = memref.alloca() : memref<i32>
      memref.store %c0_i32, %alloca_3[] : memref<i32>
      %alloca_4 = memref.alloca() : memref<i32>
      memref.store %c0_i32, %alloca_4[] : memref<i32>
      %alloca_5 = memref.alloca() : memref<i32>
      memref.store %c0_i32, %alloca_5[] : memref<i32>
      %9 = tile.shared_memory : !llvm.ptr<3>
      %10 = llvm.getelementptr %9[6144] : (!llvm.ptr<3>) -> !llvm.ptr<3>, i8
      %11 = llvm.getelementptr %9[6656] : (!llvm.ptr<3>) -> !llvm.ptr<3>, i8
      %12 = nvvm.read.ptx.sreg.tid.x : i32
      %13 = arith.cmpi eq, %12, %c0_i32 : i32
      scf.if %13 {
        nvvm.mbarrier.init %11, %c1_i32 : !llvm.ptr<3>, i32
        %19 = llvm.getelementptr %11[8] : (!llvm.ptr<3>) -> !llvm.ptr<3>, i8
        nvvm.mbarrier.init %19, %c1_i32 : !llvm.ptr<3>, i32
        nvvm.fence.mbarrier.init
      }
      %14 = llvm.getelementptr %9[6672] : (!llvm.ptr<3>) -> !llvm.ptr<3>, i8
      scf.if %13 {
        nvvm.mbarrier.init %14, %c2_i32 : !llvm.ptr<3>, i32
        %19 = llvm.getelementptr %14[8] : (!llvm.ptr<3>) -> !llvm.ptr<3>, i8
        nvvm.mbarrier.init %19, %c2_i32 : !llvm.ptr<3>, i32
        nvvm.fence.mbarrier.init
      }
      nvvm.cluster.arrive
      nvvm.cluster.wait
      %15 = llvm.getelementptr %9[4096] : (!llvm.ptr<3>) -> !llvm.ptr<3>, i8
      %16 = arith.divui %12, %c32_i32 : i32
      %17 = nvvm.shfl.sync  idx %c-1_i32, %16, %c0_i32, %c31_i32 : i32 -> i32
      %18 = arith.cmpi ult, %17, %c4_i32 : i32
      scf.if %18 {
        %19 = nvvm.read.ptx.sreg.ctaid.x : i32
        %20 = arith.divui %19, %c2_i32 : i32
        %21 = nvvm.read.ptx.sreg.nctaid.x : i32
        %22 = arith.divui %21, %c2_i32 : i32
        scf.for %arg3 = %20 to %c1_i32 step %22  : i32 {
          %23 = arith.divui %arg3, %c8_i32 : i32
          %24 = arith.muli %23, %c8_i32 : i32
          %25 = arith.subi %c1_i32, %24 : i32
          %26 = arith.minui %25, %c8_i32 : i32
          %27 = arith.remui %arg3, %c8_i32 : i32
          %28 = arith.remui %27, %26 : i32
          %29 = arith.addi %24, %28 : i32
          %30 = arith.divui %27, %26 : i32
          %31 = arith.muli %29, %c2_i32 : i32
          %32 = arith.remui %19, %c2_i32 : i32
          %33 = arith.remui %32, %c2_i32 : i32
          %34 = arith.addi %31, %33 : i32
          %35 = arith.muli %34, %c64_i32 : i32
          %36 = arith.index_castui %35 : i32 to index
          %37 = arith.muli %30, %c8_i32 : i32
          %38 = arith.index_castui %37 : i32 to index
          %39:4 = scf.for %arg4 = %c0 to %c64 step %c16 iter_args(%arg5 = %cst_0, %arg6 = %cst_0, %arg7 = %cst_0, %arg8 = %cst_0) -> (f32, f32, f32, f32) {
            %108 = memref.load %alloca_2[] : memref<i32>
            %109 = memref.load %alloca_3[] : memref<i32>
            %110 = arith.muli %108, %c8_i32 : i32
            %111 = llvm.getelementptr %11[%110] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, i8
            nvvm.mbarrier.try_wait.parity %111, %109, %c10000000_i32 : !llvm.ptr<3>, i32, i32
            %112 = arith.muli %108, %c2048_i32 : i32
            %113 = llvm.getelementptr %9[%112] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, i8
            %114 = arith.muli %108, %c256_i32 : i32
            %115 = llvm.getelementptr %10[%114] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, i8
            %116 = memref.load %alloca_2[] : memref<i32>
            %117 = arith.addi %116, %c1_i32 : i32
            %118 = arith.cmpi eq, %117, %c2_i32 : i32
            %119 = arith.select %118, %c0_i32, %117 : i32
            memref.store %119, %alloca_2[] : memref<i32>
            %120 = memref.load %alloca_3[] : memref<i32>
            %121 = arith.extui %118 : i1 to i32
            %122 = arith.xori %120, %121 : i32
            memref.store %122, %alloca_3[] : memref<i32>
            %123 = arith.divui %12, %c128_i32 : i32
            %124 = nvvm.shfl.sync  idx %c-1_i32, %123, %c0_i32, %c31_i32 : i32 -> i32
            %125 = arith.muli %124, %c128_i32 : i32
            %126 = arith.divui %125, %c4_i32 : i32
            %127 = arith.remui %126, %c8_i32 : i32
            %128 = arith.divui %125, %c32_i32 : i32
            %129 = arith.remui %128, %c4_i32 : i32
            %130 = arith.muli %129, %c16_i32 : i32
            %131 = arith.addi %127, %130 : i32
            %132 = llvm.ptrtoint %113 : !llvm.ptr<3> to i32
            %133 = arith.remui %131, %c64_i32 : i32
            %134 = arith.muli %133, %c32_i32 : i32
            %135 = arith.addi %132, %134 : i32
            %136 = arith.andi %135, %c262143_i32 : i32
            %137 = arith.shrui %136, %c4_i32 : i32
            %138 = arith.extui %137 : i32 to i64
            %139 = arith.ori %138, %c-4611685949707845632_i64 : i64
            %140 = arith.remui %125, %c4_i32 : i32
            %141 = arith.muli %140, %c2_i32 : i32
            %142 = llvm.ptrtoint %115 : !llvm.ptr<3> to i32
            %143 = arith.remui %141, %c8_i32 : i32
            %144 = arith.muli %143, %c2_i32 : i32
            %145 = arith.addi %142, %144 : i32
            %146 = arith.andi %145, %c262143_i32 : i32
            %147 = arith.shrui %146, %c4_i32 : i32
            %148 = arith.extui %147 : i32 to i64
            %149 = arith.ori %148, %c68720001024_i64 : i64
            %150 = llvm.insertvalue %arg5, %8[0] : !llvm.struct<(f32, f32, f32, f32)> 
            %151 = llvm.insertvalue %arg6, %150[1] : !llvm.struct<(f32, f32, f32, f32)> 
            %152 = llvm.insertvalue %arg7, %151[2] : !llvm.struct<(f32, f32, f32, f32)> 
            %153 = llvm.insertvalue %arg8, %152[3] : !llvm.struct<(f32, f32, f32, f32)> 
            nvvm.wgmma.fence.aligned
            %154 = nvvm.wgmma.mma_async %139, %149, %153, <m = 64, n = 8, k = 16>, D[<f32>, <one>], A[<f16>, <one>, <row>], B[<f16>, <one>, <row>] : !llvm.struct<(f32, f32, f32, f32)> -> !llvm.struct<(f32, f32, f32, f32)>
            nvvm.wgmma.commit.group.sync.aligned
            %155 = llvm.extractvalue %154[0] : !llvm.struct<(f32, f32, f32, f32)> 
            %156 = llvm.extractvalue %154[1] : !llvm.struct<(f32, f32, f32, f32)> 
            %157 = llvm.extractvalue %154[2] : !llvm.struct<(f32, f32, f32, f32)> 
            %158 = llvm.extractvalue %154[3] : !llvm.struct<(f32, f32, f32, f32)> 
            nvvm.wgmma.wait.group.sync.aligned 1
            %159 = arith.cmpi sgt, %arg4, %c0 : index
            scf.if %159 {
              %160 = memref.load %alloca_4[] : memref<i32>
              %161 = arith.muli %160, %c8_i32 : i32
              %162 = llvm.getelementptr %14[%161] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, i8
              %163 = arith.remui %12, %c128_i32 : i32
              %164 = arith.minui %163, %c2_i32 : i32
              %165 = arith.shrui %c3_i32, %164 : i32
              %166 = arith.trunci %165 : i32 to i1
              scf.if %166 {
                %174 = nvvm.mapa %162, %163 : !llvm.ptr<3> -> !llvm.ptr<7>
                nvvm.mbarrier.arrive %174 : !llvm.ptr<7>
              }
              %167 = memref.load %alloca_4[] : memref<i32>
              %168 = arith.addi %167, %c1_i32 : i32
              %169 = arith.cmpi eq, %168, %c2_i32 : i32
              %170 = arith.select %169, %c0_i32, %168 : i32
              memref.store %170, %alloca_4[] : memref<i32>
              %171 = memref.load %alloca_5[] : memref<i32>
              %172 = arith.extui %169 : i1 to i32
              %173 = arith.xori %171, %172 : i32
              memref.store %173, %alloca_5[] : memref<i32>
            }
            scf.yield %155, %156, %157, %158 : f32, f32, f32, f32
          }
          nvvm.wgmma.wait.group.sync.aligned 0
          %40 = tile.pin %39#0 : f32
          %41 = tile.pin %39#1 : f32
          %42 = tile.pin %39#2 : f32
          %43 = tile.pin %39#3 : f32
          %44 = memref.load %alloca_4[] : memref<i32>
          %45 = arith.muli %44, %c8_i32 : i32
          %46 = llvm.getelementptr %14[%45] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, i8
          %47 = arith.remui %12, %c128_i32 : i32
          %48 = arith.minui %47, %c2_i32 : i32
          %49 = arith.shrui %c3_i32, %48 : i32
          %50 = arith.trunci %49 : i32 to i1
          scf.if %50 {
            %108 = nvvm.mapa %46, %47 : !llvm.ptr<3> -> !llvm.ptr<7>
            nvvm.mbarrier.arrive %108 : !llvm.ptr<7>
          }
          %51 = memref.load %alloca_4[] : memref<i32>
          %52 = arith.addi %51, %c1_i32 : i32
          %53 = arith.cmpi eq, %52, %c2_i32 : i32
          %54 = arith.select %53, %c0_i32, %52 : i32
          memref.store %54, %alloca_4[] : memref<i32>
          %55 = memref.load %alloca_5[] : memref<i32>
          %56 = arith.extui %53 : i1 to i32
          %57 = arith.xori %55, %56 : i32
          memref.store %57, %alloca_5[] : memref<i32>
          %58 = arith.index_castui %36 : index to i64
          %59 = arith.muli %58, %c32_i64 : i64
          %60 = arith.divui %12, %c4_i32 : i32
          %61 = arith.remui %60, %c8_i32 : i32
          %62 = arith.remui %16, %c4_i32 : i32
          %63 = arith.muli %62, %c16_i32 : i32
          %64 = arith.addi %61, %63 : i32
          %65 = arith.extui %64 : i32 to i64
          %66 = arith.muli %65, %c32_i64 : i64
          %67 = arith.addi %35, %64 : i32
          %68 = arith.index_castui %38 : index to i64
          %69 = arith.muli %68, %c4_i64 : i64
          %70 = arith.addi %59, %69 : i64
          %71 = arith.remui %12, %c4_i32 : i32
          %72 = arith.muli %71, %c2_i32 : i32
          %73 = arith.extui %72 : i32 to i64
          %74 = arith.muli %73, %c4_i64 : i64
          %75 = arith.addi %66, %74 : i64
          %76 = arith.addi %37, %72 : i32
          %77 = llvm.getelementptr %4[%75] : (!llvm.ptr<1>, i64) -> !llvm.ptr<1>, i8
          %78 = llvm.getelementptr %77[%70] : (!llvm.ptr<1>, i64) -> !llvm.ptr<1>, i8
          %79 = arith.cmpi ult, %67, %c128_i32 : i32
          %80 = arith.cmpi ult, %76, %c8_i32 : i32
          %81 = arith.andi %79, %80 : i1
          %82 = scf.if %81 -> (vector<2xf32>) {
            %108 = llvm.load %78 {alignment = 8 : i64} : !llvm.ptr<1> -> vector<2xf32>
            scf.yield %108 : vector<2xf32>
          } else {
            scf.yield %cst : vector<2xf32>
          }
          %83 = vector.extract %82[0] : f32 from vector<2xf32>
          %84 = vector.extract %82[1] : f32 from vector<2xf32>
          %85 = llvm.getelementptr %78[256] : (!llvm.ptr<1>) -> !llvm.ptr<1>, i8
          %86 = arith.addi %67, %c8_i32 : i32
          %87 = arith.cmpi ult, %86, %c128_i32 : i32
          %88 = arith.andi %87, %80 : i1
          %89 = scf.if %88 -> (vector<2xf32>) {
            %108 = llvm.load %85 {alignment = 8 : i64} : !llvm.ptr<1> -> vector<2xf32>
            scf.yield %108 : vector<2xf32>
          } else {
            scf.yield %cst : vector<2xf32>
          }
          %90 = vector.extract %89[0] : f32 from vector<2xf32>
          %91 = vector.extract %89[1] : f32 from vector<2xf32>
          %92 = arith.addf %40, %83 : f32
          %93 = arith.addf %41, %84 : f32
          %94 = arith.addf %42, %90 : f32
          %95 = arith.addf %43, %91 : f32
          scf.if %13 {
            nvvm.cp.async.bulk.wait_group 0 {read}
          }
          nvvm.barrier id = %c1_i32 number_of_threads = %c128_i32
          %96 = arith.remui %64, %c64_i32 : i32
          %97 = arith.muli %96, %c32_i32 : i32
          %98 = arith.remui %72, %c8_i32 : i32
          %99 = arith.muli %98, %c4_i32 : i32
          %100 = arith.addi %97, %99 : i32
          %101 = arith.shrui %100, %c3_i32 : i32
          %102 = arith.andi %101, %c16_i32 : i32
          %103 = arith.xori %100, %102 : i32
          %104 = llvm.getelementptr %15[%103] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, i8
          %105 = vector.from_elements %92, %93 : vector<2xf32>
          llvm.store %105, %104 {alignment = 8 : i64} : vector<2xf32>, !llvm.ptr<3>
          %106 = llvm.getelementptr %104[256] : (!llvm.ptr<3>) -> !llvm.ptr<3>, i8
          %107 = vector.from_elements %94, %95 : vector<2xf32>
          llvm.store %107, %106 {alignment = 8 : i64} : vector<2xf32>, !llvm.ptr<3>
          nvvm.fence.proxy {kind = #nvvm.proxy_kind<async.shared>, space = #nvvm.shared_space<cta>}
          nvvm.barrier id = %c1_i32 number_of_threads = %c128_i32
          scf.if %13 {
            nvvm.cp.async.bulk.tensor.global.shared.cta %5, %15, box[%37, %35] : !llvm.ptr, <3>
            nvvm.cp.async.bulk.commit.group
          }
        }
        scf.if %13 {
          nvvm.cp.async.bulk.wait_group 0 {read}
        }
      } else {
        %19 = arith.subi %12, %c128_i32 : i32
        %20 = arith.cmpi eq, %19, %c0_i32 : i32
        scf.if %20 {
          %21 = nvvm.read.ptx.sreg.ctaid.x : i32
          %22 = arith.divui %21, %c2_i32 : i32
          %23 = nvvm.read.ptx.sreg.nctaid.x : i32
          %24 = arith.divui %23, %c2_i32 : i32
          scf.for %arg3 = %22 to %c1_i32 step %24  : i32 {
            %25 = arith.divui %arg3, %c8_i32 : i32
            %26 = arith.muli %25, %c8_i32 : i32
            %27 = arith.subi %c1_i32, %26 : i32
            %28 = arith.minui %27, %c8_i32 : i32
            %29 = arith.remui %arg3, %c8_i32 : i32
            %30 = arith.remui %29, %28 : i32
            %31 = arith.addi %26, %30 : i32
            %32 = arith.divui %29, %28 : i32
            %33 = arith.muli %31, %c2_i32 : i32
            %34 = arith.remui %21, %c2_i32 : i32
            %35 = arith.remui %34, %c2_i32 : i32
            %36 = arith.addi %33, %35 : i32
            %37 = arith.muli %36, %c64_i32 : i32
            %38 = arith.muli %32, %c8_i32 : i32
            scf.for %arg4 = %c0 to %c64 step %c16 {
              %39 = memref.load %alloca[] : memref<i32>
              %40 = arith.muli %39, %c2048_i32 : i32
              %41 = llvm.getelementptr %9[%40] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, i8
              %42 = arith.muli %39, %c256_i32 : i32
              %43 = llvm.getelementptr %10[%42] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, i8
              %44 = memref.load %alloca_1[] : memref<i32>
              %45 = arith.muli %39, %c8_i32 : i32
              %46 = llvm.getelementptr %14[%45] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, i8
              nvvm.mbarrier.try_wait.parity %46, %44, %c10000000_i32 : !llvm.ptr<3>, i32, i32
              %47 = llvm.getelementptr %11[%45] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, i8
              nvvm.mbarrier.arrive.expect_tx %47, %c2304_i32 : !llvm.ptr<3>, i32
              %48 = arith.index_castui %arg4 : index to i32
              %49 = llvm.addrspacecast %41 : !llvm.ptr<3> to !llvm.ptr<7>
              nvvm.cp.async.bulk.tensor.shared.cluster.global %49, %6, %47, box[%48, %37] : !llvm.ptr<7>, !llvm.ptr
              %50 = arith.muli %35, %c8_i32 : i32
              %51 = arith.muli %35, %c128_i32 : i32
              %52 = llvm.getelementptr %43[%51] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, i8
              %53 = arith.addi %48, %50 : i32
              %54 = llvm.addrspacecast %52 : !llvm.ptr<3> to !llvm.ptr<7>
              nvvm.cp.async.bulk.tensor.shared.cluster.global %54, %7, %47, box[%38, %53] multicast_mask = %c3_i16 : !llvm.ptr<7>, !llvm.ptr
              %55 = memref.load %alloca[] : memref<i32>
              %56 = arith.addi %55, %c1_i32 : i32
              %57 = arith.cmpi eq, %56, %c2_i32 : i32
              %58 = arith.select %57, %c0_i32, %56 : i32
              memref.store %58, %alloca[] : memref<i32>
              %59 = memref.load %alloca_1[] : memref<i32>
              %60 = arith.extui %57 : i1 to i32
              %61 = arith.xori %59, %60 : i32
              memref.store %61, %alloca_1[] : memref<i32>
            }
          }
        }
      }
      nvvm.cluster.arrive
      nvvm.cluster.wait
    }
    return
  }
}
