//===- TileTypes.td - Buffers, rings and barriers ----------*- tablegen -*-===//

#ifndef TILEGEMM_DIALECT_TILE_IR_TILETYPES_TD
#define TILEGEMM_DIALECT_TILE_IR_TILETYPES_TD

include "tilegemm/Dialect/Tile/IR/TileAttrs.td"

class Tile_Type<string name, string typeMnemonic>
    : TypeDef<Tile_Dialect, name> {
  let mnemonic = typeMnemonic;
}

def Tile_BufferType : Tile_Type<"Buffer", "buffer"> {
  let summary = "a tile in shared memory";
  let description = [{
    The contiguous dimension is cut into panels that are `swizzle` bytes wide
    (16, 32, 64 or 128). Panels follow each other, and the 16-byte chunks of
    each are XOR-swizzled. This is the one arrangement that TMA, `wgmma` and
    `ldmatrix` all accept without bank conflicts.

    ```mlir
    !tile.buffer<64x256xf16, row_major, swizzle = 128>
    ```

    has the layout `(64, (64, 4)):(64, (1, 4096))`.

    With `atom = 32` or `64`, the swizzle moves that many bytes as one, which
    suits warps that take as many from each line. Only threads can copy, read
    and write such a buffer; TMA and `wgmma` cannot.
  }];
  let parameters = (ins "int64_t":$rows, "int64_t":$columns,
                        "::mlir::Type":$elementType, "Order":$order,
                        "int64_t":$swizzleBytes, "int64_t":$atomBytes);
  let builders = [
    // Takes the widest panels that divide `unit` elements of the contiguous
    // dimension.
    TypeBuilderWithInferredContext<(ins "::tilegemm::TileShape":$shape,
      "::mlir::Type":$elementType, "int":$contiguousDim, "int64_t":$unit)>
  ];
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    TileShape getShape() const { return {getRows(), getColumns()}; }
    int getContiguousDim() const { return static_cast<int>(getOrder()); }
    /// The elements across a panel.
    int64_t getPanelWidth() const;
    /// From (row, column) to bytes, before the swizzle.
    Layout getByteLayout() const;
    Swizzle getSwizzle() const {
      return Swizzle::forRowBytes(getSwizzleBytes(), getAtomBytes());
    }
    BufferType withAtomBytes(int64_t bytes) const;
    /// The type of half of the columns; null unless each half has whole panels
    /// and whole swizzle patterns.
    BufferType getHalf() const;
    int64_t getBytes() const;
    /// The swizzle follows address bits, so a buffer starts on its period.
    int64_t getAlignment() const { return getSwizzle().period(); }
    /// The distance between consecutive buffers of this type.
    int64_t getPitch() const;
  }];
}

def Tile_RingType : Tile_Type<"Ring", "ring"> {
  let summary = "a queue of slots in shared memory";
  let description = [{
    Each slot holds one buffer of each listed type.

    ```mlir
    !tile.ring<4 x [!tile.buffer<128x64xf16, row_major, swizzle = 128>]>
    ```
  }];
  let parameters = (ins "int64_t":$slots,
                        ArrayRefParameter<"::mlir::Type">:$buffers);
  let assemblyFormat = "`<` $slots `x` ` ` `[` $buffers `]` `>`";
  let genVerifyDecl = 1;
}

def Tile_MBarriersType : Tile_Type<"MBarriers", "mbarriers"> {
  let summary = "an array of mbarriers in shared memory";
}

def Tile_Element : Type<CPred<"::tilegemm::tile::isElementType($_self)">,
  "f16, bf16, f32, f64, f8E4M3FN, f8E5M2, i8, i16, i32 or i64">;

def Tile_Tile : Type<CPred<"::tilegemm::tile::isTileType($_self)">,
  "a tile: a static tensor of rank 2, with no encoding or a fragment of its shape",
  "::mlir::RankedTensorType">;

def Tile_SpreadTile : Type<And<[Tile_Tile.predicate,
    CPred<"::llvm::cast<::mlir::RankedTensorType>($_self).getEncoding()">]>,
  "a tile with a fragment", "::mlir::RankedTensorType">;

def Tile_TileOrBuffer : AnyTypeOf<[Tile_Tile, Tile_BufferType]>;

def Tile_Matrix : Type<CPred<"::tilegemm::tile::isMatrixType($_self)">,
  "a strided memref of rank 2 to 5 with a supported element type",
  "::mlir::MemRefType">;

def Tile_Offsets : Type<CPred<"::tilegemm::tile::isOffsetsType($_self)">,
  "a strided memref of rank 1 with elements of i32", "::mlir::MemRefType">;

def Tile_LevelAttr : ConfinedAttr<TypeAttr, [AttrConstraint<
  CPred<"::tilegemm::tile::isLevelType("
        "::llvm::cast<::mlir::TypeAttr>($_self).getValue())">,
  "which is si4, ui4, si8 or ui8">]>;

class Tile_Extents<int least> : ConfinedAttr<DenseI64ArrayAttr, [
  DenseArrayCount<2>, AttrConstraint<
    CPred<"::llvm::all_of("
          "::llvm::cast<::mlir::DenseI64ArrayAttr>($_self).asArrayRef(), "
          "[](int64_t size) { return size >= " # least # " && size < (1 << 30); })">,
    "from " # least # " to below 2^30">]>;
def Tile_BlockAttr : Tile_Extents<1>;

def Tile_DimAttr : ConfinedAttr<I32Attr, [IntMinValue<0>, IntMaxValue<1>]>;

#endif // TILEGEMM_DIALECT_TILE_IR_TILETYPES_TD
