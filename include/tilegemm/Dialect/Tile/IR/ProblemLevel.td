//===- ProblemLevel.td - The mathematics and its schedule --*- tablegen -*-===//

def Tile_GemmOp : Tile_HostOp<"gemm",
    [AttrSizedOperandSegments, SingleBlock]> {
  let summary = "A batch of matrix products with elementwise work around them";
  let description = [{
    Multiplies `a` (batch... x M x K) by each `b` (batch... x K x N). Any of them
    may lack the batch dimensions, and is then shared by all batches. The
    epilogue takes one complete sum for each `b` and the matching element of each
    input, and yields an element of each output. Inputs and outputs are
    batch... x M x N; a stride of 0 broadcasts an input.

    Sums are f32, f64 for f64 factors, or i32 for i8 factors, which are signed
    unless `unsigned_a` or `unsigned_b` says otherwise. With `tf32`, f32
    factors are first rounded to tf32. With `fast_accumulation`, fp8 products
    stay in the tensor cores' narrower sum. An output may be exactly an input,
    but must not overlap anything else.

    ```mlir
    tile.gemm %a, %b inputs(%c : memref<64x96xf32>)
        outputs(%c : memref<64x96xf32>) schedule(<stages = 3>)
        : memref<64x32xf16>, memref<32x96xf16> {
    ^bb0(%sum: f32, %old: f32):
      %new = arith.addf %sum, %old : f32
      tile.yield %new : f32
    }
    ```

    A prologue takes an element of its operand and of each of its own inputs,
    which have the operand's shape, and yields the factor to multiply. That of
    `b` needs `b` to be a single matrix.

    ```mlir
    tile.gemm %a, %b outputs(%d : memref<64x96xf32>)
        : memref<64x32xf16>, memref<32x96xi8>
        prologue_b(%scale : memref<32x96xf16, strided<[0, 1]>>) {
    ^bb0(%level: i8, %step: f16):
      %wide = arith.sitofp %level : i8 to f16
      %weight = arith.mulf %wide, %step : f16
      tile.yield %weight : f16
    } {
    ^bb0(%sum: f32):
      tile.yield %sum : f32
    }
    ```

    With `repeat_a` or `repeat_b`, each element of that prologue's inputs stands
    for a block of so many rows and columns. With `packed_a` or `packed_b`, the
    operand is words of i32 that hold several levels along K, as `tile.unpack`
    has them, in whole groups of four words. Its prologue takes a level as f16 or
    bf16. These are int4 weights with a scale for each 128 of K:

    ```mlir
    tile.gemm %a, %b outputs(%d : memref<64x96xf32>) packed_b(si4)
        repeat_b [128, 1] : memref<64x256xf16>, memref<32x96xi32, strided<[1, 32]>>
        prologue_b(%scale : memref<2x96xf16>) {
    ^bb0(%level: f16, %step: f16):
      %weight = arith.mulf %level, %step : f16
      tile.yield %weight : f16
    } {
    ^bb0(%sum: f32):
      tile.yield %sum : f32
    }
    ```

    `scale_a` and `scale_b` have an f32 for each block of their operand. They
    multiply the partial sums, not the factors, and the sum is then f32.

    ```mlir
    tile.gemm %a, %b outputs(%d : memref<64x256xf32>)
        scale_a(%x block [1, 128] : memref<64x4xf32>)
        scale_b(%y block [128, 128] : memref<4x2xf32>)
        : memref<64x512xf8E4M3FN>, memref<512x256xf8E4M3FN> {
    ^bb0(%sum: f32):
      tile.yield %sum : f32
    }
    ```

    With `groups`, the outputs and `a` are single matrices, and each `b` has a
    matrix for each offset. That multiplies the rows of its group, as
    `tile.for_tiles` divides them. If `a` has the batch instead, columns are
    grouped. An input may have a matrix for each group too.

    ```mlir
    tile.gemm %a, %b outputs(%d : memref<?x96xf32>) groups(%ends : memref<8xi32>)
        : memref<?x32xf16>, memref<8x32x96xf16> {
    ^bb0(%sum: f32):
      tile.yield %sum : f32
    }
    ```
  }];
  let arguments = (ins
    Arg<Tile_Matrix, "", [MemRead]>:$a,
    Arg<Variadic<Tile_Matrix>, "", [MemRead]>:$b,
    Arg<Variadic<Tile_Matrix>, "", [MemRead]>:$inputs,
    Arg<Variadic<Tile_Matrix>, "", [MemWrite]>:$outputs,
    Arg<Variadic<Tile_Matrix>, "", [MemRead]>:$a_inputs,
    Arg<Variadic<Tile_Matrix>, "", [MemRead]>:$b_inputs,
    Arg<Optional<Tile_Matrix>, "", [MemRead]>:$a_scale,
    Arg<Optional<Tile_Matrix>, "", [MemRead]>:$b_scale,
    Arg<Optional<Tile_Offsets>, "", [MemRead]>:$offsets,
    OptionalAttr<Tile_ScheduleAttr>:$schedule,
    OptionalAttr<Tile_LevelAttr>:$packed_a,
    OptionalAttr<Tile_LevelAttr>:$packed_b,
    OptionalAttr<Tile_BlockAttr>:$repeat_a,
    OptionalAttr<Tile_BlockAttr>:$repeat_b,
    OptionalAttr<Tile_BlockAttr>:$scale_block_a,
    OptionalAttr<Tile_BlockAttr>:$scale_block_b,
    UnitAttr:$unsigned_a, UnitAttr:$unsigned_b, UnitAttr:$tf32,
    UnitAttr:$fast_accumulation);
  let regions = (region SizedRegion<1>:$epilogue,
    MaxSizedRegion<1>:$a_prologue, MaxSizedRegion<1>:$b_prologue);
  let builders = [
    OpBuilder<(ins "::mlir::Value":$a, "::mlir::ValueRange":$b,
      "::mlir::ValueRange":$inputs, "::mlir::ValueRange":$outputs,
      "::mlir::ValueRange":$aInputs, "::mlir::ValueRange":$bInputs,
      "ScheduleAttr":$schedule), [{
      build($_builder, $_state, a, b, inputs, outputs, aInputs, bInputs, {}, {},
            {}, schedule, {}, {}, {}, {}, {}, {}, false);
    }]>];
  let assemblyFormat = [{
    $a `,` $b (`inputs` `(` $inputs^ `:` type($inputs) `)`)?
    `outputs` `(` $outputs `:` type($outputs) `)`
    (`groups` `(` $offsets^ `:` type($offsets) `)`)?
    (`scale_a` `(` $a_scale^ `block` $scale_block_a `:` type($a_scale) `)`)?
    (`scale_b` `(` $b_scale^ `block` $scale_block_b `:` type($b_scale) `)`)?
    (`packed_a` `(` $packed_a^ `)`)? (`packed_b` `(` $packed_b^ `)`)?
    (`repeat_a` $repeat_a^)? (`repeat_b` $repeat_b^)?
    (`schedule` `(` $schedule^ `)`)?
    attr-dict `:` type($a) `,` type($b)
    `` custom<Prologue>("\"prologue_a\"", $a_inputs, type($a_inputs), $a_prologue)
    `` custom<Prologue>("\"prologue_b\"", $b_inputs, type($b_inputs), $b_prologue)
    $epilogue
  }];
  let hasVerifier = 1;
  let hasRegionVerifier = 1;
  let extraClassDeclaration = [{
    /// The types that are multiplied: what a prologue yields, or else the
    /// operand's elements.
    ::mlir::Type getFactorTypeA();
    ::mlir::Type getFactorTypeB();
    /// The type in which the epilogue takes the sums.
    ::mlir::Type getSumElementType();
    /// Whether rows (0) or columns (1) are grouped, if either.
    std::optional<int> getGroupedDim();
    /// The operand whose size is K, and that dimension of its matrices.
    std::pair<::mlir::Value, int> getDepthSource();
  }];
}

