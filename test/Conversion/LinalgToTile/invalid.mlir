// RUN: gemm-opt %s --tile-raise-linalg --split-input-file --verify-diagnostics

func.func @subtracts_the_sum(%a: memref<8x8xf32>, %c: memref<8x8xf32>) {
  // expected-error @below {{cannot compile 'linalg.generic': it is neither elementwise nor a sum of products}}
  linalg.generic {
      indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>],
      iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%a, %a : memref<8x8xf32>, memref<8x8xf32>) outs(%c : memref<8x8xf32>) {
  ^bb0(%x: f32, %y: f32, %old: f32):
    %product = arith.mulf %x, %y : f32
    %new = arith.subf %product, %old : f32
    linalg.yield %new : f32
  }
  return
}

// -----

func.func @largest_product(%a: memref<8x8xf32>, %c: memref<8x8xf32>) {
  // expected-error @below {{cannot compile 'linalg.generic': it is neither elementwise nor a sum of products}}
  linalg.generic {
      indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>],
      iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%a, %a : memref<8x8xf32>, memref<8x8xf32>) outs(%c : memref<8x8xf32>) {
  ^bb0(%x: f32, %y: f32, %old: f32):
    %product = arith.mulf %x, %y : f32
    %new = arith.maximumf %product, %old : f32
    linalg.yield %new : f32
  }
  return
}

// -----

func.func @sum_as_a_factor(%a: memref<8x8xf32>, %c: memref<8x8xf32>) {
  // expected-error @below {{cannot compile 'linalg.generic': it is neither elementwise nor a sum of products}}
  linalg.generic {
      indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>],
      iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%a, %a : memref<8x8xf32>, memref<8x8xf32>) outs(%c : memref<8x8xf32>) {
  ^bb0(%x: f32, %y: f32, %old: f32):
    %product = arith.mulf %x, %old : f32
    %new = arith.addf %product, %old : f32
    linalg.yield %new : f32
  }
  return
}

// -----

func.func @rounds_each_product(%a: memref<8x8xf32>, %c: memref<8x8xf32>) {
  // expected-error @below {{cannot compile 'linalg.generic': it is neither elementwise nor a sum of products}}
  linalg.generic {
      indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>],
      iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%a, %a : memref<8x8xf32>, memref<8x8xf32>) outs(%c : memref<8x8xf32>) {
  ^bb0(%x: f32, %y: f32, %old: f32):
    %product = arith.mulf %x, %y : f32
    %narrow = arith.truncf %product : f32 to f16
    %wide = arith.extf %narrow : f16 to f32
    %new = arith.addf %old, %wide : f32
    linalg.yield %new : f32
  }
  return
}

// -----

