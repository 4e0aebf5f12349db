// RUN: gemm-opt %s --split-input-file --verify-diagnostics

func.func @no_argument() {
  %c1 = arith.constant 1 : index
  %i = arith.constant 0 : i32
  %x = arith.constant 0.0 : f32
  tile.launch clusters(%c1) depth(2) threads(32) {
    %t = tile.fill %x : tensor<16x16xf32>
    // expected-error @below {{needs partial sums of one type, and a tile for each in its body}}
    tile.join_cluster %t : tensor<16x16xf32> {
    ^bb0:
    }
  }
  return
}

// -----

func.func @halves() {
  %c1 = arith.constant 1 : index
  %i = arith.constant 0 : i32
  %x = arith.constant 0.0 : f16
  tile.launch clusters(%c1) depth(2) threads(32) {
    %t = tile.fill %x : tensor<16x16xf16>
    // expected-error @below {{takes sums of f32, f64 or i32}}
    tile.join_cluster %t : tensor<16x16xf16> {
    ^bb0(%sum: tensor<16x16xf16>):
    }
  }
  return
}

// -----

func.func @no_depth() {
  %c1 = arith.constant 1 : index
  %i = arith.constant 0 : i32
  %x = arith.constant 0.0 : f32
  tile.launch clusters(%c1) threads(32) {
    %t = tile.fill %x : tensor<16x16xf32>
    // expected-error @below {{needs a launch with a depth}}
    tile.join_cluster %t : tensor<16x16xf32> {
    ^bb0(%sum: tensor<16x16xf32>):
    }
  }
  return
}

// -----

func.func @no_slice() {
  %c1 = arith.constant 1 : index
  %i = arith.constant 0 : i32
  %x = arith.constant 0.0 : f32
  tile.launch clusters(%c1) depth(2) threads(32) {
    %t = tile.fill %x : tensor<16x16xf32>
    // expected-error @below {{gives its body a slice of the columns, of which there are at most 2}}
    tile.join_cluster %t : tensor<16x16xf32> {
    ^bb0(%sum: tensor<16x4xf32>):
    }
  }
  return
}

// -----

func.func @narrower(%rows: memref<?x256xf32>, %counters: memref<1x?xi32>) {
  %c1 = arith.constant 1 : index
  %i = arith.constant 0 : i32
  %x = arith.constant 0.0 : f32
  tile.launch clusters(%c1) threads(32) {
    %t = tile.fill %x : tensor<16x16xf32>
    // expected-error @below {{gives its body tiles like the partial sums}}
    tile.join %t : tensor<16x16xf32> part %i of %i in %rows[%i] : memref<?x256xf32>
        count %counters[%i] : memref<1x?xi32> {
    ^bb0(%sum: tensor<16x8xf32>):
    }
  }
  return
}

// -----

func.func @short_rows(%rows: memref<?x128xf32>, %counters: memref<1x?xi32>) {
  %c1 = arith.constant 1 : index
  %i = arith.constant 0 : i32
  %x = arith.constant 0.0 : f32
  tile.launch clusters(%c1) threads(32) {
    %t = tile.fill %x : tensor<16x16xf32>
    // expected-error @below {{needs compact rows of whole chunks, with room for 256}}
    tile.join %t : tensor<16x16xf32> part %i of %i in %rows[%i] : memref<?x128xf32>
        count %counters[%i] : memref<1x?xi32> {
    ^bb0(%sum: tensor<16x16xf32>):
    }
  }
  return
}

// -----

func.func @wide_counters(%rows: memref<?x256xf32>, %counters: memref<1x?xi64>) {
  %c1 = arith.constant 1 : index
  %i = arith.constant 0 : i32
  %x = arith.constant 0.0 : f32
  tile.launch clusters(%c1) threads(32) {
    %t = tile.fill %x : tensor<16x16xf32>
    // expected-error @below {{needs one compact row of i32 counters}}
    tile.join %t : tensor<16x16xf32> part %i of %i in %rows[%i] : memref<?x256xf32>
        count %counters[%i] : memref<1x?xi64> {
    ^bb0(%sum: tensor<16x16xf32>):
    }
  }
  return
}

// -----

!copies = tensor<1x4xf32, #tile.fragment<threads = (4, 8):([0, 1], [0, 0]), values = (1):([0, 0])>>
func.func @copies(%rows: memref<?x256xf32>, %row: i32) {
  tile.launch {
    // expected-error @below {{cannot move a tile of which threads hold copies}}
    %t = tile.unstash %rows[%row] offset 0 : memref<?x256xf32> -> !copies
  }
  return
}

// -----

func.func @three_words(%p: !llvm.ptr<7>, %x: i32) {
  // expected-error @below {{stores 1, 2 or 4 words of one type, and at most 16 bytes}}
  tile.store_async %p, %p, %x, %x, %x : !llvm.ptr<7>, !llvm.ptr<7>, i32, i32, i32
  return
}
