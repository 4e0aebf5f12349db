//===- TileAttrs.td - Schedules and layouts ----------------*- tablegen -*-===//

#ifndef TILEGEMM_DIALECT_TILE_IR_TILEATTRS_TD
#define TILEGEMM_DIALECT_TILE_IR_TILEATTRS_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "tilegemm/Dialect/Tile/IR/TileBase.td"

class Tile_Enum<string name, string summary, list<I32EnumAttrCase> cases>
    : I32EnumAttr<name, summary, cases> {
  let cppNamespace = Tile_Dialect.cppNamespace;
}

def Tile_MmaKind : Tile_Enum<"MmaKind", "the instruction that multiplies", [
  I32EnumAttrCase<"Wgmma", 0, "wgmma">,
  I32EnumAttrCase<"MmaSync", 1, "mma_sync">,
  I32EnumAttrCase<"Fma", 2, "fma">]>;

def Tile_CopyKind : Tile_Enum<"CopyKind", "how tiles reach shared memory", [
  I32EnumAttrCase<"Tma", 0, "tma">,
  I32EnumAttrCase<"CpAsync", 1, "cp_async">,
  I32EnumAttrCase<"Plain", 2, "plain">]>;

def Tile_RolesKind : Tile_Enum<"RolesKind", "which warps copy", [
  I32EnumAttrCase<"Specialized", 0, "specialized">,
  I32EnumAttrCase<"Uniform", 1, "uniform">,
  I32EnumAttrCase<"PingPong", 2, "ping_pong">]>;

def Tile_WorkKind : Tile_Enum<"WorkKind", "how blocks get their tiles", [
  I32EnumAttrCase<"Persistent", 0, "persistent">,
  I32EnumAttrCase<"Grid", 1, "grid">,
  I32EnumAttrCase<"StreamK", 2, "stream_k">]>;

def Tile_OperandsKind : Tile_Enum<"OperandsKind", "which operand is A", [
  I32EnumAttrCase<"Straight", 0, "straight">,
  I32EnumAttrCase<"Swapped", 1, "swapped">]>;

def Tile_BandsKind : Tile_Enum<"BandsKind", "what a group of tiles is", [
  I32EnumAttrCase<"Rows", 0, "rows">,
  I32EnumAttrCase<"Columns", 1, "columns">]>;

def Tile_EvictKind : Tile_Enum<"EvictKind", "what leaves L2 first", [
  I32EnumAttrCase<"None", 0, "none">,
  I32EnumAttrCase<"A", 1, "a">,
  I32EnumAttrCase<"B", 2, "b">,
  I32EnumAttrCase<"Both", 3, "both">,
  I32EnumAttrCase<"Results", 4, "results">]>;

def Tile_StartKind : Tile_Enum<"StartKind", "how early a kernel prepares", [
  I32EnumAttrCase<"Plain", 0, "plain">,
  I32EnumAttrCase<"Prefetch", 1, "prefetch">,
  I32EnumAttrCase<"Exclusive", 2, "exclusive">,
  I32EnumAttrCase<"Dependent", 3, "dependent">]>;

def Tile_StoreKind : Tile_Enum<"StoreKind", "how results reach memory", [
  I32EnumAttrCase<"Tma", 0, "tma">,
  I32EnumAttrCase<"Coalesced", 1, "coalesced">,
  I32EnumAttrCase<"Direct", 2, "direct">]>;

def Tile_Order : Tile_Enum<"Order", "which dimension is contiguous", [
  I32EnumAttrCase<"ColumnMajor", 0, "column_major">,
  I32EnumAttrCase<"RowMajor", 1, "row_major">]>;

def Tile_ReduceKind : Tile_Enum<"ReduceKind", "how elements combine", [
  I32EnumAttrCase<"Add", 0, "add">,
  I32EnumAttrCase<"Max", 1, "max">]>;

class Tile_Attr<string name, string attrMnemonic>
    : AttrDef<Tile_Dialect, name> {
  let mnemonic = attrMnemonic;
}

class Tile_SizesField<string summary>
    : OptionalParameter<"::mlir::DenseI64ArrayAttr", summary>;