func.func @divided_index(%a: memref<8x8xf32>, %c: memref<8x8xf32>) {
  // expected-error @below {{strides cannot express its map affine_map<(d0, d1, d2) -> (d0 floordiv 2, d2)>}}
  linalg.generic {
      indexing_maps = [affine_map<(m, n, k) -> (m floordiv 2, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>],
      iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%a, %a : memref<8x8xf32>, memref<8x8xf32>) outs(%c : memref<8x8xf32>) {
  ^bb0(%x: f32, %y: f32, %old: f32):
    %product = arith.mulf %x, %y : f32
    %new = arith.addf %old, %product : f32
    linalg.yield %new : f32
  }
  return
}

// -----

func.func @gathers(%table: tensor<8xf32>, %indices: tensor<8xi32>) -> tensor<8xf32> {
  %y = linalg.map ins(%indices : tensor<8xi32>) outs(%table : tensor<8xf32>) (%number: i32, %unused: f32) {
    %index = arith.index_cast %number : i32 to index
    // expected-error @below {{cannot compile 'tensor.extract': the body of 'linalg.map' may hold arith and math ops on scalars}}
    %element = tensor.extract %table[%index] : tensor<8xf32>
    linalg.yield %element : f32
  }
  return %y : tensor<8xf32>
}

// -----

func.func @two_bits(%a: memref<8x8xi2>, %c: memref<8x8xi32>) {
  // expected-error @below {{unsupported element type 'i2'; a memref holds f16, bf16, f32, f64, f8E4M3FN, f8E5M2, i8, i16, i32 or i64}}
  linalg.matmul ins(%a, %a : memref<8x8xi2>, memref<8x8xi2>) outs(%c : memref<8x8xi32>)
  return
}

// -----

func.func @memory_space(%a: memref<8x8xf32, 1>, %c: memref<8x8xf32>) {
  // expected-error @below {{a memref is strided, and has no memory space}}
  linalg.matmul ins(%a, %a : memref<8x8xf32, 1>, memref<8x8xf32, 1>) outs(%c : memref<8x8xf32>)
  return
}

// -----

func.func @wide_integers(%a: memref<8x8xi16>, %c: memref<8x8xi32>) {
  // expected-error @below {{unsupported product of 'i16' and 'i16' in 'i32'; integer operands are i8, with sums of at most 32 bits}}
  linalg.matmul ins(%a, %a : memref<8x8xi16>, memref<8x8xi16>) outs(%c : memref<8x8xi32>)
  return
}

// -----

func.func @wide_sums(%a: memref<8x8xi8>, %c: memref<8x8xi64>) {
  // expected-error @below {{unsupported product of 'i8' and 'i8' in 'i64'}}
  linalg.matmul ins(%a, %a : memref<8x8xi8>, memref<8x8xi8>) outs(%c : memref<8x8xi64>)
  return
}

// -----

// expected-error @below {{unsupported type 'tensor<*xf32>'; a tensor has a rank of at most 8}}
func.func @unranked(%a: tensor<*xf32>) {
  return
}

// -----

func.func @unsupported_result() -> tensor<8xi1> {
  %flags = arith.constant dense<true> : tensor<8xi1>
  // expected-error @below {{unsupported type 'tensor<8xi1>'}}
  return %flags : tensor<8xi1>
}

// -----

func.func @packed_constant(%x: tensor<2xi8>) -> tensor<2xi8> {
  // expected-error @below {{unsupported element type 'i2'; the types in memory are}}
  %levels = arith.constant dense<[1, 0]> : tensor<2xi2>
  %y = arith.extsi %levels : tensor<2xi2> to tensor<2xi8>
  return %y : tensor<2xi8>
}

// -----

func.func @dynamic_dimension(%a: tensor<?x?xf32>, %i: index) -> tensor<?xf32> {
  // expected-error @below {{the dimension must be a constant in range}}
  %size = tensor.dim %a, %i : tensor<?x?xf32>
  %y = tensor.empty(%size) : tensor<?xf32>
  return %y : tensor<?xf32>
}

// -----

func.func @shape_on_the_device(%a: tensor<8xf32>, %shape: tensor<2xi64>) -> tensor<?x?xf32> {
  // expected-error @below {{the shape must be a constant or a 'tensor.from_elements'}}
  %y = tensor.reshape %a(%shape) : (tensor<8xf32>, tensor<2xi64>) -> tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}

// -----

func.func @asserts_on_an_element(%a: tensor<i32>) {
  %zero = arith.constant 0 : i32
  %element = tensor.extract %a[] : tensor<i32>
  %is_zero = arith.cmpi eq, %element, %zero : i32
  // expected-error @below {{cannot compile 'cf.assert': it runs on the host, but only a kernel can compute its operand}}
  cf.assert %is_zero, "not zero"
  return
}

// -----

func.func @other_tensor_op(%a: tensor<8xf32>, %x: f32, %i: index) -> tensor<8xf32> {
  // expected-error @below {{cannot compile 'tensor.insert'}}
  %y = tensor.insert %x into %a[%i] : tensor<8xf32>
  return %y : tensor<8xf32>
}

// -----

func.func @loop_on_tensors(%a: tensor<8xf32>, %n: index) -> tensor<8xf32> {
  // expected-error @below {{cannot compile 'scf.for'}}
  %y = scf.for %i = %n to %n step %n iter_args(%x = %a) -> tensor<8xf32> {
    %twice = arith.addf %x, %x : tensor<8xf32>
    scf.yield %twice : tensor<8xf32>
  }
  return %y : tensor<8xf32>
}

// -----

func.func @recursive(%a: tensor<8xf32>) -> tensor<8xf32> {
  // expected-error @below {{cannot compile 'func.call': calls are recursive, or nest more than 64 deep}}
  %y = call @recursive(%a) : (tensor<8xf32>) -> tensor<8xf32>
  return %y : tensor<8xf32>
}

// -----

func.func private @elsewhere()

func.func @calls_a_declaration() {
  // expected-error @below {{its callee must have a body of one block}}
  call @elsewhere() : () -> ()
  return
}

// -----

func.func @tensor_as_tile(%d: memref<8x8xf32>, %i: index) {
  %zeros = arith.constant dense<0.0> : tensor<8x8xf32>
  tile.launch {
    // expected-error @below {{cannot compile 'tile.store': it uses a tensor from outside its launch}}
    tile.store %zeros, %d[%i, %i] : tensor<8x8xf32>, memref<8x8xf32>
  }
  return
}

// -----

// expected-error @below {{cannot compile 'func.func': its body must be one block}}
func.func @branches() {
  cf.br ^bb1
^bb1:
  return
}

// -----

func.func @other_scales(%x: tensor<8xf4E2M1FN>, %scales: tensor<8xf8E4M3FN>) -> tensor<8xf32> {
  // expected-error @below {{'arith.scaling_extf' op is supported only in linalg, with a scale of f8E8M0FNU}}
  %y = arith.scaling_extf %x, %scales : tensor<8xf4E2M1FN>, tensor<8xf8E4M3FN> to tensor<8xf32>
  return %y : tensor<8xf32>
}
