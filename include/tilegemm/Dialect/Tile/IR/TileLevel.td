//===- TileLevel.td - A sequential program on tiles --------*- tablegen -*-===//

def Tile_LaunchOp : Tile_HostOp<"launch",
    [AutomaticAllocationScope, NoRegionArguments, NoTerminator, SingleBlock]> {
  let summary = "A kernel, in the place where the host launches it";
  let description = [{
    The body runs on the device, and may use the host's memrefs and scalars.
    A program on tiles starts as one `tile.for_tiles`:

    ```mlir
    tile.launch schedule(<warp = [64, 128], stages = 3>) {
      tile.for_tiles (%m, %n) in (%rows, %columns) step [128, 128] { ... }
    }
    ```

    Once work is distributed, each block of `clusters` clusters runs the body
    with `threads` threads. A `persistent` launch starts no more clusters than
    the device runs at once. A cluster is `depth` layers of the schedule's
    `cluster`, which work on different parts of K.

    A memref that the kernel writes must not overlap any other that it uses,
    though it may be loaded before it is stored. `prepared` records that the
    host has checked this, and has dealt with alignment.
  }];
  let arguments = (ins
    Optional<Index>:$clusters,
    OptionalAttr<Tile_ScheduleAttr>:$schedule,
    UnitAttr:$prepared,
    UnitAttr:$persistent,
    OptionalAttr<I64Attr>:$threads,
    OptionalAttr<I64Attr>:$shared_bytes,
    OptionalAttr<ConfinedAttr<I64Attr, [IntMinValue<1>, IntMaxValue<8>]>>:$depth);
  let regions = (region SizedRegion<1>:$region);
  let skipDefaultBuilders = 1;
  let builders = [OpBuilder<(ins "ScheduleAttr":$schedule)>];
  let assemblyFormat = [{
    (`schedule` `(` $schedule^ `)`)? (`prepared` $prepared^)?
    (`persistent` $persistent^)?
    (`clusters` `(` $clusters^ `)`)? (`depth` `(` $depth^ `)`)?
    (`threads` `(` $threads^ `)`)?
    (`shared_bytes` `(` $shared_bytes^ `)`)? attr-dict-with-keyword $region
  }];
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    /// The blocks of a cluster along M and N.
    TileShape getClusterShape();
    int64_t getLayerSize() {
      return getClusterShape()[0] * getClusterShape()[1];
    }
    int64_t getClusterDepth() {
      return static_cast<int64_t>(getDepth().value_or(1));
    }
    int64_t getClusterSize() { return getLayerSize() * getClusterDepth(); }
  }];
}

def Tile_ForTilesOp : Tile_Op<"for_tiles",
    [AttrSizedOperandSegments, HasParent<"LaunchOp">, NoTerminator,
     RecursiveMemoryEffects, SingleBlock]> {
  let summary = "Visits each tile of a space, in any order";
  let description = [{
    The body receives the first index of a tile in each dimension. The last two
    dimensions are M and N.

    ```mlir
    tile.for_tiles (%batch, %m, %n) in (%b, %rows, %columns) step [1, 128, 256] {
      ...
    }
    ```

    With `groups`, there are three dimensions, and the first counts offsets. Each
    ends a group of rows (0) or columns (1), which starts where the previous one
    ends. An offset is taken to be at least that start, and at most the bound.
    A group's tiles begin at its start, and their stores stop at its end.

    ```mlir
    tile.for_tiles (%group, %m, %n) in (%g, %rows, %columns) step [1, 128, 256]
        groups(%ends along 0 : memref<?xi32>) {
      ...
    }
    ```

    `overlap` promises that along M (0) or N (1) a tile may start anywhere, and
    that two may store the same element at once. The last tile can then be moved
    back to end at the bound, unless the other bound is 1.

    ```mlir
    tile.for_tiles (%m, %n) in (%rows, %columns) step [128, 256] overlap [0] {
      ...
    }
    ```
  }];
  let arguments = (ins Variadic<Index>:$bounds, DenseI64ArrayAttr:$steps,
    Optional<Tile_Offsets>:$offsets, OptionalAttr<Tile_DimAttr>:$grouped_dim,
    OptionalAttr<DenseI64ArrayAttr>:$overlap);
  let regions = (region SizedRegion<1>:$region);
  let skipDefaultBuilders = 1;
  let builders = [OpBuilder<(ins "::mlir::ValueRange":$bounds,
                                 "::llvm::ArrayRef<int64_t>":$steps)>];
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
}

