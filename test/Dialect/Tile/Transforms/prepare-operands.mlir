// RUN: gemm-opt %s --tile-prepare-operands --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @stores_stay_wide_if_only_a_load_offends
//  CHECK-SAME: %arg1: memref<?x?xf32> {tile.written}
//       CHECK: tile.require_disjoint %arg1, %arg0 or_same
//       CHECK: cf.assert %{{.+}}, "each size of a matrix must be below 2146959360"
//       CHECK: tile.is_aligned %arg1 along 1
//       CHECK: scf.if
//       CHECK:   %[[D:.+]] = tile.require_aligned %arg1 along 1
//       CHECK:   tile.is_aligned %arg0 along 1
//       CHECK:   scf.if
//       CHECK:     %[[A:.+]] = tile.require_aligned %arg0 along 1
//       CHECK:       tile.load %[[A]][
//  CHECK-NEXT:       tile.store %{{.+}}, %[[D]][
//       CHECK:   } else {
//       CHECK:       tile.load %arg0[
//  CHECK-NEXT:       tile.store %{{.+}}, %[[D]][
//       CHECK: } else {
//       CHECK:     tile.load %arg0[
//  CHECK-NEXT:     tile.store %{{.+}}, %arg1[
func.func @stores_stay_wide_if_only_a_load_offends(%a: memref<?x?xf32>, %d: memref<?x?xf32>, %i: index) {
  tile.launch {
    %x = tile.load %a[%i, %i] : memref<?x?xf32> -> tensor<8x8xf32>
    tile.store %x, %d[%i, %i] : tensor<8x8xf32>, memref<?x?xf32>
  }
  return
}

// CHECK-LABEL: @strided_result_may_overlap_itself
//  CHECK-NEXT: tile.require_disjoint %arg0 :
//   CHECK-NOT: tile.is_aligned
//       CHECK: tile.launch prepared
func.func @strided_result_may_overlap_itself(%d: memref<8x8xf32, strided<[?, 2]>>, %i: index, %zero: f32) {
  tile.launch {
    %x = tile.fill %zero : tensor<8x8xf32>
    tile.store %x, %d[%i, %i] : tensor<8x8xf32>, memref<8x8xf32, strided<[?, 2]>>
  }
  return
}

// A may be aligned. B cannot be, with rows of 28 bytes.
// CHECK-LABEL: @operands_are_repacked
//       CHECK: %[[IS:.+]] = tile.is_aligned %arg0 along 1
//       CHECK: %[[EITHER:.+]] = scf.if %[[IS]]
//       CHECK: } else {
//       CHECK:   tile.load %arg0
//       CHECK: %[[A:.+]] = tile.require_aligned %[[EITHER]] along 1
//   CHECK-NOT: tile.is_aligned
//       CHECK: %[[PADDED:.+]] = memref.alloc() {{.*}} : memref<8x32xf32>
//       CHECK: %[[B:.+]] = tile.require_aligned %[[PADDED]] along 1
//       CHECK:   tile.load %arg1
//       CHECK: tile.load %[[A]][
//  CHECK-NEXT: tile.load %[[B]][
func.func @operands_are_repacked(%a: memref<8x8xf32>, %b: memref<8x7xf32>, %i: index, %zero: f32) {
  tile.launch {
    %acc = tile.fill %zero : tensor<8x8xf32>
    %x = tile.load %a[%i, %i] : memref<8x8xf32> -> tensor<8x8xf32>
    %y = tile.load %b[%i, %i] : memref<8x7xf32> -> tensor<8x8xf32>
    %sum = tile.mma %x, %y, %acc : tensor<8x8xf32>, tensor<8x8xf32> -> tensor<8x8xf32>
  }
  return
}

// CHECK-LABEL: @bytes_are_transposed_to_contiguous_k
//  CHECK-SAME: %[[ANY:.+]]: memref<64x64xi8>
//       CHECK: %[[A:.+]] = tile.require_aligned %[[ANY]] along 1
//       CHECK: %[[TURNED:.+]] = memref.transpose
//       CHECK: %[[B:.+]] = tile.require_aligned %[[TURNED]] along 0
//       CHECK: tile.launch schedule
//       CHECK:   tile.load %[[A]][
//  CHECK-NEXT:   tile.load %[[B]][
func.func @bytes_are_transposed_to_contiguous_k(%any: memref<64x64xi8>, %i: index, %zero: i32) {
  %a = tile.require_aligned %any along 1 : memref<64x64xi8>
  tile.launch schedule(<mma = mma_sync>) {
    %acc = tile.fill %zero : tensor<64x64xi32>
    %x = tile.load %a[%i, %i] : memref<64x64xi8> -> tensor<64x64xi8>
    %y = tile.load %a[%i, %i] : memref<64x64xi8> -> tensor<64x64xi8>
    %sum = tile.mma %x, %y, %acc : tensor<64x64xi8>, tensor<64x64xi8> -> tensor<64x64xi32>
  }
  return
}

