//===- Signature.h - What a function takes and returns ----------*- C++ -*-===//
//
// A signature holds the tensors' types as the IR has them. Joined with what the
// user says of a tensor, each gives a placement.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_EXECUTION_SIGNATURE_H
#define TILEGEMM_EXECUTION_SIGNATURE_H

#include "Execution/HostTensor.h"
#include "llvm/Support/Error.h"

#include <optional>
#include <vector>

namespace tilegemm::exec {

enum class ScalarKind { Number, Flag, Index };

/// Sizes, strides and the offset may be TILEGEMM_DYNAMIC.
struct TensorType {
  ElementType element;
  Shape shape;
  /// Absent for a compact row-major layout.
  std::optional<Shape> strides = std::nullopt;
  int64_t offset = 0;
  /// Set for a scalar, which counts as a tensor of rank 0. A flag is held as an
  /// i8, and an index as an i64.
  std::optional<ScalarKind> scalar = std::nullopt;
  Narrow narrow = Narrow::None;

  bool operator==(const TensorType &) const = default;
};

struct Signature {
  std::vector<TensorType> arguments, results;

  bool operator==(const Signature &) const = default;
};

/// The value of an --input or --output flag, such as
/// "13x41,strides=64x1,offset=1" or "y.npy,offset=1". Each part is optional.
struct TensorSpec {
  std::string path;
  std::optional<Shape> shape, strides;
  std::optional<int64_t> offset;
  /// The bits of a scalar.
  std::optional<int64_t> scalar;
};

/// Parses sizes such as "13x41".
std::optional<Shape> parseShape(llvm::StringRef text);
llvm::Expected<TensorSpec> parseTensorSpec(llvm::StringRef text);

/// Fills in what `type` leaves open from `spec`, or else compactly. Errors
/// continue a sentence that starts with the tensor's name.
llvm::Expected<Placement> place(const TensorType &type, const TensorSpec &spec);

} // namespace tilegemm::exec

#endif // TILEGEMM_EXECUTION_SIGNATURE_H
