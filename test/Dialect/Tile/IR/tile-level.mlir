// RUN: gemm-opt %s | FileCheck %s
// RUN: gemm-opt %s --mlir-print-op-generic | gemm-opt | FileCheck %s
// RUN: gemm-opt %s --emit-bytecode | gemm-opt | FileCheck %s
// RUN: gemm-opt %s | gemm-opt | FileCheck %s

!buffer = !tile.buffer<32x32xf32, row_major, swizzle = 128>
#schedule = #tile.schedule<cluster = [2, 2]>
#whole = #tile.fragment<threads = (32):([1, 0]), values = (32):([0, 1])>
#part = #tile.fragment<threads = (32):([1, 0]), values = (8):([0, 1])>

// CHECK-LABEL: @launches
func.func @launches(%n: index) {
  // CHECK: tile.launch {
  tile.launch {
    // CHECK: tile.for_tiles (%{{.+}}, %{{.+}}, %{{.+}}) in (%{{.+}}, %{{.+}}, %{{.+}}) step [1, 128, 192] {
    tile.for_tiles (%batch, %i, %j) in (%n, %n, %n) step [1, 128, 192] {
    }
  }
  // CHECK: tile.launch schedule(#schedule) prepared persistent clusters(%{{.+}}) threads(384) shared_bytes(1024) attributes {note} {
  tile.launch schedule(#schedule) prepared persistent clusters(%n) threads(384) shared_bytes(1024) attributes {note} {
    // CHECK: tile.cluster_id
    %id = tile.cluster_id
    // CHECK: tile.cluster_count
    %count = tile.cluster_count
    // CHECK: tile.block_rank 1
    %rank = tile.block_rank 1
  }
  tile.launch {
    // CHECK: tile.for_tiles (%{{.+}}, %{{.+}}) in (%{{.+}}, %{{.+}}) step [1, 1] overlap [0, 1] attributes {note} {
    tile.for_tiles (%i, %j) in (%n, %n) step [1, 1] overlap [0, 1] attributes {note} {
    }
  }
  return
}

// CHECK-LABEL: @accesses
func.func @accesses(%matrix: memref<?x?x?xf32>, %i: index) {
  %aligned = tile.require_aligned %matrix along 1 : memref<?x?x?xf32>
  tile.launch schedule(#schedule) {
    // CHECK: tile.load %{{.+}}[%{{.+}}, %{{.+}}, %{{.+}}] : memref<?x?x?xf32> -> tensor<24x40xf32>
    %x = tile.load %matrix[%i, %i, %i] : memref<?x?x?xf32> -> tensor<24x40xf32>
    // CHECK: tile.store %{{.+}}, %{{.+}}[%{{.+}}, %{{.+}}, %{{.+}}] : tensor<24x40xf32>, memref<?x?x?xf32>
    tile.store %x, %matrix[%i, %i, %i] : tensor<24x40xf32>, memref<?x?x?xf32>
    // CHECK: tile.fetch %{{.+}}[%{{.+}}, %{{.+}}, %{{.+}}] using cp_async : memref<?x?x?xf32> -> !buffer
    %y = tile.fetch %aligned[%i, %i, %i] using cp_async : memref<?x?x?xf32> -> !buffer
    // CHECK: tile.fetch %{{.+}}[%{{.+}}, %{{.+}}, %{{.+}}] using tma multicast [0, 1] {tf32} : memref<?x?x?xf32> -> !buffer
    %z = tile.fetch %aligned[%i, %i, %i] using tma multicast [0, 1] {tf32} : memref<?x?x?xf32> -> !buffer
  }
  return
}

// CHECK-LABEL: @products
func.func @products(%byte: i8, %zero: i32) {
  tile.launch {
    // CHECK: tile.fill %{{.+}} : tensor<64x64xi8>
    %a = tile.fill %byte : tensor<64x64xi8>
    %acc = tile.fill %zero : tensor<64x64xi32>
    // CHECK: tile.mma %{{.+}}, %{{.+}}, %{{.+}} {unsigned_b} : tensor<64x64xi8>, tensor<64x64xi8> -> tensor<64x64xi32>
    %0 = tile.mma %a, %a, %acc {unsigned_b} : tensor<64x64xi8>, tensor<64x64xi8> -> tensor<64x64xi32>
    // CHECK: tile.mma async %{{.+}}, %{{.+}}, %{{.+}} using <wgmma [64, 64, 32]> : tensor<64x64xi8>, tensor<64x64xi8> -> tensor<64x64xi32>
    %1 = tile.mma async %a, %a, %acc using <wgmma [64, 64, 32]> : tensor<64x64xi8>, tensor<64x64xi8> -> tensor<64x64xi32>
  }
  return
}

// CHECK-LABEL: @elements
func.func @elements(%scalar: f32) {
  tile.launch {
    %x = tile.fill %scalar : tensor<32x32xf32>
    // CHECK: tile.map %{{.+}}, %{{.+}} : (tensor<32x32xf32>, tensor<32x32xf32>) -> (tensor<32x32xf32>, tensor<32x32xf16>) {
    %y:2 = tile.map %x, %x : (tensor<32x32xf32>, tensor<32x32xf32>) -> (tensor<32x32xf32>, tensor<32x32xf16>) {
    ^bb0(%lhs: f32, %rhs: f32):
      %narrow = arith.truncf %rhs : f32 to f16
      // CHECK: tile.yield %{{.+}}, %{{.+}} : f32, f16
      tile.yield %scalar, %narrow : f32, f16
    }
    // CHECK: tile.reduce add %{{.+}} along 1 : tensor<32x32xf32> -> tensor<32x1xf32>
    %sums = tile.reduce add %x along 1 : tensor<32x32xf32> -> tensor<32x1xf32>
    // CHECK: tile.reduce max %{{.+}} along 0 : tensor<32x32xf32> -> tensor<1x32xf32>
    %maxima = tile.reduce max %x along 0 : tensor<32x32xf32> -> tensor<1x32xf32>
    // CHECK: tile.convert %{{.+}} : tensor<32x32xf32> -> tensor<32x32xf32, #{{.+}}>
    %spread = tile.convert %x : tensor<32x32xf32> -> tensor<32x32xf32, #whole>
    // CHECK: tile.convert %{{.+}} : tensor<32x32xf32> -> !buffer
    %shared = tile.convert %x : tensor<32x32xf32> -> !buffer
    // CHECK: tile.slice %{{.+}}[0, 24] : tensor<32x32xf32, #{{.+}}> -> tensor<32x8xf32, #{{.+}}>
    %window = tile.slice %spread[0, 24] : tensor<32x32xf32, #whole> -> tensor<32x8xf32, #part>
  }
  return
}
