// RUN: gemm-opt %s --tile-raise-linalg --cse | FileCheck %s --implicit-check-not=linalg. \
// RUN:   --implicit-check-not=tile.gemm --implicit-check-not=tile.elementwise --implicit-check-not=tile.launch

// CHECK-LABEL: @matvec
//       CHECK: tile.gemm {{.*}} : memref<20x24xf32>, memref<24x1xf32,
func.func @matvec(%a: tensor<20x24xf32>, %x: tensor<24xf32>, %y: tensor<20xf32>) -> tensor<20xf32> {
  %d = linalg.matvec ins(%a, %x : tensor<20x24xf32>, tensor<24xf32>) outs(%y : tensor<20xf32>) -> tensor<20xf32>
  return %d : tensor<20xf32>
}

// CHECK-LABEL: @vecmat
//       CHECK: tile.gemm {{.*}} : memref<1x24xf16, {{.*}}, memref<24x20xf16>
func.func @vecmat(%x: tensor<24xf16>, %a: tensor<24x20xf16>, %y: tensor<20xf32>) -> tensor<20xf32> {
  %d = linalg.vecmat ins(%x, %a : tensor<24xf16>, tensor<24x20xf16>) outs(%y : tensor<20xf32>) -> tensor<20xf32>
  return %d : tensor<20xf32>
}

// CHECK-LABEL: @dot
//       CHECK: tile.gemm {{.*}} : memref<1x70xf32, {{.*}}, memref<70x1xf32,
func.func @dot(%x: tensor<70xf32>, %y: tensor<70xf32>, %c: tensor<f32>) -> tensor<f32> {
  %d = linalg.dot ins(%x, %y : tensor<70xf32>, tensor<70xf32>) outs(%c : tensor<f32>) -> tensor<f32>
  return %d : tensor<f32>
}

// B's batches are one K as they lie. A's are not, so A alone is copied.
// CHECK-LABEL: @batch_reduce
//       CHECK: tile.elementwise
//       CHECK: tile.gemm {{.*}} : memref<20x48xf16>, memref<48x24xf16,
func.func @batch_reduce(%a: tensor<3x20x16xf16>, %b: tensor<3x16x24xf16>, %c: tensor<20x24xf32>) -> tensor<20x24xf32> {
  %d = linalg.batch_reduce_matmul ins(%a, %b : tensor<3x20x16xf16>, tensor<3x16x24xf16>) outs(%c : tensor<20x24xf32>) -> tensor<20x24xf32>
  return %d : tensor<20x24xf32>
}

// CHECK-LABEL: @two_of_each
//       CHECK: tile.gemm {{.*}} : memref<?x24xf16, {{.*}}, memref<24x40xf16, strided<[1, 24]>>
func.func @two_of_each(%a: tensor<?x?x3x8xf16>, %b: tensor<5x8x3x8xf16>, %c: tensor<?x?x5x8xf32>) -> tensor<?x?x5x8xf32> {
  %d = linalg.contract indexing_maps = [affine_map<(l, g, h, k, m, n) -> (g, m, k, l)>, affine_map<(l, g, h, k, m, n) -> (h, n, k, l)>, affine_map<(l, g, h, k, m, n) -> (g, m, h, n)>]
      ins(%a, %b : tensor<?x?x3x8xf16>, tensor<5x8x3x8xf16>) outs(%c : tensor<?x?x5x8xf32>) -> tensor<?x?x5x8xf32>
  return %d : tensor<?x?x5x8xf32>
}

// No two batch dimensions merge, and a matrix has room for three.
// CHECK-LABEL: @four_batch_dimensions
//       CHECK: scf.for
//       CHECK: tile.gemm
func.func @four_batch_dimensions(%a: tensor<2x3x2x2x5x8xf16>, %b: tensor<2x2x3x2x8x8xf16>, %c: tensor<2x3x2x2x5x8xf32>) -> tensor<2x3x2x2x5x8xf32> {
  %d = linalg.contract indexing_maps = [affine_map<(e, f, g, h, m, n, k) -> (e, f, g, h, m, k)>, affine_map<(e, f, g, h, m, n, k) -> (h, g, f, e, k, n)>, affine_map<(e, f, g, h, m, n, k) -> (e, f, g, h, m, n)>]
      ins(%a, %b : tensor<2x3x2x2x5x8xf16>, tensor<2x2x3x2x8x8xf16>) outs(%c : tensor<2x3x2x2x5x8xf32>) -> tensor<2x3x2x2x5x8xf32>
  return %d : tensor<2x3x2x2x5x8xf32>
}

#mk = affine_map<(m, n, k) -> (m, k)>
#kn = affine_map<(m, n, k) -> (k, n)>
#mn = affine_map<(m, n, k) -> (m, n)>
#n = affine_map<(m, n, k) -> (n)>