def Tile_LoadOp : Tile_DeviceOp<"load"> {
  let summary = "Reads a tile of a matrix";
  let description = [{
    The indices name the batch, and the tile's first row and column. Elements
    outside the matrix are zero. An index must fit in 32 bits, with its sign.

    ```mlir
    %x = tile.load %a[%m, %k] : memref<?x?xf16> -> tensor<128x64xf16>
    ```
  }];
  let arguments = (ins Arg<Tile_Matrix, "", [MemRead]>:$matrix,
                       Variadic<Index>:$indices);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = [{
    $matrix `[` $indices `]` attr-dict `:` type($matrix) `->` type($result)
  }];
  let hasVerifier = 1;
}

def Tile_RepeatOp : Tile_DeviceOp<"repeat"> {
  let summary = "Reads a tile in which each element of a matrix fills a block";
  let description = [{
    As `tile.load`, from the larger matrix that has a `block` of copies in the
    place of each element. Where `block` is 0, the whole tile takes the one row or
    column that the index names. A thread loads each element that it needs once.

    ```mlir
    %scales = tile.repeat %s[%m, %k] block [1, 128]
        : memref<?x?xf16> -> tensor<128x64xf16>
    ```
  }];
  let arguments = (ins Arg<Tile_Matrix, "", [MemRead]>:$matrix,
                       Variadic<Index>:$indices, Tile_Extents<0>:$block);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = [{
    $matrix `[` $indices `]` `block` $block attr-dict `:` type($matrix) `->`
    type($result)
  }];
  let hasVerifier = 1;
}

def Tile_OffsetOp : Tile_DeviceOp<"offset"> {
  let summary = "Reads where a group ends";
  let description = [{
    All threads give the same index, which lies inside the memref.

    ```mlir
    %end = tile.offset %ends[%group] : memref<8xi32>
    ```
  }];
  let arguments = (ins Arg<Tile_Offsets, "", [MemRead]>:$offsets, Index:$index);
  let results = (outs I32:$result);
  let assemblyFormat = "$offsets `[` $index `]` attr-dict `:` type($offsets)";
  let hasVerifier = 1;
}

def Tile_StoreOp : Tile_DeviceOp<"store", [AttrSizedOperandSegments]> {
  let summary = "Writes a tile of a matrix";
  let description = [{
    Elements past the end of the matrix are dropped; an index lies between 0 and
    2^31. With `before`, so are the rows (0) or columns (1) from that one on. A
    kernel must not store an element twice, or load it after storing it, since
    nothing orders those accesses.

    ```mlir
    tile.store %y, %d[%m, %n] : tensor<128x256xf32>, memref<?x?xf32>
    ```
  }];
  let arguments = (ins Tile_Tile:$value,
                       Arg<Tile_Matrix, "", [MemWrite]>:$matrix,
                       Optional<I32>:$end, OptionalAttr<Tile_DimAttr>:$end_dim,
                       Variadic<Index>:$indices);
  let builders = [
    OpBuilder<(ins "::mlir::Value":$value, "::mlir::Value":$matrix,
                   "::mlir::ValueRange":$indices), [{
      build($_builder, $_state, value, matrix, {}, {}, indices);
    }]>];
  let assemblyFormat = [{
    $value `,` $matrix `[` $indices `]` (`before` $end^ `along` $end_dim)?
    attr-dict `:` type($value) `,` type($matrix)
  }];
  let hasVerifier = 1;
}

def Tile_FillOp : Tile_DeviceOp<"fill", [Pure,
    TypesMatchWith<"the scalar has the tile's element type", "result", "value",
                   "::mlir::getElementTypeOrSelf($_self)">]> {
  let summary = "A tile of equal elements";
  let description = [{
    ```mlir
    %zeros = tile.fill %zero : tensor<128x256xf32>
    ```
  }];
  let arguments = (ins Tile_Element:$value);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = "$value attr-dict `:` type($result)";
}

def Tile_IotaOp : Tile_DeviceOp<"iota", [Pure]> {
  let summary = "A tile of i32 that counts rows (0) or columns (1) from `start`";
  let description = [{
    ```mlir
    %columns = tile.iota %n along 1 : tensor<128x256xi32>
    ```
  }];
  let arguments = (ins Index:$start,
    Tile_DimAttr:$dim);
  let results = (outs AllOfType<[Tile_Tile, TensorOf<[I32]>], "a tile of i32",
                                "::mlir::RankedTensorType">:$result);
  let assemblyFormat = "$start `along` $dim attr-dict `:` type($result)";
}

