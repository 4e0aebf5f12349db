//===- PipelineLevel.td - Buffers and concurrency ----------*- tablegen -*-===//

defvar Tile_Count = ConfinedAttr<I64Attr, [IntMinValue<1>, IntMaxValue<1024>]>;
defvar Tile_Pending = ConfinedAttr<I64Attr, [IntMinValue<0>, IntMaxValue<63>]>;

//===----------------------------------------------------------------------===//
// Buffers
//===----------------------------------------------------------------------===//

def Tile_AllocOp : Tile_Op<"alloc", [HasParent<"LaunchOp">]> {
  let summary = "Consecutive buffers in shared memory";
  let description = [{
    Gives the first of `count` buffers, which live as long as the block.
    Allocation fills in the byte offset.

    ```mlir
    %buffers = tile.alloc 4 at 0 : !tile.buffer<128x64xf16, row_major, swizzle = 128>
    ```
  }];
  let arguments = (ins Tile_Count:$count, OptionalAttr<I64Attr>:$offset);
  let results = (outs Res<Tile_BufferType, "", [MemAlloc]>:$result);
  let assemblyFormat = [{
    $count (`at` $offset^)? attr-dict `:` qualified(type($result))
  }];
}

def Tile_SlotOp : Tile_DeviceOp<"slot",
    [Pure, AllTypesMatch<["first", "result"]>]> {
  let summary = "One of the buffers of a `tile.alloc`";
  let description = [{
    ```mlir
    %buffer = tile.slot %buffers[%i] : !tile.buffer<128x64xf16, row_major, swizzle = 128>
    ```
  }];
  let arguments = (ins Tile_BufferType:$first, I32:$index);
  let results = (outs Tile_BufferType:$result);
  let assemblyFormat = [{
    $first `[` $index `]` attr-dict `:` qualified(type($result))
  }];
}

def Tile_ReadOp : Tile_DeviceOp<"read"> {
  let summary = "Reads a window of a buffer into registers";
  let description = [{
    ```mlir
    %x = tile.read %buffer[0, 16] : !buffer -> tensor<128x16xf16, #a>
    ```
  }];
  let arguments = (ins Arg<Tile_BufferType, "", [MemRead]>:$buffer,
    ConfinedAttr<DenseI64ArrayAttr, [DenseArrayCount<2>]>:$offsets);
  let results = (outs Tile_Tile:$result);
  let assemblyFormat = [{
    $buffer `` $offsets attr-dict `:` qualified(type($buffer)) `->` type($result)
  }];
  let hasVerifier = 1;
}

def Tile_WriteOp : Tile_DeviceOp<"write"> {
  let summary = "Writes registers to a buffer";
  let description = [{
    ```mlir
    tile.write %y, %buffer : tensor<128x64xf16, #part>, !buffer
    ```
  }];
  let arguments = (ins Tile_SpreadTile:$value,
                       Arg<Tile_BufferType, "", [MemWrite]>:$buffer);
  let assemblyFormat = [{
    $value `,` $buffer attr-dict `:` type($value) `,` qualified(type($buffer))
  }];
  let hasVerifier = 1;
}

def Tile_CopyInOp : Tile_DeviceOp<"copy_in", [AttrSizedOperandSegments]> {
  let summary = "Starts to copy a tile of a matrix into a buffer";
  let description = [{
    The asynchronous form of `tile.fetch`. Its buffer comes from
    `tile.ring.acquire`, and the copy ends with that slot's commit. Once rings
    are lowered, a TMA copy is issued by one thread and signals an mbarrier,
    and other copies end with `tile.copy_in_wait`. With `half`, the copy fills
    only the left (0) or right (1) half of the buffer's columns. With
    `evict_first`, what TMA reads is the first to leave L2.

    ```mlir
    tile.copy_in %a[%m, %k], %buffer using tma multicast [1] signal %full[%i]
        : memref<?x?xf16>, !buffer
    ```
  }];
  let arguments = (ins Tile_Matrix:$matrix, Variadic<Index>:$indices,
    Tile_BufferType:$buffer, Tile_CopyKind:$kind,
    OptionalAttr<DenseI64ArrayAttr>:$multicast, UnitAttr:$tf32,
    Optional<Tile_MBarriersType>:$barriers, Optional<I32>:$barrier_index,
    OptionalAttr<ConfinedAttr<I32Attr, [IntMinValue<0>, IntMaxValue<1>]>>:$half,
    UnitAttr:$evict_first);
  let assemblyFormat = [{
    $matrix `[` $indices `]` `,` $buffer (`half` $half^)? `using` $kind
    (`multicast` $multicast^)? (`evict_first` $evict_first^)?
    (`signal` $barriers^ `[` $barrier_index `]`)?
    attr-dict `:` type($matrix) `,` qualified(type($buffer))
  }];
  let hasVerifier = 1;
}

