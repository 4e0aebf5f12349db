//===- ThreadLevel.td - What upstream lacks for a thread ---*- tablegen -*-===//

def Tile_SharedMemoryOp : Tile_Op<"shared_memory", [Pure]> {
  let summary = "The start of the block's shared memory";
  let description = [{
    It is aligned to 1024 bytes.

    ```mlir
    %base = tile.shared_memory : !llvm.ptr<3>
    ```
  }];
  let results = (outs LLVM_PointerInAddressSpace<3>:$result);
  let assemblyFormat = "attr-dict `:` qualified(type($result))";
}

def Tile_AsMemRefOp : Tile_Op<"as_memref", [Pure]> {
  let summary = "The elements at an address, for an NVGPU op";
  let description = [{
    A swizzled address is no memref index, so threads work with pointers.

    ```mlir
    %row = tile.as_memref %address : !llvm.ptr<3> -> memref<8xf16, 3>
    ```
  }];
  let arguments = (ins LLVM_AnyPointer:$address);
  let results = (outs AnyStaticShapeMemRef:$result);
  let assemblyFormat = [{
    $address attr-dict `:` qualified(type($address)) `->` type($result)
  }];
  let hasVerifier = 1;
}

def Tile_PinOp : Tile_Op<"pin", [SameOperandsAndResultType]> {
  let summary = "Its operand, which no use can take before this point";
  let description = [{
    LLVM takes `wgmma` to be synchronous, and would move uses of an accumulator
    above the wait for it.

    ```mlir
    %ready = tile.pin %accumulator : f32
    ```
  }];
  let arguments = (ins AnyTypeOf<[F32, I32]>:$value);
  let results = (outs AnyTypeOf<[F32, I32]>:$result);
  let assemblyFormat = "$value attr-dict `:` type($result)";
}

def Tile_MmaSyncOp : Tile_Op<"mma_sync", [AttrSizedOperandSegments]> {
  let summary = "The forms of `mma.sync` that `nvvm.mma.sync` rejects";
  let description = [{
    These are m16n8k32 on fp8, packed in i32 with f32 sums, and m16n8k4, k8 and
    k16 on f64. Registers are in the order of the PTX instruction. The op
    becomes inline PTX only when it is serialised, so the simulator sees it.

    ```mlir
    %d:4 = tile.mma_sync [16, 8, 4] f64(%a0, %a1) f64(%b0) (%c0, %c1, %c2, %c3)
        : (f64, f64, f64, f64, f64, f64, f64) -> (f64, f64, f64, f64)
    ```
  }];
  let arguments = (ins Variadic<AnyTypeOf<[I32, F64]>>:$a,
    Variadic<AnyTypeOf<[I32, F64]>>:$b, Variadic<AnyTypeOf<[F32, F64]>>:$c,
    ConfinedAttr<DenseI64ArrayAttr, [DenseArrayCount<3>]>:$shape,
    TypeAttr:$a_type, TypeAttr:$b_type);
  let results = (outs Variadic<AnyTypeOf<[F32, F64]>>:$d);
  let assemblyFormat = [{
    $shape $a_type `(` $a `)` $b_type `(` $b `)` ` ` `(` $c `)` attr-dict `:`
    functional-type(operands, results)
  }];
  let hasVerifier = 1;
}

def Tile_WgmmaOp : Tile_Op<"wgmma", [AllTypesMatch<["sums", "result"]>]> {
  let summary = "`wgmma.mma_async` with A in registers, which NVVM lacks";
  let description = [{
    Multiplies 64 rows, 32 bytes deep, by the matrix that a descriptor names. N
    is twice the number of sums. The types are f16, bf16, tf32, fp8, si8 or ui8.
    `transposed` says that B is contiguous along N, and `overwrite` that the
    sums start from zero. Fences and waits are as for `nvvm.wgmma.mma_async`;
    the fence must also follow whatever computes A. Like `tile.mma_sync`, the op
    becomes inline PTX last.

    ```mlir
    %next = tile.wgmma %sums, bf16(%a0, %a1, %a2, %a3), bf16(%descriptor)
        transposed : !llvm.struct<(f32, f32, f32, f32)>
    ```
  }];
  let arguments = (ins LLVM_AnyStruct:$sums, Variadic<I32>:$a, I64:$b,
    TypeAttr:$a_type, TypeAttr:$b_type, UnitAttr:$transposed,
    UnitAttr:$overwrite);
  let results = (outs LLVM_AnyStruct:$result);
  let assemblyFormat = [{
    $sums `,` $a_type `(` $a `)` `,` $b_type `(` $b `)`
    oilist(`transposed` $transposed | `overwrite` $overwrite) attr-dict `:`
    type($result)
  }];
  let hasVerifier = 1;
}