// CHECK-LABEL: @subtracts
//       CHECK: tile.gemm
//  CHECK-NEXT: ^bb0(%[[SUM:.+]]: f32, %[[OLD:.+]]: f32):
//  CHECK-NEXT: arith.subf %[[OLD]], %[[SUM]]
func.func @subtracts(%a: tensor<8x8xf32>, %b: tensor<8x8xf32>, %c: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %d = linalg.generic {indexing_maps = [#mk, #kn, #mn], iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%a, %b : tensor<8x8xf32>, tensor<8x8xf32>) outs(%c : tensor<8x8xf32>) {
  ^bb0(%x: f32, %y: f32, %old: f32):
    %minus = arith.negf %y : f32
    %new = math.fma %x, %minus, %old : f32
    linalg.yield %new : f32
  } -> tensor<8x8xf32>
  return %d : tensor<8x8xf32>
}

// CHECK-LABEL: @scale_in_the_body
//       CHECK: tile.gemm {{.*}} memref<40x24xi8> prologue_b({{.*}} : memref<40x24xf16, strided<[0, 1]>>)
func.func @scale_in_the_body(%a: tensor<9x40xf16>, %b: tensor<40x24xi8>, %scale: tensor<24xf16>, %c: tensor<9x24xf16>) -> tensor<9x24xf16> {
  %d = linalg.generic {indexing_maps = [#mk, #kn, #n, #mn], iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%a, %b, %scale : tensor<9x40xf16>, tensor<40x24xi8>, tensor<24xf16>) outs(%c : tensor<9x24xf16>) {
  ^bb0(%x: f16, %level: i8, %step: f16, %old: f16):
    %wide = arith.sitofp %level : i8 to f16
    %y = arith.mulf %wide, %step : f16
    %product = arith.mulf %x, %y : f16
    %new = arith.addf %old, %product : f16
    linalg.yield %new : f16
  } -> tensor<9x24xf16>
  return %d : tensor<9x24xf16>
}

// A zero point for each column needs the sums of A's rows, and no others.
// CHECK-LABEL: @zero_point_by_column
//       CHECK: tile.launch
//       CHECK: tile.gemm {{.*}} {unsigned_b} : memref<9x70xi8>, memref<70x24xi8> {
func.func @zero_point_by_column(%a: tensor<9x70xi8>, %b: tensor<70x24xi8>, %zeros: tensor<24xi8>, %c: tensor<9x24xi32>) -> tensor<9x24xi32> {
  %d = linalg.generic {indexing_maps = [#mk, #kn, #n, #mn], iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%a, %b, %zeros : tensor<9x70xi8>, tensor<70x24xi8>, tensor<24xi8>) outs(%c : tensor<9x24xi32>) {
  ^bb0(%x: i8, %y: i8, %zero: i8, %old: i32):
    %lhs = arith.extsi %x : i8 to i32
    %level = arith.extui %y : i8 to i32
    %centre = arith.extui %zero : i8 to i32
    %rhs = arith.subi %level, %centre : i32
    %product = arith.muli %lhs, %rhs : i32
    %new = arith.addi %old, %product : i32
    linalg.yield %new : i32
  } -> tensor<9x24xi32>
  return %d : tensor<9x24xi32>
}

// CHECK-LABEL: @zero_points_at_launch
// CHECK-COUNT-2: tile.launch
//       CHECK: tile.gemm {{.*}} : memref<9x?xi8>, memref<?x24xi8> {
func.func @zero_points_at_launch(%a: tensor<9x?xi8>, %b: tensor<?x24xi8>, %x: i32, %y: i32, %c: tensor<9x24xi32>) -> tensor<9x24xi32> {
  %d = linalg.quantized_matmul ins(%a, %b, %x, %y : tensor<9x?xi8>, tensor<?x24xi8>, i32, i32) outs(%c : tensor<9x24xi32>) -> tensor<9x24xi32>
  return %d : tensor<9x24xi32>
}

// Windows that overlap are strides too.
// CHECK-LABEL: @convolution
//       CHECK: tile.gemm {{.*}} : memref<2x18x24xf16, strided<[160, 8, 1]>>, memref<24x16xf16,
func.func @convolution(%x: tensor<2x20x8xf16>, %w: tensor<3x8x16xf16>, %c: tensor<2x18x16xf32>) -> tensor<2x18x16xf32> {
  %d = linalg.conv_1d_nwc_wcf ins(%x, %w : tensor<2x20x8xf16>, tensor<3x8x16xf16>) outs(%c : tensor<2x18x16xf32>) -> tensor<2x18x16xf32>
  return %d : tensor<2x18x16xf32>
}

// CHECK-LABEL: @constant_factor
//       CHECK: tile.elementwise outputs
//       CHECK: tile.gemm
func.func @constant_factor(%a: tensor<9x24xf32>, %c: tensor<9x5xf32>) -> tensor<9x5xf32> {
  %twos = arith.constant dense<2.0> : tensor<24x5xf32>
  %d = linalg.matmul ins(%a, %twos : tensor<9x24xf32>, tensor<24x5xf32>) outs(%c : tensor<9x5xf32>) -> tensor<9x5xf32>
  return %d : tensor<9x5xf32>
}
