//===- RowSums.h - The kernel behind zero points ----------------*- C++ -*-===//

#ifndef TILEGEMM_CONVERSION_LINALGTOTILE_ROWSUMS_H
#define TILEGEMM_CONVERSION_LINALGTOTILE_ROWSUMS_H

#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace tilegemm::tile {

/// Launches a program on tiles that sums each row of the i8 `matrix` into
/// `sums`, which is a single column of i32.
void buildRowSums(mlir::ImplicitLocOpBuilder &b, mlir::Value matrix,
                  bool isUnsigned, mlir::Value sums);

} // namespace tilegemm::tile

#endif // TILEGEMM_CONVERSION_LINALGTOTILE_ROWSUMS_H
