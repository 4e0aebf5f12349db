// RUN: gemm-opt %s --split-input-file --verify-diagnostics

func.func @check_on_the_device(%a: memref<8x8xf16>) {
  tile.launch {
    // expected-error @below {{it is outside any 'tile.launch'}}
    %aligned = tile.is_aligned %a along 1 : memref<8x8xf16>
  }
  return
}

// -----

func.func @batch_dimension(%a: memref<8x8x8xf16>) {
  // expected-error @below {{whose maximum value is 1}}
  %aligned = tile.require_aligned %a along 2 : memref<8x8x8xf16>
  return
}

// -----

func.func @no_module(%n: index) {
  // expected-error @below {{there is no module @kernels}}
  tile.dispatch "f" in @kernels clusters(%n) cluster_size(1) threads(32) shared_bytes(0)
  return
}

// -----

gpu.module @kernels {}
func.func @no_kernel(%n: index) {
  // expected-error @below {{there is no kernel "f" in @kernels}}
  tile.dispatch "f" in @kernels clusters(%n) cluster_size(1) threads(32) shared_bytes(0)
  return
}
