// RUN: gemm-opt %s --tile-raise-linalg --split-input-file --verify-diagnostics

func.func @negated_product(%a: memref<8x8xf32>, %c: memref<8x8xf32>) {
  // expected-error @below {{cannot compile 'linalg.generic': it is not a sum of products}}
  linalg.generic {
      indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>],
      iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%a, %a : memref<8x8xf32>, memref<8x8xf32>) outs(%c : memref<8x8xf32>) {
  ^bb0(%x: f32, %y: f32, %old: f32):
    %product = arith.mulf %x, %y : f32
    %new = arith.subf %old, %product : f32
    linalg.yield %new : f32
  }
  return
}

// -----

func.func @vector(%a: memref<8x8xf32>, %x: memref<8xf32>, %y: memref<8xf32>) {
  // expected-error @below {{cannot compile 'linalg.matvec': its maps are not those of a batch of matrix products}}
  linalg.matvec ins(%a, %x : memref<8x8xf32>, memref<8xf32>) outs(%y : memref<8xf32>)
  return
}

// -----

func.func @two_reductions(%a: memref<2x8x8xf32>, %c: memref<8x8xf32>) {
  // expected-error @below {{its maps are not those of a batch of matrix products}}
  linalg.batch_reduce_matmul ins(%a, %a : memref<2x8x8xf32>, memref<2x8x8xf32>) outs(%c : memref<8x8xf32>)
  return
}

// -----

func.func @nibbles(%a: memref<8x8xi4>, %c: memref<8x8xi32>) {
  // expected-error @below {{unsupported element type 'i4'; the types are f16, bf16, f32, f64, f8E4M3FN, f8E5M2, i8, i16, i32 and i64}}
  linalg.matmul ins(%a, %a : memref<8x8xi4>, memref<8x8xi4>) outs(%c : memref<8x8xi32>)
  return
}

// -----

func.func @memory_space(%a: memref<8x8xf32, 1>, %c: memref<8x8xf32>) {
  // expected-error @below {{a matrix is strided, has at most three batch dimensions, and has no memory space}}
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

// expected-error @below {{unsupported type 'tensor<*xf32>'; a tensor is ranked}}
func.func @unranked(%a: tensor<*xf32>) {
  return
}

// -----

func.func @unsupported_result() {
  // expected-error @below {{cannot compile 'tensor.empty': unsupported type 'tensor<8xi1>'}}
  %flags = tensor.empty() : tensor<8xi1>
  return
}

// -----

func.func @uninitialised(%c: tensor<8x8xf32>) {
  %a = tensor.empty() : tensor<8x8xf32>
  // expected-error @below {{an operand is a constant, or is uninitialised}}
  %d = linalg.matmul ins(%a, %a : tensor<8x8xf32>, tensor<8x8xf32>) outs(%c : tensor<8x8xf32>) -> tensor<8x8xf32>
  return
}

// -----

func.func @weights() {
  // expected-error @below {{only a tensor of equal numbers can be constant}}
  %weights = arith.constant dense<[1.0, 2.0]> : tensor<2xf32>
  return
}

// -----

func.func @dynamic_dimension(%a: tensor<?x?xf32>, %i: index) {
  // expected-error @below {{the dimension must be a constant in range}}
  %size = tensor.dim %a, %i : tensor<?x?xf32>
  return
}

// -----

func.func @transposed_memref(%a: memref<8x8xf32>, %d: memref<8x8xf32>) {
  // expected-error @below {{it does not transpose a tensor in memory}}
  linalg.transpose ins(%a : memref<8x8xf32>) outs(%d : memref<8x8xf32>) permutation = [1, 0]
  return
}

// -----

func.func @other_tensor_op(%a: tensor<8x8xf32>) {
  // expected-error @below {{cannot compile 'arith.addf'}}
  %twice = arith.addf %a, %a : tensor<8x8xf32>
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

func.func @returns_its_argument(%a: tensor<8x8xf32>) -> tensor<8x8xf32> {
  // expected-error @below {{result 0 is not a product of its own}}
  return %a : tensor<8x8xf32>
}

// -----

func.func @returns_one_product_twice(%a: tensor<8x8xf32>) -> (tensor<8x8xf32>, tensor<8x8xf32>) {
  %d = linalg.matmul ins(%a, %a : tensor<8x8xf32>, tensor<8x8xf32>) outs(%a : tensor<8x8xf32>) -> tensor<8x8xf32>
  // expected-error @below {{result 1 is not a product of its own}}
  return %d, %d : tensor<8x8xf32>, tensor<8x8xf32>
}

// -----

// expected-error @below {{cannot compile 'func.func': its body must be one block}}
func.func @branches() {
  cf.br ^bb1
^bb1:
  return
}
