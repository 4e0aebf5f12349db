//===- Operands.h - Python objects as DLPack tensors ------------*- C++ -*-===//

#ifndef TILEGEMM_PYTHON_OPERANDS_H
#define TILEGEMM_PYTHON_OPERANDS_H

#include <nanobind/nanobind.h>

#include "tilegemm/Runtime/Runtime.h"

#include <string>

namespace tilegemm::python {
namespace nb = nanobind;

struct ExchangeApi;

/// Sets the function that tells how objects of a type are read. It returns a
/// capsule with DLPack's C exchange API or None, a function that exports an
/// object where there is no such API, and a function that tells whether
/// gradients are being recorded, if the type is one of PyTorch's.
void setImporter(nb::object importer);

/// A tensor, a scalar or None. It borrows the object.
struct Operand {
  enum Kind : uint8_t { None, Integer, Float, Bytes, Tensor };
  /// Reasons that a tensor is more, or less, than its memory.
  enum Flag : uint8_t { ReadOnly = 1, NeedsGradient = 2, Negated = 4 };

  /// Without `inspect`, `flags` may miss some.
  explicit Operand(nb::handle object, bool inspect = true);

  char *getData() const {
    return static_cast<char *>(tensor.data) + tensor.byte_offset;
  }
  /// Appends all that may matter for a plan, which leaves out values and all of
  /// an address but its alignment.
  void appendKey(std::string &key) const;
  /// The stream that the tensor's framework works on. Needs `exchange`.
  void *getCurrentStream() const;

  nb::handle object;
  Kind kind = None;
  uint8_t flags = 0;
  DLTensor tensor = {nullptr, {kDLCPU, 0}, 0, {}, nullptr, nullptr, 0};
  const ExchangeApi *exchange = nullptr;

private:
  void readCapsule(nb::handle exported);

  /// Keeps `tensor` valid.
  nb::object capsule;
};

} // namespace tilegemm::python

#endif // TILEGEMM_PYTHON_OPERANDS_H