def Tile_CopyInCommitOp : Tile_DeviceOp<"copy_in_commit"> {
  let summary = "Closes a group of this thread's `cp_async` copies";
  let description = [{
    ```mlir
    tile.copy_in_commit
    ```
  }];
  let assemblyFormat = "attr-dict";
}

def Tile_CopyInWaitOp : Tile_DeviceOp<"copy_in_wait"> {
  let summary = "Waits for all but this thread's latest groups of copies";
  let description = [{
    ```mlir
    tile.copy_in_wait pending 2
    ```
  }];
  let arguments = (ins Tile_Pending:$pending);
  let assemblyFormat = "`pending` $pending attr-dict";
}

def Tile_CopyOutOp : Tile_DeviceOp<"copy_out"> {
  let summary = "Starts to copy a buffer into a matrix, with TMA";
  let description = [{
    One thread issues the copy, inside `tile.elect`. Alignment is as for
    `tile.fetch`, and elements outside the matrix are dropped. With
    `evict_first`, what it writes is the first to leave L2.

    ```mlir
    tile.copy_out %buffer, %d[%m, %n] : !buffer, memref<?x?xf16>
    ```
  }];
  let arguments = (ins Tile_BufferType:$buffer, Tile_Matrix:$matrix,
                       Variadic<Index>:$indices, UnitAttr:$evict_first);
  let assemblyFormat = [{
    $buffer `,` $matrix `[` $indices `]` (`evict_first` $evict_first^)?
    attr-dict `:` qualified(type($buffer)) `,` type($matrix)
  }];
  let hasVerifier = 1;
}

def Tile_CopyOutWaitOp : Tile_DeviceOp<"copy_out_wait"> {
  let summary = "Waits until all but the latest copies have read their buffers";
  let description = [{
    ```mlir
    tile.copy_out_wait pending 1
    ```
  }];
  let arguments = (ins Tile_Pending:$pending);
  let assemblyFormat = "`pending` $pending attr-dict";
}

def Tile_MmaWaitOp : Tile_DeviceOp<"mma_wait",
    [RangedTypesMatchWith<"the results have the accumulators' types",
                          "accumulators", "results", "$_self">]> {
  let summary = "Waits for all but the latest asynchronous products";
  let description = [{
    Accumulators whose products have ended pass through it, so that no use of
    them can move above the wait.

    ```mlir
    tile.mma_wait pending 1
    %done = tile.mma_wait %acc : tensor<128x256xf32, #acc> pending 0
    ```
  }];
  let arguments = (ins Variadic<Tile_SpreadTile>:$accumulators,
                       Tile_Pending:$pending);
  let results = (outs Variadic<Tile_SpreadTile>:$results);
  let assemblyFormat = [{
    ($accumulators^ `:` type($accumulators))? `pending` $pending attr-dict
  }];
}

//===----------------------------------------------------------------------===//
// Rings
//===----------------------------------------------------------------------===//

def Tile_RingAllocOp : Tile_Op<"ring.alloc", [HasParent<"LaunchOp">]> {
  let summary = "A queue of slots between copies and their readers";
  let description = [{
    Slots are filled and read in order, so ring ops take no position: the
    producer repeats acquire and commit, and the consumer wait and release.
    `lookahead` is how many slots a skewed loop fills before it reads the first.

    ```mlir
    %ring = tile.ring.alloc : !tile.ring<4 x [!buffer_a, !buffer_b]>
    ```
  }];
  let arguments = (ins DefaultValuedAttr<Tile_Pending, "0">:$lookahead);
  let results = (outs Res<Tile_RingType, "", [MemAlloc]>:$result);
  let assemblyFormat = [{
    (`lookahead` $lookahead^)? attr-dict `:` qualified(type($result))
  }];
}

class Tile_RingOp<string mnemonic, list<Trait> traits = []>
    : Tile_DeviceOp<"ring." # mnemonic, traits # [
        PredOpTrait<"the ring comes from 'tile.ring.alloc'",
          CPred<"$_op.getOperand(0).getDefiningOp<RingAllocOp>()">>]> {
  let arguments = (ins Tile_RingType:$ring);
  let assemblyFormat = "$ring attr-dict `:` qualified(type($ring))";
}

def Tile_GivesSlot : RangedTypesMatchWith<"the results are the ring's buffers",
  "ring", "buffers", "::llvm::cast<RingType>($_self).getBuffers()">;

