// With K = 0, the initial value keeps its bits, -0 included.

// RUN: gemm-run %s --function=in_place --device=sim --target=sm_80 --check \
// RUN:   --data=normal --input=304x0 --input=0x256 --input=304x256
// RUN: gemm-run %s --function=filled --device=sim --output=%t.npy
// RUN: tail -c 8 %t.npy | od -An -tx4 | FileCheck %s
// CHECK: 80000000 80000000

func.func @in_place(%a: memref<?x?xf8E4M3FN>, %b: memref<?x?xf8E4M3FN>, %c: memref<?x?xf8E4M3FN>) {
  linalg.contract indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>,
                                   affine_map<(m, n, k) -> (m, n)>]
      ins(%a, %b : memref<?x?xf8E4M3FN>, memref<?x?xf8E4M3FN>) outs(%c : memref<?x?xf8E4M3FN>)
  return
}

func.func @filled(%a: tensor<1x0xf16>, %b: tensor<0x2xf16>) -> tensor<1x2xf32> {
  %initial = arith.constant dense<-0.0> : tensor<1x2xf32>
  %c = linalg.matmul ins(%a, %b : tensor<1x0xf16>, tensor<0x2xf16>) outs(%initial : tensor<1x2xf32>) -> tensor<1x2xf32>
  return %c : tensor<1x2xf32>
}
