//===- SharedLaunch.h - Functions that hold a shared launch -----*- C++ -*-===//

#ifndef TILEGEMM_CONVERSION_HOSTTOLLVM_SHAREDLAUNCH_H
#define TILEGEMM_CONVERSION_HOSTTOLLVM_SHAREDLAUNCH_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace tilegemm::tile {

/// Marks a function that `tile-share-launches` made, which gets no entry. The
/// value is the name of its first caller.
constexpr llvm::StringLiteral kSharedLaunchAttrName = "tilegemm.launch_of";

inline bool isSharedLaunch(mlir::func::FuncOp func) {
  return func->hasAttrOfType<mlir::StringAttr>(kSharedLaunchAttrName);
}

/// The name of the user's function that `func` is, or was taken from.
inline llvm::StringRef getOriginalName(mlir::func::FuncOp func) {
  auto name = func->getAttrOfType<mlir::StringAttr>(kSharedLaunchAttrName);
  return name ? name.getValue() : func.getName();
}

} // namespace tilegemm::tile

#endif // TILEGEMM_CONVERSION_HOSTTOLLVM_SHAREDLAUNCH_H