def Tile_RingAcquireOp : Tile_RingOp<"acquire", [Tile_GivesSlot]> {
  let summary = "Waits until the next slot is free, and gives its buffers";
  let description = [{
    `after_wait` promises that the same threads have passed a `tile.ring.wait`
    or another acquire since the slot was released, which saves a barrier.

    ```mlir
    %a, %b = tile.ring.acquire %ring : !ring
    ```
  }];
  let arguments = (ins Tile_RingType:$ring, UnitAttr:$after_wait);
  let results = (outs Variadic<Tile_BufferType>:$buffers);
  let assemblyFormat = [{
    $ring (`after_wait` $after_wait^)? attr-dict `:` qualified(type($ring))
  }];
}

def Tile_RingCommitOp : Tile_RingOp<"commit"> {
  let summary = "Hands over the acquired slot, once its copies have landed";
  let description = [{
    ```mlir
    tile.ring.commit %ring : !ring
    ```
  }];
}

def Tile_RingWaitOp : Tile_RingOp<"wait", [Tile_GivesSlot]> {
  let summary = "Waits until the next slot is full, and gives its buffers";
  let description = [{
    `pending` promises that at least so many later commits have been made, which
    need not be waited for.

    ```mlir
    %a, %b = tile.ring.wait %ring pending 2 : !ring
    ```
  }];
  let arguments = (ins Tile_RingType:$ring,
                       DefaultValuedAttr<Tile_Pending, "0">:$pending);
  let results = (outs Variadic<Tile_BufferType>:$buffers);
  let assemblyFormat = [{
    $ring (`pending` $pending^)? attr-dict `:` qualified(type($ring))
  }];
}

def Tile_RingReleaseOp : Tile_RingOp<"release"> {
  let summary = "Frees the oldest slot that was waited for";
  let description = [{
    Where a role fills the ring by multicast, it ends only once every slot has
    been released.

    ```mlir
    tile.ring.release %ring : !ring
    ```
  }];
}

def Tile_RingSkipOp : Tile_RingOp<"skip"> {
  let summary = "Passes over slots that another team waits for and releases";
  let description = [{
    The team must hold no slot. Its next `tile.ring.wait` must come after the
    other team's waits for these, as turns ensure: an mbarrier tells only
    neighbouring laps apart.

    ```mlir
    tile.ring.skip %ring by %steps : !ring
    ```
  }];
  let arguments = (ins Tile_RingType:$ring, I32:$count);
  let assemblyFormat = "$ring `by` $count attr-dict `:` qualified(type($ring))";
}

//===----------------------------------------------------------------------===//
// Threads and barriers
//===----------------------------------------------------------------------===//

def Tile_RoleOp : Tile_Op<"role", [HasParent<"LaunchOp">, NoRegionArguments,
                                   NoTerminator, SingleBlock]> {
  let summary = "Code that only some of the block's warps run";
  let description = [{
    Adjacent roles run at the same time, and take the block's warps in order.
    Tiles inside a role are spread over its threads alone. With `registers`, the
    warps trade their registers for that many a thread.

    With `teams`, the warps form that many equal groups, and each runs the body
    as if it were a role of its own.

    ```mlir
    tile.role warps 8 teams 2 registers 232 { ... }
    tile.role warps 4 registers 40 { ... }
    ```
  }];
  let arguments = (ins
    ConfinedAttr<I64Attr, [IntMinValue<1>, IntMaxValue<32>]>:$warps,
    DefaultValuedAttr<ConfinedAttr<I64Attr, [IntMinValue<1>, IntMaxValue<32>]>,
                      "1">:$teams,
    OptionalAttr<I64Attr>:$registers);
  let regions = (region SizedRegion<1>:$region);
  let skipDefaultBuilders = 1;
  let builders = [OpBuilder<(ins "int64_t":$warps,
                                 "std::optional<int64_t>":$registers)>];
  let assemblyFormat = [{
    `warps` $warps (`teams` $teams^)? (`registers` $registers^)?
    attr-dict-with-keyword $region
  }];
  let hasVerifier = 1;
}

class Tile_TeamOp<string mnemonic, list<Trait> traits = []>
    : Tile_Op<mnemonic, traits # [
        PredOpTrait<"it is inside a role with several teams",
          CPred<"$_op.getParentOfType<RoleOp>() && "
                "$_op.getParentOfType<RoleOp>().getTeams() > 1">>]> {
  let assemblyFormat = "attr-dict";
}

