//===- TransformOps.td - Ops for the transform dialect -----*- tablegen -*-===//

include "mlir/Dialect/Transform/IR/TransformDialect.td"
include "mlir/Dialect/Transform/Interfaces/TransformInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Tile_Schedule
    : Attr<CPred<"::llvm::isa<::tilegemm::tile::ScheduleAttr>($_self)">,
           "a #tile.schedule"> {
  let storageType = "::tilegemm::tile::ScheduleAttr";
  let returnType = storageType;
  let convertFromStorage = "$_self";
}

def SetScheduleOp : Op<Transform_Dialect, "tile.set_schedule",
    [TransformOpInterface, TransformEachOpTrait,
     DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let cppNamespace = "::tilegemm::tile";
  let summary = "Attaches a schedule to linalg products";
  let description = [{
    Sets `tile.schedule` on each op of `target`, in place of any that it had.
    The handle stays valid. An op that is no linalg op with a reduction is a
    silenceable failure.

    ```mlir
    transform.tile.set_schedule #tile.schedule<stages = 3> on %matmul
        : !transform.any_op
    ```
  }];
  let arguments = (ins TransformHandleTypeInterface:$target,
                       Tile_Schedule:$schedule);
  let assemblyFormat =
      "custom<Schedule>($schedule) `on` $target attr-dict `:` type($target)";
  let extraClassDeclaration = [{
    ::mlir::DiagnosedSilenceableFailure
    applyToOne(::mlir::transform::TransformRewriter &rewriter,
               ::mlir::Operation *payload,
               ::mlir::transform::ApplyToEachResultList &results,
               ::mlir::transform::TransformState &state);
  }];
}