class Tile_Field<string type, string summary>
    : OptionalParameter<"std::optional<" # type # ">", summary>;

def Tile_ScheduleAttr : Tile_Attr<"Schedule", "schedule"> {
  let summary = "How a product is mapped to the GPU";
  let description = [{
    States the hierarchy from the cluster down to the instruction, and the way
    that data moves through it. Any field may be left out;
    `-tile-select-schedule` completes the rest, and checks the whole against the
    target.

    ```mlir
    #tile.schedule<cluster = [2, 1], block = [128, 256, 64], warp = [64, 256],
                   mma = wgmma, copy = tma, stages = 4, roles = specialized,
                   work = persistent, group = 8, epilogue = [128, 64],
                   store = tma>
    ```
  }];
  let parameters = (ins
    Tile_SizesField<"blocks in a cluster, along M and N">:$cluster,
    Tile_SizesField<"a block's tile: M, N and K">:$block,
    Tile_SizesField<"a warp's or warpgroup's share: M and N">:$warp,
    Tile_Field<"MmaKind", "wgmma, mma_sync or fma">:$mma,
    Tile_Field<"CopyKind", "tma, cp_async or plain">:$copy,
    Tile_Field<"int64_t", "slots in the ring">:$stages,
    Tile_Field<"RolesKind", "specialized, uniform or ping_pong">:$roles,
    Tile_Field<"WorkKind", "persistent, grid or stream_k">:$work,
    Tile_Field<"int64_t", "rows of clusters that advance together">:$group,
    Tile_SizesField<"the subtile that is stored at a time">:$epilogue,
    Tile_Field<"StoreKind", "tma, coalesced or direct">:$store,
    Tile_Field<"int64_t", "parts of K, each summed by its own block">:$split,
    Tile_Field<"OperandsKind", "straight or swapped">:$operands,
    Tile_Field<"BandsKind", "rows or columns">:$bands,
    Tile_Field<"EvictKind", "none, a, b, both or results">:$evict,
    Tile_Field<"StartKind", "plain, prefetch, exclusive or dependent">:$start);
  let builders = [
    // Leaves out every other field.
    AttrBuilder<(ins "::mlir::DenseI64ArrayAttr":$block), [{
      return $_get($_ctxt, ::mlir::DenseI64ArrayAttr(), block,
                   ::mlir::DenseI64ArrayAttr(), std::nullopt, std::nullopt,
                   std::nullopt, std::nullopt, std::nullopt, std::nullopt,
                   ::mlir::DenseI64ArrayAttr(), std::nullopt, std::nullopt,
                   std::nullopt, std::nullopt, std::nullopt, std::nullopt);
    }]>
  ];
  let assemblyFormat = "`<` struct(params) `>`";
  let genVerifyDecl = 1;
}

def Tile_InstructionAttr : Tile_Attr<"Instruction", "instruction"> {
  let summary = "A multiply instruction and its M, N and K";
  let description = [{
    ```mlir
    #tile.instruction<wgmma [64, 256, 16]>
    ```
  }];
  let parameters = (ins "MmaKind":$kind, "int64_t":$m, "int64_t":$n,
                        "int64_t":$k);
  let assemblyFormat = "`<` $kind ` ` `[` $m `,` $n `,` $k `]` `>`";
}

def Tile_FragmentAttr : Tile_Attr<"Fragment", "fragment"> {
  let summary = "Which thread holds which element of a tile";
  let description = [{
    The encoding of a tile in registers: two shape:stride layouts, whose strides
    are `[rows, columns]`. Value `v` of thread `t` is the element at
    `threads(t) + values(v)`. This is the accumulator of `mma.m16n8k16`:

    ```mlir
    #tile.fragment<threads = (4, 8):([0, 2], [1, 0]),
                   values = (2, 2):([0, 1], [8, 0])>
    ```

    Each element appears once, except that threads which differ only in a digit
    of stride `[0, 0]` hold copies.
  }];
  let parameters = (ins "::tilegemm::Fragment":$fragment);
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
}

#endif // TILEGEMM_DIALECT_TILE_IR_TILEATTRS_TD
