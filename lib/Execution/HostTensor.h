//===- HostTensor.h - Tensors in host memory --------------------*- C++ -*-===//
//
// A HostTensor is always compact and row-major. A Placement says how the same
// elements lie in the memory that a function is given.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_EXECUTION_HOSTTENSOR_H
#define TILEGEMM_EXECUTION_HOSTTENSOR_H

#include "Execution/Elements.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SmallVector.h"

#include <memory>
#include <optional>
#include <string>

namespace tilegemm::exec {

using Shape = llvm::SmallVector<int64_t, 4>;

/// The product of the sizes; INT64_MAX if it is larger than that.
int64_t countElements(llvm::ArrayRef<int64_t> shape);
Shape getCompactStrides(llvm::ArrayRef<int64_t> shape);
/// Such as "13x41".
std::string formatShape(llvm::ArrayRef<int64_t> shape);

struct Placement {
  ElementType type;
  Shape shape;
  Shape strides;
  /// Elements from an aligned address to the first element.
  int64_t offset = 0;
  /// The bits of a scalar argument, which stays in the host's memory. Its
  /// value may decide sizes, so it is part of the plan of a call.
  std::optional<int64_t> scalar = std::nullopt;
  /// The scalar is an i1.
  bool isFlag = false;
  Narrow narrow = Narrow::None;

  /// Elements from the first to just past the last; saturates.
  int64_t getSpan() const;
};

class HostTensor {
public:
  /// Leaves the elements uninitialised.
  HostTensor(ElementType type, llvm::ArrayRef<int64_t> shape);
  HostTensor clone() const;

  ElementType getType() const { return type; }
  llvm::ArrayRef<int64_t> getShape() const { return shape; }
  int64_t size() const { return countElements(shape); }
  int64_t getByteSize() const { return size() * getBytes(type); }

  /// The address of the element with this row-major index.
  std::byte *data(int64_t index = 0) {
    return bytes.get() + index * getBytes(type);
  }
  const std::byte *data(int64_t index = 0) const {
    return bytes.get() + index * getBytes(type);
  }

  double get(int64_t index) const;
  void set(int64_t index, double value);
  bool isPoison(int64_t index) const;

private:
  ElementType type;
  Shape shape;
  std::unique_ptr<std::byte[]> bytes;
};

/// Calls `body(begin, end)` on all cores, for the consecutive ranges of `grain`
/// indices below `count`.
void parallelForRanges(int64_t count, int64_t grain,
                       llvm::function_ref<void(int64_t, int64_t)> body);

/// Copies the elements of `shape` between two strided layouts.
void copyStrided(ElementType type, llvm::ArrayRef<int64_t> shape, std::byte *to,
                 llvm::ArrayRef<int64_t> toStrides, const std::byte *from,
                 llvm::ArrayRef<int64_t> fromStrides);

} // namespace tilegemm::exec

#endif // TILEGEMM_EXECUTION_HOSTTENSOR_H
