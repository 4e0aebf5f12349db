// Scalars are given or drawn, and open sizes are chosen to fit.

// DEFINE: %{run} = gemm-run %s --device=sim --check --data=normal

// RUN: %{run} | FileCheck %s --check-prefix=DRAWN
// DRAWN:      input: argument 0: 0.{{[0-9]+}}
// DRAWN-NEXT: input: argument 1: {{[01]}}
// DRAWN-NEXT: input: argument 2: {{[23]}}
// DRAWN-NEXT: input: argument 3: [[ROWS:[0-9]+]]
// DRAWN-NEXT: input: argument 4: [[ROWS]]x[[DEPTH:[0-9]+]]
// DRAWN-NEXT: input: argument 5: [[DEPTH]]
// DRAWN-NEXT: bound: result 0: relative={{.*}}e-0{{[4-7]}} exact=0 unbounded=0 of=[[ROWS]]
// DRAWN:      check: passed

// RUN: %{run} --input={1.5,true,-128,9} --output=%t.vector.npy --output=%t.scalar.npy \
// RUN:   | FileCheck %s --check-prefix=GIVEN
// RUN: %{run} --input={%t.scalar.npy,1,128,9} | FileCheck %s --check-prefix=GIVEN
// GIVEN:      input: argument 0: 1.5
// GIVEN-NEXT: input: argument 1: 1
// GIVEN-NEXT: input: argument 2: -128
// GIVEN-NEXT: input: argument 3: 9
// GIVEN-NEXT: input: argument 4: 9x
// GIVEN:      check: passed

// RUN: not %{run} --input=%t.vector.npy 2>&1 | FileCheck %s --check-prefix=VECTOR
// VECTOR: error: --input for argument 0: a scalar needs one element, but '{{.*}}vector.npy' has sizes 9
// RUN: not %{run} --input=2x2 2>&1 | FileCheck %s --check-prefix=FLOAT
// FLOAT: error: --input for argument 0: '2x2' is neither a .npy file nor a number
// RUN: not %{run} --input={,2} 2>&1 | FileCheck %s --check-prefix=FLAG
// FLAG: error: --input for argument 1: an i1 must be true, false, 1 or 0
// RUN: not %{run} --input={,,256} 2>&1 | FileCheck %s --check-prefix=BYTE
// BYTE: error: --input for argument 2: '256' is neither a .npy file nor an integer that fits i8

#i = affine_map<(i) -> (i)>
func.func @f(%scale: bf16, %negate: i1, %shift: i8, %rows: index,
             %a: tensor<?x?xf32>, %x: tensor<?xf32>) -> (tensor<?xf32>, tensor<bf16>) {
  %start = arith.sitofp %shift : i8 to f32
  %empty = tensor.empty(%rows) : tensor<?xf32>
  %init = linalg.fill ins(%start : f32) outs(%empty : tensor<?xf32>) -> tensor<?xf32>
  %sums = linalg.matvec ins(%a, %x : tensor<?x?xf32>, tensor<?xf32>)
                        outs(%init : tensor<?xf32>) -> tensor<?xf32>
  %y = linalg.generic {indexing_maps = [#i, #i], iterator_types = ["parallel"]}
      ins(%sums : tensor<?xf32>) outs(%empty : tensor<?xf32>) {
  ^bb0(%sum: f32, %out: f32):
    %wide = arith.extf %scale : bf16 to f32
    %scaled = arith.mulf %sum, %wide : f32
    %negated = arith.negf %scaled : f32
    %result = arith.select %negate, %negated, %scaled : f32
    linalg.yield %result : f32
  } -> tensor<?xf32>
  %cell = tensor.empty() : tensor<bf16>
  %echo = linalg.fill ins(%scale : bf16) outs(%cell : tensor<bf16>) -> tensor<bf16>
  return %y, %echo : tensor<?xf32>, tensor<bf16>
}
