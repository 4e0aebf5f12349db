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
