// Every kind of input, in a batch: first with one result, then with two, one of
// them in place. epilogue.sh fills in the sizes.

//--- gemm.mlir
!a = memref<2x$Mx40xbf16>
!b = memref<40x$Nxbf16>
!bias = memref<$Nxbf16>
!scales = memref<2x$Mxf32>
!halves = memref<2x$Mx$Nxbf16>
!floats = memref<2x$Mx$Nxf32>
!row = memref<2x$Mx$Nxbf16, strided<[0, 0, 1]>>
!column = memref<2x$Mx$Nxf32, strided<[$M, 1, 0]>>
!scalar = memref<2x$Mx$Nxf32, strided<[0, 0, 0]>>
func.func @f(%a: !a, %b: !b, %bias: !bias, %scales: !scales, %alpha: memref<1xf32>,
             %residual: !halves, %d: !halves, %e: !floats) {
  %row = memref.reinterpret_cast %bias to offset: [0], sizes: [2, $M, $N], strides: [0, 0, 1]
      : !bias to !row
  %column = memref.reinterpret_cast %scales to offset: [0], sizes: [2, $M, $N], strides: [$M, 1, 0]
      : !scales to !column
  %scalar = memref.reinterpret_cast %alpha to offset: [0], sizes: [2, $M, $N], strides: [0, 0, 0]
      : memref<1xf32> to !scalar
  tile.gemm %a, %b inputs(%row, %column, %residual : !row, !column, !halves)
      outputs(%d : !halves) : !a, !b {
  ^bb0(%sum: f32, %shift: bf16, %scale: f32, %old: bf16):
    %wide = arith.extf %shift : bf16 to f32
    %addend = arith.extf %old : bf16 to f32
    %scaled = arith.mulf %sum, %scale : f32
    %shifted = arith.addf %scaled, %wide : f32
    %total = arith.addf %shifted, %addend : f32
    %y = arith.truncf %total : f32 to bf16
    tile.yield %y : bf16
  }
  tile.gemm %a, %b inputs(%scalar, %d : !scalar, !halves)
      outputs(%d, %e : !halves, !floats) : !a, !b {
  ^bb0(%sum: f32, %factor: f32, %old: bf16):
    %m = tile.index 1
    %n = tile.index 2
    %below = arith.cmpi slt, %n, %m : i32
    %scaled = arith.mulf %sum, %factor : f32
    %size = math.absf %scaled : f32
    %y = arith.select %below, %size, %sum : f32
    %addend = arith.extf %old : bf16 to f32
    %total = arith.addf %y, %addend : f32
    %narrow = arith.truncf %total : f32 to bf16
    tile.yield %narrow, %y : bf16, f32
  }
  return
}

//--- reference.mlir
!a = memref<2x$Mx40xbf16>
!b = memref<40x$Nxbf16>
!bias = memref<$Nxbf16>
!scales = memref<2x$Mxf32>
!halves = memref<2x$Mx$Nxbf16>
!floats = memref<2x$Mx$Nxf32>
#all = affine_map<(b, m, n) -> (b, m, n)>
func.func @f(%a: !a, %b: !b, %bias: !bias, %scales: !scales, %alpha: memref<1xf32>,
             %residual: !halves, %d: !halves, %e: !floats) {
  %zero = arith.constant 0.0 : f32
  linalg.fill ins(%zero : f32) outs(%e : !floats)
  linalg.contract indexing_maps = [affine_map<(b, m, n, k) -> (b, m, k)>,
                                   affine_map<(b, m, n, k) -> (k, n)>,
                                   affine_map<(b, m, n, k) -> (b, m, n)>]
      ins(%a, %b : !a, !b) outs(%e : !floats)
  linalg.generic {
      indexing_maps = [#all, affine_map<(b, m, n) -> (n)>, affine_map<(b, m, n) -> (b, m)>, #all, #all],
      iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%e, %bias, %scales, %residual : !floats, !bias, !scales, !halves) outs(%d : !halves) {
  ^bb0(%sum: f32, %shift: bf16, %scale: f32, %old: bf16, %unused: bf16):
    %wide = arith.extf %shift : bf16 to f32
    %addend = arith.extf %old : bf16 to f32
    %scaled = arith.mulf %sum, %scale : f32
    %shifted = arith.addf %scaled, %wide : f32
    %total = arith.addf %shifted, %addend : f32
    %y = arith.truncf %total : f32 to bf16
    linalg.yield %y : bf16
  }
  linalg.generic {
      indexing_maps = [affine_map<(b, m, n) -> (0)>, #all, #all],
      iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%alpha : memref<1xf32>) outs(%d, %e : !halves, !floats) {
  ^bb0(%factor: f32, %old: bf16, %sum: f32):
    %m = linalg.index 1 : index
    %n = linalg.index 2 : index
    %below = arith.cmpi slt, %n, %m : index
    %scaled = arith.mulf %sum, %factor : f32
    %size = math.absf %scaled : f32
    %y = arith.select %below, %size, %sum : f32
    %addend = arith.extf %old : bf16 to f32
    %total = arith.addf %y, %addend : f32
    %narrow = arith.truncf %total : f32 to bf16
    linalg.yield %narrow, %y : bf16, f32
  }
  return
}
