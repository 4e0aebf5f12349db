//===- NarrowTypes.h - i4, fp4 and E8M0 in bytes ----------------*- C++ -*-===//

#ifndef TILEGEMM_CONVERSION_LINALGTOTILE_NARROWTYPES_H
#define TILEGEMM_CONVERSION_LINALGTOTILE_NARROWTYPES_H

#include "mlir/IR/BuiltinOps.h"

namespace tilegemm::tile {

/// Whether `type` is i4, f4E2M1FN or f8E8M0FNU.
bool isHeldInByte(mlir::Type type);

/// Makes tensors and memrefs of those types ones of i8, with an element in the
/// low bits of each, and spells out the conversions to wider floats.
void holdNarrowTypesInBytes(mlir::ModuleOp module);

} // namespace tilegemm::tile

#endif // TILEGEMM_CONVERSION_LINALGTOTILE_NARROWTYPES_H
