//===- MathToNVVM.h - Math ops as instructions and calls --------*- C++ -*-===//

#ifndef TILEGEMM_CONVERSION_THREADSTOBINARY_MATHTONVVM_H
#define TILEGEMM_CONVERSION_THREADSTOBINARY_MATHTONVVM_H

#include "mlir/Conversion/LLVMCommon/TypeConverter.h"

namespace tilegemm::tile {

/// Lowers what tile-expand-math leaves of the `math` dialect, and `arith.remf`.
void populateMathToNVVMPatterns(const mlir::LLVMTypeConverter &converter,
                                mlir::RewritePatternSet &patterns);

} // namespace tilegemm::tile

#endif // TILEGEMM_CONVERSION_THREADSTOBINARY_MATHTONVVM_H