def Tile_ElementwiseOp : Tile_HostOp<"elementwise",
    [AttrSizedOperandSegments, SingleBlock]> {
  let summary = "An epilogue with no product";
  let description = [{
    The region takes an element of each input, and yields one of each output.
    All have one shape, and overlap only as those of `tile.gemm` may.

    ```mlir
    tile.elementwise inputs(%x : memref<64x96xf32>)
        outputs(%y : memref<64x96xf16>) {
    ^bb0(%element: f32):
      %narrow = arith.truncf %element : f32 to f16
      tile.yield %narrow : f16
    }
    ```
  }];
  let arguments = (ins
    Arg<Variadic<Tile_Matrix>, "", [MemRead]>:$inputs,
    Arg<Variadic<Tile_Matrix>, "", [MemWrite]>:$outputs);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    (`inputs` `(` $inputs^ `:` type($inputs) `)`)?
    `outputs` `(` $outputs `:` type($outputs) `)` attr-dict-with-keyword $region
  }];
  let hasVerifier = 1;
  let hasRegionVerifier = 1;
}

def Tile_IndexOp : Tile_Op<"index",
    [Pure, ParentOneOf<["GemmOp", "ElementwiseOp"]>]> {
  let summary = "Where the element of an epilogue lies in the outputs";
  let description = [{
    `dim` counts the outputs' dimensions, batches included.

    ```mlir
    %row = tile.index 0
    ```
  }];
  let arguments = (ins I32Attr:$dim);
  let results = (outs I32:$result);
  let assemblyFormat = "$dim attr-dict";
  let hasVerifier = 1;
}

def Tile_YieldOp : Tile_Op<"yield",
    [Pure, Terminator, ParentOneOf<["GemmOp", "ElementwiseOp", "MapOp"]>]> {
  let summary = "Ends a scalar region";
  let description = [{
    ```mlir
    tile.yield %element : f32
    ```
  }];
  let arguments = (ins Variadic<Tile_Element>:$values);
  let assemblyFormat = "$values attr-dict `:` type($values)";
}
