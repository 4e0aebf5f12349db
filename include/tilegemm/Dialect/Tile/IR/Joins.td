//===- Joins.td - Sums that several blocks share -----------*- tablegen -*-===//

//===----------------------------------------------------------------------===//
// Tile level
//===----------------------------------------------------------------------===//

class Tile_JoinBase<string mnemonic>
    : Tile_DeviceOp<mnemonic, [NoTerminator, SingleBlock]> {
  let regions = (region SizedRegion<1>:$region);
  let hasVerifier = 1;
}

def Tile_JoinClusterOp : Tile_JoinBase<"join_cluster"> {
  let summary = "Adds partial sums along the depth of a cluster";
  let description = [{
    The blocks that differ only in `tile.block_rank 2` add their tiles, in the
    order of that rank. The first of them runs the body on the complete sums. If
    the body takes narrower tiles, the first few run it, each on its columns.

    ```mlir
    tile.join_cluster %partial : tensor<128x64xf32> {
    ^bb0(%sum: tensor<128x64xf32>):
      ...
    }
    ```
  }];
  let arguments = (ins Variadic<Tile_Tile>:$partials);
  let assemblyFormat =
    "$partials `:` type($partials) attr-dict-with-keyword $region";
  let extraClassDeclaration = [{
    /// How many blocks run the body.
    int64_t getOwners();
  }];
}

def Tile_JoinOp : Tile_JoinBase<"join"> {
  let summary = "Adds partial sums through device memory, without waiting";
  let description = [{
    Each of `parts` blocks brings one `part`, and may leave it in row
    `first + part` of `rows`. Whichever comes last adds all, from the last part
    to the first, and runs the body. The blocks count themselves in an element
    of `counters`, which starts as zero. A single part touches neither memref.

    ```mlir
    tile.join %partial : tensor<128x64xf32> part %p of %n
        in %rows[%first] : memref<?x8192xf32>
        count %counters[%tile] : memref<1x?xi32> {
    ^bb0(%sum: tensor<128x64xf32>):
      ...
    }
    ```
  }];
  let arguments = (ins Variadic<Tile_Tile>:$partials, I32:$part, I32:$parts,
    Tile_Matrix:$rows, I32:$first, Tile_Matrix:$counters, I32:$counter);
  let assemblyFormat = [{
    $partials `:` type($partials) `part` $part `of` $parts
    `in` $rows `[` $first `]` `:` type($rows)
    `count` $counters `[` $counter `]` `:` type($counters)
    attr-dict-with-keyword $region
  }];
}

//===----------------------------------------------------------------------===//
// Pipeline level
//===----------------------------------------------------------------------===//

def Tile_SendOp : Tile_DeviceOp<"send"> {
  let summary = "Starts to copy registers into a buffer of another block";
  let description = [{
    The receiver differs from this block only in `tile.block_rank 2`, which is
    `rank` there. Its mbarrier counts the bytes. Values lie in the order of
    registers and threads, for `tile.receive` with the same type.

    ```mlir
    tile.send %part, %buffer to %rank signal %full
        : tensor<128x16xf32, #part>, !buffer
    ```
  }];
  let arguments = (ins Tile_SpreadTile:$value, Tile_BufferType:$buffer,
                       I32:$rank, Tile_MBarriersType:$barrier);
  let assemblyFormat = [{
    $value `,` $buffer `to` $rank `signal` $barrier attr-dict `:` type($value)
    `,` qualified(type($buffer))
  }];
  let hasVerifier = 1;
}

def Tile_ReceiveOp : Tile_DeviceOp<"receive"> {
  let summary = "Reads what a `tile.send` has left in a buffer";
  let description = [{
    ```mlir
    %part = tile.receive %buffer : !buffer -> tensor<128x16xf32, #part>
    ```
  }];
  let arguments = (ins Arg<Tile_BufferType, "", [MemRead]>:$buffer);
  let results = (outs Tile_SpreadTile:$result);
  let assemblyFormat = [{
    $buffer attr-dict `:` qualified(type($buffer)) `->` type($result)
  }];
  let hasVerifier = 1;
}

def Tile_StashOp : Tile_DeviceOp<"stash"> {
  let summary = "Writes registers to a row in device memory";
  let description = [{
    Values lie in the order of registers and threads, from column `offset` on,
    for `tile.unstash` with the same type. The memref starts on 16 bytes.

    ```mlir
    tile.stash %part, %rows[%row] offset 0
        : tensor<128x64xf32, #acc>, memref<?x8192xf32>
    ```
  }];
  let arguments = (ins Tile_SpreadTile:$value,
    Arg<Tile_Matrix, "", [MemWrite]>:$rows, I32:$row, I64Attr:$offset);
  let assemblyFormat = [{
    $value `,` $rows `[` $row `]` `offset` $offset attr-dict `:` type($value)
    `,` type($rows)
  }];
  let hasVerifier = 1;
}

def Tile_UnstashOp : Tile_DeviceOp<"unstash"> {
  let summary = "Reads what a `tile.stash` has left in a row";
  let description = [{
    ```mlir
    %part = tile.unstash %rows[%row] offset 0
        : memref<?x8192xf32> -> tensor<128x64xf32, #acc>
    ```
  }];
  let arguments = (ins Arg<Tile_Matrix, "", [MemRead]>:$rows, I32:$row,
                       I64Attr:$offset);
  let results = (outs Tile_SpreadTile:$result);
  let assemblyFormat = [{
    $rows `[` $row `]` `offset` $offset attr-dict `:` type($rows) `->`
    type($result)
  }];
  let hasVerifier = 1;
}

def Tile_CountOp : Tile_DeviceOp<"count"> {
  let summary = "Reads a counter in device memory, once for the role";
  let description = [{
    With `arrive`, it also adds 1. What the role wrote before is then visible
    to each role that reads a later count. The old count reaches all threads
    through the first word of `buffer`.

    ```mlir
    %before = tile.count arrive %counters[%tile] via %word
        : memref<1x?xi32>, !tile.buffer<1x4xi32, row_major, swizzle = 16>
    ```
  }];
  let arguments = (ins Tile_Matrix:$counters, I32:$counter,
                       Tile_BufferType:$buffer, UnitAttr:$arrive);
  let results = (outs I32:$result);
  let assemblyFormat = [{
    (`arrive` $arrive^)? $counters `[` $counter `]` `via` $buffer attr-dict `:`
    type($counters) `,` qualified(type($buffer))
  }];
  let hasVerifier = 1;
}

//===----------------------------------------------------------------------===//
// Thread level
//===----------------------------------------------------------------------===//

def Tile_StoreAsyncOp : Tile_Op<"store_async"> {
  let summary = "`st.async`, which NVVM lacks";
  let description = [{
    Stores 4, 8 or 16 bytes in another block, and counts them on an mbarrier of
    that block. The op becomes inline PTX last.

    ```mlir
    tile.store_async %address, %barrier, %x, %y : !llvm.ptr<7>, !llvm.ptr<7>, i32, i32
    ```
  }];
  let arguments = (ins LLVM_PointerInAddressSpace<7>:$address,
    LLVM_PointerInAddressSpace<7>:$barrier,
    Variadic<AnyTypeOf<[I32, I64]>>:$words);
  let assemblyFormat = "operands attr-dict `:` type(operands)";
  let hasVerifier = 1;
}