// -----

func.func @load_after_store(%d: memref<8x8xf32>, %i: index, %zero: f32) {
  tile.launch {
    %x = tile.fill %zero : tensor<8x8xf32>
    tile.store %x, %d[%i, %i] : tensor<8x8xf32>, memref<8x8xf32>
    // expected-error @below {{a kernel cannot load a matrix after storing it}}
    %y = tile.load %d[%i, %i] : memref<8x8xf32> -> tensor<8x8xf32>
  }
  return
}

// -----

func.func @result_in_an_operand(%a: memref<8x8xf32>, %i: index) {
  // expected-error @below {{a product's result cannot be stored in one of its operands}}
  tile.launch {
    %x = tile.load %a[%i, %i] : memref<8x8xf32> -> tensor<8x8xf32>
    %sum = tile.mma %x, %x, %x : tensor<8x8xf32>, tensor<8x8xf32> -> tensor<8x8xf32>
    tile.store %sum, %a[%i, %i] : tensor<8x8xf32>, memref<8x8xf32>
  }
  return
}

// -----

!scales = memref<64x64xf16, strided<[0, 1]>>
!tile = tensor<64x64xf16>

// The scales get a variant, since a copy of them would be a whole matrix.
// CHECK-LABEL: @prologue
//   CHECK-NOT: or_same
//   CHECK-DAG: tile.require_disjoint %arg2, %arg0 :
//   CHECK-DAG: tile.require_disjoint %arg2, %arg1 :
//   CHECK-NOT: or_same
//       CHECK: tile.is_aligned %arg0
//       CHECK: memref.alloc
//   CHECK-NOT: memref.alloc
//       CHECK: tile.is_aligned %arg1
//   CHECK-NOT: memref.alloc
func.func @prologue(%a: memref<64x64xf16>, %scales: !scales, %d: memref<64x64xf32>, %i: index, %zero: f32) {
  tile.launch {
    %x = tile.load %a[%i, %i] : memref<64x64xf16> -> !tile
    %s = tile.load %scales[%i, %i] : !scales -> !tile
    %scaled = tile.map %x, %s : (!tile, !tile) -> !tile {
    ^bb0(%element: f16, %scale: f16):
      %product = arith.mulf %element, %scale : f16
      tile.yield %product : f16
    }
    %zeros = tile.fill %zero : tensor<64x64xf32>
    %sum = tile.mma %scaled, %x, %zeros : !tile, !tile -> tensor<64x64xf32>
    tile.store %sum, %d[%i, %i] : tensor<64x64xf32>, memref<64x64xf32>
  }
  return
}

// -----

!column = memref<8x8xf32, strided<[1, 0]>>

// CHECK-LABEL: @a_column_needs_no_variant
//   CHECK-NOT: tile.is_aligned %arg0
func.func @a_column_needs_no_variant(%column: !column, %d: memref<8x8xf32>, %i: index) {
  tile.launch {
    %x = tile.load %column[%i, %i] : !column -> tensor<8x8xf32>
    tile.store %x, %d[%i, %i] : tensor<8x8xf32>, memref<8x8xf32>
  }
  return
}

// -----

!window = memref<8x8xf32, strided<[8, 1], offset: 32>>
memref.global "private" constant @weights : memref<16x8xf32> = dense<1.0> {alignment = 16}

// CHECK-LABEL: @windows_of_constants_and_the_workspace
//   CHECK-NOT: {{tile.is_aligned|tile.require_disjoint %[a-z_0-9]+,}}
// CHECK-COUNT-2: tile.require_aligned
//  CHECK-NEXT: tile.launch
func.func @windows_of_constants_and_the_workspace(%i: index) {
  %weights = memref.get_global @weights : memref<16x8xf32>
  %workspace = memref.alloc() {alignment = 16} : memref<16x8xf32>
  %from = memref.subview %weights[4, 0] [8, 8] [1, 1] : memref<16x8xf32> to !window
  %to = memref.subview %workspace[4, 0] [8, 8] [1, 1] : memref<16x8xf32> to !window
  tile.launch {
    %x = tile.load %from[%i, %i] : !window -> tensor<8x8xf32>
    tile.store %x, %to[%i, %i] : tensor<8x8xf32>, !window
  }
  return
}