def Tile_MmaOp : Tile_DeviceOp<"mma", [AllTypesMatch<["acc", "result"]>]> {
  let summary = "acc + a * b, on tiles";
  let description = [{
    The types and flags are those of `tile.gemm`. Layout assignment chooses the
    instruction. The result of an `async` product may only be accumulated
    further, until it has passed through a `tile.mma_wait` that covers it. With
    `first_row`, only as many rows of the buffer `a` count as the result has. With
    `overwrite`, the sum starts from zero, and `acc` only lends its registers.

    ```mlir
    %next = tile.mma %x, %y, %acc
        : tensor<128x64xf16>, tensor<64x256xf16> -> tensor<128x256xf32>
    ```
  }];
  let arguments = (ins
    Arg<Tile_TileOrBuffer, "", [MemRead]>:$a,
    Arg<Tile_TileOrBuffer, "", [MemRead]>:$b,
    Tile_Tile:$acc,
    OptionalAttr<Tile_InstructionAttr>:$instruction,
    OptionalAttr<I64Attr>:$first_row,
    UnitAttr:$async,
    UnitAttr:$unsigned_a, UnitAttr:$unsigned_b, UnitAttr:$tf32,
    UnitAttr:$overwrite);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = [{
    (`async` $async^)? $a `,` $b `,` $acc (`using` $instruction^)? attr-dict
    `:` type($a) `,` type($b) `->` type($result)
  }];
  let hasVerifier = 1;
}

def Tile_MapOp : Tile_DeviceOp<"map", [Pure, SingleBlock]> {
  let summary = "Applies a scalar region to each element";
  let description = [{
    The region holds `arith` and `math` ops, and may use scalars from outside.

    ```mlir
    %y = tile.map %sum : (tensor<128x256xf32>) -> tensor<128x256xf16> {
    ^bb0(%element: f32):
      %narrow = arith.truncf %element : f32 to f16
      tile.yield %narrow : f16
    }
    ```
  }];
  let arguments = (ins Variadic<Tile_Tile>:$inputs);
  let results = (outs Variadic<Tile_Tile>:$results);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    $inputs attr-dict `:` functional-type($inputs, $results) $region
  }];
  let hasVerifier = 1;
  let hasRegionVerifier = 1;
  let hasCanonicalizeMethod = 1;
}

def Tile_UnpackOp : Tile_DeviceOp<"unpack", [Pure]> {
  let summary = "The small integers in a tile of words, as f16 or bf16";
  let description = [{
    Along rows (0) or columns (1), four words of i32 hold 32 levels of four bits,
    or 16 of eight. Level `8 i + 2 q + h` of those lies in word `q`, from bit
    `16 h + bits i` on. A signed level is stored with half of its range added.

    A thread that feeds a tensor core thus finds all of its levels in one word,
    and a shift and a mask give it the two that share a register.

    ```mlir
    %levels = tile.unpack si4 %words along 1
        : tensor<128x8xi32> -> tensor<128x64xbf16>
    ```
  }];
  let arguments = (ins Tile_LevelAttr:$level, Tile_Tile:$words, Tile_DimAttr:$dim);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = [{
    $level $words `along` $dim attr-dict `:` type($words) `->` type($result)
  }];
  let hasVerifier = 1;
}

def Tile_ReduceOp : Tile_DeviceOp<"reduce", [Pure]> {
  let summary = "Combines the elements along one dimension";
  let description = [{
    The tile is f32 or i32, and the result keeps the dimension with size 1. The
    maximum is signed for integers, and NaN if any element is.

    ```mlir
    %sums = tile.reduce add %y along 1 : tensor<128x256xf32> -> tensor<128x1xf32>
    ```
  }];
  let arguments = (ins Tile_ReduceKind:$kind, Tile_Tile:$source,
    Tile_DimAttr:$dim);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = [{
    $kind $source `along` $dim attr-dict `:` type($source) `->` type($result)
  }];
  let hasVerifier = 1;
}