def Tile_TeamIdOp : Tile_TeamOp<"team_id", [Pure]> {
  let summary = "The number of this team in its role";
  let description = [{
    ```mlir
    %team = tile.team_id
    ```
  }];
  let results = (outs I32:$result);
}

def Tile_TurnWaitOp : Tile_TeamOp<"turn.wait"> {
  let summary = "Waits until the previous team passes the turn";
  let description = [{
    What that team did before it passed the turn is then visible. The first team
    follows the last. Each `tile.turn.pass` needs one wait, before the next.

    ```mlir
    tile.turn.wait
    ```
  }];
}

def Tile_TurnPassOp : Tile_TeamOp<"turn.pass"> {
  let summary = "Lets the next team go on, without waiting for it";
  let description = [{
    ```mlir
    tile.turn.pass
    ```
  }];
}

def Tile_ElectOp : Tile_DeviceOp<"elect",
    [NoRegionArguments, NoTerminator, RecursiveMemoryEffects, SingleBlock]> {
  let summary = "Code that one thread of the role runs, always the same one";
  let description = [{
    ```mlir
    tile.elect {
      tile.copy_out_wait pending 0
    }
    ```
  }];
  let regions = (region SizedRegion<1>:$region);
  let skipDefaultBuilders = 1;
  let builders = [OpBuilder<(ins)>];
  let assemblyFormat = "attr-dict-with-keyword $region";
}

def Tile_SyncOp : Tile_DeviceOp<"sync"> {
  let summary = "A barrier for the role's threads, or for the whole cluster";
  let description = [{
    With `async_fence`, what the threads wrote to shared memory before it also
    becomes visible to TMA and `wgmma`.

    ```mlir
    tile.sync async_fence
    tile.sync cluster
    ```
  }];
  let arguments = (ins UnitAttr:$cluster, UnitAttr:$async_fence);
  let assemblyFormat = [{
    oilist(`cluster` $cluster | `async_fence` $async_fence) attr-dict
  }];
}

def Tile_MBarrierAllocOp : Tile_Op<"mbarrier.alloc", [HasParent<"LaunchOp">]> {
  let summary = "Allocates and initialises mbarriers";
  let description = [{
    Each completes a phase after `arrivals` arrivals. They are ready for use
    after the next `tile.sync`.

    ```mlir
    %empty = tile.mbarrier.alloc 4 arrivals 2
    ```
  }];
  let arguments = (ins Tile_Count:$count, Tile_Count:$arrivals,
                       OptionalAttr<I64Attr>:$offset);
  let results = (outs Res<Tile_MBarriersType, "", [MemAlloc]>:$result);
  let assemblyFormat = "$count `arrivals` $arrivals (`at` $offset^)? attr-dict";
}

def Tile_MBarrierWaitOp : Tile_DeviceOp<"mbarrier.wait"> {
  let summary = "Waits until the phase of this parity has completed";
  let description = [{
    ```mlir
    tile.mbarrier.wait %full[%i] parity %phase
    ```
  }];
  let arguments = (ins Tile_MBarriersType:$barriers, I32:$index, I32:$parity);
  let assemblyFormat = "$barriers `[` $index `]` `parity` $parity attr-dict";
}

def Tile_MBarrierExpectOp : Tile_DeviceOp<"mbarrier.expect"> {
  let summary = "Arrives, and makes the phase wait for copied bytes as well";
  let description = [{
    ```mlir
    tile.mbarrier.expect %full[%i] bytes 49152
    ```
  }];
  let arguments = (ins Tile_MBarriersType:$barriers, I32:$index,
    ConfinedAttr<I64Attr, [IntMinValue<0>, IntMaxValue<1048575>]>:$bytes);
  let assemblyFormat = "$barriers `[` $index `]` `bytes` $bytes attr-dict";
}

def Tile_MBarrierArriveOp : Tile_DeviceOp<"mbarrier.arrive"> {
  let summary = "Arrives once for each warp or warpgroup";
  let description = [{
    Each `per` threads (32 or 128) arrive once on this block's barrier. With
    `peers`, they arrive instead on that of every block in a bit mask; the list
    has a mask for each block of the cluster.

    ```mlir
    tile.mbarrier.arrive %empty[%i] per 128 peers [3, 3]
    ```
  }];
  let arguments = (ins Tile_MBarriersType:$barriers, I32:$index, I64Attr:$per,
                       OptionalAttr<DenseI64ArrayAttr>:$peers);
  let assemblyFormat = [{
    $barriers `[` $index `]` `per` $per (`peers` $peers^)? attr-dict
  }];
  let hasVerifier = 1;
}
