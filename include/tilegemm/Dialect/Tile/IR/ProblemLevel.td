//===- ProblemLevel.td - The mathematics and its schedule --*- tablegen -*-===//

def Tile_GemmOp : Tile_HostOp<"gemm",
    [AttrSizedOperandSegments, SingleBlock]> {
  let summary = "A batch of matrix products with an elementwise epilogue";
  let description = [{
    Multiplies `a` (batch... x M x K) by `b` (batch... x K x N). Either may lack
    the batch dimensions, and is then shared by all batches. The epilogue takes
    each complete sum and the matching element of each input, and yields an
    element of each output. Inputs and outputs are batch... x M x N.

    Sums are f32, f64 for f64 operands, or i32 for i8 operands, which are signed
    unless `unsigned_a` or `unsigned_b` says otherwise. With `tf32`, f32
    operands are first rounded to tf32. An output may be exactly an input, but
    must not overlap anything else.

    ```mlir
    tile.gemm %a, %b inputs(%c : memref<64x96xf32>)
        outputs(%c : memref<64x96xf32>) schedule(<stages = 3>)
        : memref<64x32xf16>, memref<32x96xf16> {
    ^bb0(%sum: f32, %old: f32):
      %new = arith.addf %sum, %old : f32
      tile.yield %new : f32
    }
    ```
  }];
  let arguments = (ins
    Arg<Tile_Matrix, "", [MemRead]>:$a,
    Arg<Tile_Matrix, "", [MemRead]>:$b,
    Arg<Variadic<Tile_Matrix>, "", [MemRead]>:$inputs,
    Arg<Variadic<Tile_Matrix>, "", [MemWrite]>:$outputs,
    OptionalAttr<Tile_ScheduleAttr>:$schedule,
    UnitAttr:$unsigned_a, UnitAttr:$unsigned_b, UnitAttr:$tf32);
  let regions = (region SizedRegion<1>:$epilogue);
  let assemblyFormat = [{
    $a `,` $b (`inputs` `(` $inputs^ `:` type($inputs) `)`)?
    `outputs` `(` $outputs `:` type($outputs) `)`
    (`schedule` `(` $schedule^ `)`)? attr-dict `:` type($a) `,` type($b)
    $epilogue
  }];
  let hasVerifier = 1;
  let hasRegionVerifier = 1;
}

def Tile_YieldOp : Tile_Op<"yield",
    [Pure, Terminator, ParentOneOf<["GemmOp", "MapOp"]>]> {
  let summary = "Ends a scalar region";
  let description = [{
    ```mlir
    tile.yield %element : f32
    ```
  }];
  let arguments = (ins Variadic<Tile_Element>:$values);
  let assemblyFormat = "$values attr-dict `:` type($values)";
}