def Tile_SliceOp : Tile_DeviceOp<"slice", [Pure]> {
  let summary = "A window of a tile, in the registers that already hold it";
  let description = [{
    ```mlir
    %part = tile.slice %y[0, 64]
        : tensor<128x256xf32, #whole> -> tensor<128x64xf32, #part>
    ```
  }];
  let arguments = (ins Tile_SpreadTile:$source,
    ConfinedAttr<DenseI64ArrayAttr, [DenseArrayCount<2>]>:$offsets);
  let results = (outs Tile_SpreadTile:$result);
  let assemblyFormat = [{
    $source `` $offsets attr-dict `:` type($source) `->` type($result)
  }];
  let hasVerifier = 1;
}

def Tile_StackOp : Tile_DeviceOp<"stack", [Pure, SameTypeOperands]> {
  let summary = "The tile whose slices these are, from the top down";
  let description = [{
    ```mlir
    %y = tile.stack %upper, %lower
        : (tensor<128x128xf32, #part>, tensor<128x128xf32, #part>)
        -> tensor<256x128xf32, #whole>
    ```
  }];
  let arguments = (ins Variadic<Tile_SpreadTile>:$parts);
  let results = (outs Tile_SpreadTile:$result);
  let assemblyFormat = "$parts attr-dict `:` functional-type($parts, $result)";
  let hasVerifier = 1;
}

def Tile_ConvertOp : Tile_DeviceOp<"convert", [Pure]> {
  let summary = "The same tile in other threads, or in shared memory";
  let description = [{
    Stands wherever two layouts meet. It costs a trip through shared memory.

    ```mlir
    %rows = tile.convert %y : tensor<64x64xf16, #mma> -> tensor<64x64xf16, #rows>
    ```
  }];
  let arguments = (ins Tile_Tile:$source);
  let results = (outs Tile_TileOrBuffer:$result);
  let assemblyFormat = "$source attr-dict `:` type($source) `->` type($result)";
  let hasVerifier = 1;
}

def Tile_FetchOp : Tile_DeviceOp<"fetch", [AttrSizedOperandSegments]> {
  let summary = "A `tile.load` whose result is in shared memory";
  let description = [{
    The matrix comes from `tile.require_aligned`, and the tile starts on 16
    bytes. `multicast` lists the cluster's dimensions along which all blocks
    fetch the same tile. With `tf32`, elements arrive rounded to tf32. With
    `beside`, the right half of the buffer comes from that matrix, at the same
    indices.

    ```mlir
    %x = tile.fetch %a[%m, %k] using tma
        : memref<?x?xf16> -> !tile.buffer<128x64xf16, row_major, swizzle = 128>
    ```
  }];
  let arguments = (ins Arg<Tile_Matrix, "", [MemRead]>:$matrix,
    Variadic<Index>:$indices,
    Arg<Optional<Tile_Matrix>, "", [MemRead]>:$beside, Tile_CopyKind:$kind,
    OptionalAttr<DenseI64ArrayAttr>:$multicast, UnitAttr:$tf32);
  let results = (outs Tile_BufferType:$result);
  let assemblyFormat = [{
    $matrix `[` $indices `]` (`beside` `(` $beside^ `:` type($beside) `)`)?
    `using` $kind (`multicast` $multicast^)? attr-dict
    `:` type($matrix) `->` qualified(type($result))
  }];
  let hasVerifier = 1;
}

def Tile_ClusterIdOp : Tile_DeviceOp<"cluster_id", [Pure]> {
  let summary = "The number of this cluster in the grid";
  let description = [{
    ```mlir
    %first = tile.cluster_id
    ```
  }];
  let results = (outs I32:$result);
  let assemblyFormat = "attr-dict";
}

def Tile_ClusterCountOp : Tile_DeviceOp<"cluster_count", [Pure]> {
  let summary = "The number of clusters in the grid";
  let description = [{
    ```mlir
    %step = tile.cluster_count
    ```
  }];
  let results = (outs I32:$result);
  let assemblyFormat = "attr-dict";
}

def Tile_BlockRankOp : Tile_DeviceOp<"block_rank", [Pure]> {
  let summary = "This block's place in its cluster, along M (0), N (1) or K (2)";
  let description = [{
    ```mlir
    %row = tile.block_rank 0
    ```
  }];
  let arguments = (ins
    ConfinedAttr<I32Attr, [IntMinValue<0>, IntMaxValue<2>]>:$dim);
  let results = (outs I32:$result);
  let assemblyFormat = "$dim attr-dict";
}
