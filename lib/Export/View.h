//===- View.h - A memref as formulas ----------------------------*- C++ -*-===//

#ifndef TILEGEMM_EXPORT_VIEW_H
#define TILEGEMM_EXPORT_VIEW_H

#include "Export/Formula.h"

#include "tilegemm/Dialect/Tile/IR/Tile.h"

namespace tilegemm::formula {

/// A memref's descriptor. Where its type has a number, so has the view.
class View {
public:
  /// `fields` are the base address, the offset, the sizes and the strides.
  View(mlir::MemRefType type, llvm::ArrayRef<Formula> fields);
  static View getCompact(mlir::MemRefType type, Formula address,
                         llvm::ArrayRef<Formula> sizes);

  llvm::ArrayRef<Formula> getFields() const { return fields; }
  llvm::ArrayRef<Formula> getSizes() const {
    return getFields().slice(2, type.getRank());
  }
  llvm::ArrayRef<Formula> getStrides() const {
    return getFields().take_back(type.getRank());
  }
  /// Of the first element.
  Formula getAddress() const;

  /// Its address, type, sizes and strides.
  llvm::json::Object describe() const;
  /// The result of `op` on this view.
  Formula test(tile::IsAlignedOp op) const;
  /// The arguments of `cuTensorMapEncodeTiled` for `op` on this view.
  llvm::json::Object describe(tile::TensorMapOp op) const;

private:
  mlir::MemRefType type;
  llvm::SmallVector<Formula> fields;
};

/// As MLIR spells it.
std::string getName(mlir::Type type);

} // namespace tilegemm::formula

#endif // TILEGEMM_EXPORT_VIEW_H
