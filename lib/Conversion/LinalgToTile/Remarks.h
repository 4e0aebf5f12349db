//===- Remarks.h - What was fused, and what was not -------------*- C++ -*-===//

#ifndef TILEGEMM_CONVERSION_LINALGTOTILE_REMARKS_H
#define TILEGEMM_CONVERSION_LINALGTOTILE_REMARKS_H

#include "Conversion/LinalgToTile/Fusion.h"

namespace tilegemm::tile {

void remarkOnPlan(const Plan &plan);
/// Says that `subject` costs a kernel of its own or a trip through memory.
void remarkUnfused(mlir::Location loc, const llvm::Twine &subject,
                   llvm::StringRef reason);

} // namespace tilegemm::tile

#endif // TILEGEMM_CONVERSION_LINALGTOTILE_REMARKS_H
