//===- HostLevel.td - Checks, tensor maps and launches -----*- tablegen -*-===//

def Tile_IsAlignedOp : Tile_HostOp<"is_aligned", [Pure]> {
  let summary = "Whether 16-byte accesses along a dimension suit a matrix";
  let description = [{
    True if the dimension has stride 1, and the address, that dimension's length
    and the other strides are multiples of 16 bytes. `dim` is 0 for columns that
    are contiguous, and 1 for rows.

    ```mlir
    %fast = tile.is_aligned %a along 1 : memref<?x?xf16>
    ```
  }];
  let arguments = (ins Tile_Matrix:$matrix,
    Tile_DimAttr:$dim);
  let results = (outs I1:$result);
  let assemblyFormat = "$matrix `along` $dim attr-dict `:` type($matrix)";
}

def Tile_RequireAlignedOp : Tile_HostOp<"require_aligned",
    [AllTypesMatch<["matrix", "result"]>]> {
  let summary = "A matrix for which `tile.is_aligned` holds, or an error";
  let description = [{
    Kernels use TMA and wide accesses only on the result of this op. Written by
    hand, it does away with the kernels for other alignments.

    ```mlir
    %fast = tile.require_aligned %a along 1 : memref<?x?xf16>
    ```
  }];
  let arguments = (ins Tile_Matrix:$matrix,
    Tile_DimAttr:$dim);
  let results = (outs Tile_Matrix:$result);
  let assemblyFormat = "$matrix `along` $dim attr-dict `:` type($matrix)";
}

def Tile_RequireEqualOp : Tile_HostOp<"require_equal"> {
  let summary = "Fails the call, showing both numbers, if they differ";
  let description = [{
    ```mlir
    tile.require_equal %k_of_a, %k_of_b, "arguments 0 and 1 disagree on K"
    ```
  }];
  let arguments = (ins Index:$lhs, Index:$rhs, StrAttr:$message);
  let assemblyFormat = "$lhs `,` $rhs `,` $message attr-dict";
  let hasCanonicalizeMethod = 1;
}

def Tile_RequireDisjointOp : Tile_HostOp<"require_disjoint"> {
  let summary = "Fails the call if a written memref overlaps itself or another";
  let description = [{
    With `or_same`, the two may also be exactly the same view.

    ```mlir
    tile.require_disjoint %d, %c or_same : memref<?x?xf32>, memref<?x?xf32>
    ```
  }];
  let arguments = (ins AnyStridedMemRef:$written,
                       Optional<AnyStridedMemRef>:$other, UnitAttr:$or_same);
  let assemblyFormat = [{
    $written (`,` $other^)? (`or_same` $or_same^)? attr-dict `:` type(operands)
  }];
}

def Tile_TensorMapOp : Tile_HostOp<"tensor_map", [NoMemoryEffect]> {
  let summary = "Describes a matrix to TMA";
  let description = [{
    A copy moves a `box` of rows and columns. The contiguous dimension `dim`
    becomes the map's innermost. A kernel that uses the result receives the map
    by value.

    ```mlir
    %map = tile.tensor_map %a along 1 box [128, 64] swizzle 128 : memref<?x?xf16>
    ```
  }];
  let arguments = (ins Tile_Matrix:$matrix,
    Tile_DimAttr:$dim,
    ConfinedAttr<DenseI64ArrayAttr, [DenseArrayCount<2>]>:$box,
    I64Attr:$swizzle_bytes, UnitAttr:$tf32);
  let results = (outs LLVM_PointerInAddressSpace<0>:$result);
  let assemblyFormat = [{
    $matrix `along` $dim `box` $box `swizzle` $swizzle_bytes attr-dict `:`
    type($matrix)
  }];
}

def Tile_DispatchOp : Tile_HostOp<"dispatch",
    [DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "A `tile.launch` whose body has become a kernel";
  let description = [{
    `kernel` names a function in the `gpu.module` or `gpu.binary` `module`. A
    `dependent` kernel may start before the one ahead of it has ended, since it
    waits for that itself.

    ```mlir
    tile.dispatch "matmul" in @kernels persistent clusters(%count)
        cluster_size(2) threads(384) shared_bytes(229440) (%map : !llvm.ptr)
    ```
  }];
  let arguments = (ins StrAttr:$kernel, FlatSymbolRefAttr:$module,
    Index:$clusters, Variadic<LLVM_Type>:$parameters, UnitAttr:$persistent,
    I32Attr:$cluster_size, I32Attr:$threads, I32Attr:$shared_bytes,
    OptionalAttr<Tile_ScheduleAttr>:$schedule, UnitAttr:$dependent);
  let assemblyFormat = [{
    $kernel `in` $module (`persistent` $persistent^)? (`dependent` $dependent^)?
    `clusters` `(` $clusters `)`
    `cluster_size` `(` $cluster_size `)` `threads` `(` $threads `)`
    `shared_bytes` `(` $shared_bytes `)`
    (` ` `(` $parameters^ `:` type($parameters) `)`)? attr-dict
  }];
}
