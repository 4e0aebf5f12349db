// RUN: gemm-opt %s --split-input-file --verify-diagnostics --tile-select-schedule \
// RUN:   --tile-create-loops --tile-distribute-work | FileCheck %s

!a = memref<64x512xf16>
!b = memref<512x128xf16>
!d = memref<64x128xf32>

module attributes {tile.target = "sm_90a"} {
  // CHECK-LABEL: @in_a_cluster
  //   CHECK-NOT: memref.alloc
  //       CHECK: tile.launch {{.*}} clusters(%c2{{(_[0-9]+)?}}) depth(4)
  //       CHECK:   tile.block_rank 2
  //       CHECK:   %[[PARTIAL:.+]] = scf.for
  //       CHECK:   tile.join_cluster %[[PARTIAL]]
  //  CHECK-NEXT:   ^bb0(%[[SUM:.+]]: tensor<64x64xf32>)
  //  CHECK-NEXT:     tile.map %[[SUM]]
  //       CHECK:     tile.store
  func.func @in_a_cluster(%a: !a, %b: !b, %d: !d) {
    tile.gemm %a, %b outputs(%d : !d) schedule(<
        block = [64, 64, 64], cluster = [1, 1], split = 4>) : !a, !b {
    ^bb0(%sum: f32):
      tile.yield %sum : f32
    }
    return
  }

  // Each of 2 tiles has 12 blocks.
  // CHECK-LABEL: @beyond_a_cluster
  //       CHECK: %[[ROWS:.+]] = memref.alloc() {{.*}} : memref<24x4096xf32>
  //       CHECK: %[[COUNTERS:.+]] = memref.alloc() {{.*}} : memref<1x2xi32>
  //       CHECK: tile.launch prepared clusters
  //       CHECK:   tile.store %{{.+}}, %[[COUNTERS]]
  //       CHECK: tile.launch {{.*}} clusters(%c24{{(_[0-9]+)?}}) threads
  //       CHECK:   %[[PARTIAL:.+]] = scf.for %{{.+}} iter_args
  //       CHECK:   tile.join %[[PARTIAL]] {{.*}} of %c12_i32{{.*}} in %[[ROWS]]{{.*}} count %[[COUNTERS]]
  func.func @beyond_a_cluster(%a: !a, %b: !b, %d: !d) {
    tile.gemm %a, %b outputs(%d : !d) schedule(<
        block = [64, 64, 64], cluster = [1, 1], split = 12>) : !a, !b {
    ^bb0(%sum: f32):
      tile.yield %sum : f32
    }
    return
  }

  // 16 steps in all are enough for 4 clusters.
  // CHECK-LABEL: @stream_k
  //       CHECK: tile.launch {{.*}} persistent clusters(%c4{{(_[0-9]+)?}}) threads
  //       CHECK:   tile.cluster_count
  //       CHECK:   scf.for
  //       CHECK:     %[[PARTIAL:.+]] = scf.for
  //       CHECK:     tile.join %[[PARTIAL]]
  func.func @stream_k(%a: !a, %b: !b, %d: !d) {
    tile.gemm %a, %b outputs(%d : !d) schedule(<
        block = [64, 64, 64], cluster = [1, 1], work = stream_k, split = 1>)
        : !a, !b {
    ^bb0(%sum: f32):
      tile.yield %sum : f32
    }
    return
  }

  // CHECK-LABEL: @swapped
  //   CHECK-DAG: %[[AT:.+]] = memref.transpose %arg0
  //   CHECK-DAG: %[[BT:.+]] = memref.transpose %arg1
  //       CHECK: tile.launch
  //       CHECK:   %[[X:.+]] = tile.load %[[BT]]{{.*}} -> tensor<128x64xf16>
  //       CHECK:   %[[Y:.+]] = tile.load %[[AT]]{{.*}} -> tensor<64x8xf16>
  //       CHECK:   tile.mma %[[X]], %[[Y]]
  func.func @swapped(%a: !a, %b: !b, %d: !d) {
    tile.gemm %a, %b outputs(%d : !d) schedule(<
        block = [128, 8, 64], operands = swapped>) : !a, !b {
    ^bb0(%sum: f32):
      tile.yield %sum : f32
    }
    return
  }
}

// -----

module attributes {tile.target = "sm_80"} {
  // CHECK-LABEL: @no_clusters
  //   CHECK-NOT: {{depth|join_cluster}}
  //       CHECK: tile.join {{.*}} of %c4_i32
  func.func @no_clusters(%a: memref<512x512xf16>, %d: memref<512x512xf32>) {
    tile.gemm %a, %a outputs(%d : memref<512x512xf32>) schedule(<split = 4>)
        : memref<512x512xf16>, memref<512x512xf16> {
    ^bb0(%sum: f32):
      tile.yield %sum : f32
    }
    return
  }
}

// -----

module attributes {tile.target = "sm_90a"} {
  func.func @both(%a: memref<512x512xf16>, %d: memref<512x512xf32>) {
    // expected-error @below {{illegal schedule: work = stream_k divides K itself, so it needs split = 1}}
    tile.gemm %a, %a outputs(%d : memref<512x512xf32>)
        schedule(<work = stream_k, split = 2>)
        : memref<512x512xf16>, memref<512x512xf16> {
    ^bb0(%sum: f32):
      tile.yield %sum : f32
    }
    return
  }
}

// -----

module attributes {tile.target = "sm_90a"} {
  func.func @swapped_pair(%a: memref<512x512xf16>, %d: memref<512x512xf32>) {
    // expected-error @below {{illegal schedule: operands = swapped needs a single B, not 2}}
    tile.gemm %a, %a, %a outputs(%d : memref<512x512xf32>)
        schedule(<operands = swapped>)
        : memref<512x512xf16>, memref<512x512xf16>, memref<512x512xf16> {
    ^bb0(%gate: f32, %up: f32):
      tile.yield %gate : f32
    }
    return
  }
}
