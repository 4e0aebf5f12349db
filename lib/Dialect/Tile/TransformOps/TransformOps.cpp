//===- TransformOps.cpp - Ops for the transform dialect -------------------===//

#include "Dialect/Tile/TransformOps/TransformOps.h"
#include "Dialect/Tile/IR/Marks.h"

#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"
#include "mlir/Dialect/Transform/IR/TransformDialect.h"
#include "mlir/Dialect/Transform/Interfaces/TransformInterfaces.h"
#include "tilegemm/Dialect/Tile/IR/Tile.h"

using namespace mlir;
using namespace tilegemm::tile;

/// With its `#tile.schedule`, which the default form would leave out.
static ParseResult parseSchedule(OpAsmParser &parser, ScheduleAttr &schedule) {
  return parser.parseAttribute(schedule);
}

static void printSchedule(OpAsmPrinter &printer, Operation *,
                          ScheduleAttr schedule) {
  printer.printAttribute(schedule);
}

#define GET_OP_CLASSES
#include "TransformOps.h.inc"
#define GET_OP_CLASSES
#include "TransformOps.cpp.inc"

DiagnosedSilenceableFailure
SetScheduleOp::applyToOne(transform::TransformRewriter &rewriter,
                          Operation *payload,
                          transform::ApplyToEachResultList &results,
                          transform::TransformState &state) {
  auto product = dyn_cast<linalg::LinalgOp>(payload);
  if (!product || product.getNumReductionLoops() == 0) {
    DiagnosedSilenceableFailure error =
        emitSilenceableError() << "expected a linalg op with a reduction";
    error.attachNote(payload->getLoc()) << "the payload op";
    return error;
  }
  rewriter.modifyOpInPlace(payload, [&] {
    payload->setDiscardableAttr(kScheduleAttrName, getSchedule());
  });
  return DiagnosedSilenceableFailure::success();
}

void SetScheduleOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  transform::onlyReadsHandle(getTargetMutable(), effects);
  transform::modifiesPayload(effects);
}

namespace {
struct TileExtension : transform::TransformDialectExtension<TileExtension> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(TileExtension)

  using Base::Base;

  void init() {
    declareDependentDialect<TileDialect>();
    registerTransformOps<SetScheduleOp>();
  }
};
} // namespace

void tilegemm::tile::registerTransformOps(DialectRegistry &registry) {
  registry.addExtensions<TileExtension>();
}
