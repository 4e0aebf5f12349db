//===- TileBase.td - The tile dialect ----------------------*- tablegen -*-===//

#ifndef TILEGEMM_DIALECT_TILE_IR_TILEBASE_TD
#define TILEGEMM_DIALECT_TILE_IR_TILEBASE_TD

include "mlir/IR/OpBase.td"

def Tile_Dialect : Dialect {
  let name = "tile";
  let cppNamespace = "::tilegemm::tile";
  let summary = "Matrix products and their schedules, from problem to threads";
  let description = [{
    The dialect has four levels. Each prints, parses and verifies, and the
    pipeline accepts a module at any of them.

    | Level | Meaning | Ops |
    |---|---|---|
    | Problem | The mathematics and its schedule | `gemm`, `elementwise` |
    | Tile | A sequential program on whole tiles | `launch`, `for_tiles`, `load`, `repeat`, `offset`, `store`, `fill`, `iota`, `mma`, `map`, `unpack`, `reduce`, `slice`, `stack`, `convert`, `fetch` |
    | Pipeline | Buffers and concurrency | `alloc`, `copy_in`, `copy_out`, `read`, `write`, `ring.*`, `mbarrier.*`, `role`, `elect`, `sync`, `mma_wait` |
    | Thread | What one thread does | `shared_memory`, `as_memref`, `pin`, `mma_sync`, `wgmma`, among upstream's ops |

    A matrix in device memory is a strided `memref`, whose last two dimensions
    are rows and columns; transposition is a matter of strides. A tile in
    registers is a `tensor` of rank 2, and a tile in shared memory is a
    `!tile.buffer`.

    A module may carry `tile.target`, such as `"sm_90a"`, and `tile.version`,
    the version of this format. That is 1, also where it is left out.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::LLVM::LLVMDialect"
  ];
  let useDefaultAttributePrinterParser = 1;
  let useDefaultTypePrinterParser = 1;
  let hasOperationAttrVerify = 1;
  let hasRegionArgAttrVerify = 1;
  let extraClassDeclaration = [{
    static constexpr int64_t kFormatVersion = 1;
    static constexpr ::llvm::StringLiteral kTargetAttrName = "tile.target";
    static constexpr ::llvm::StringLiteral kVersionAttrName = "tile.version";
    /// Marks a function's memref argument that its kernels write.
    static constexpr ::llvm::StringLiteral kWrittenAttrName = "tile.written";

  private:
    void registerAttributes();
    void registerTypes();

  public:
  }];
}

class Tile_Op<string mnemonic, list<Trait> traits = []>
    : Op<Tile_Dialect, mnemonic, traits>;

/// An op that runs on the device, somewhere inside a `tile.launch`.
class Tile_DeviceOp<string mnemonic, list<Trait> traits = []>
    : Tile_Op<mnemonic, traits # [
        PredOpTrait<"it is inside a 'tile.launch'",
                    CPred<"::tilegemm::tile::isInLaunch(&$_op)">>]>;

/// An op that runs on the host.
class Tile_HostOp<string mnemonic, list<Trait> traits = []>
    : Tile_Op<mnemonic, traits # [
        PredOpTrait<"it is outside any 'tile.launch'",
                    CPred<"!::tilegemm::tile::isInLaunch(&$_op)">>]>;

#endif // TILEGEMM_DIALECT_TILE_IR_TILEBASE_TD
