//===- Plan.h - A call that has been thought through ------------*- C++ -*-===//
//
// Python decides once, for each set of shapes, strides and types, which program
// runs on which views. What is left for every call is here: addresses, scalars,
// allocation and the launch.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_PYTHON_PLAN_H
#define TILEGEMM_PYTHON_PLAN_H

#include "Operands.h"

#include "tilegemm/CAPI/Compiler.h"

#include <memory>
#include <vector>

namespace tilegemm::python {

using Program = std::shared_ptr<TileGemmProgram>;

/// Raises the exception for a failure, with `names` for the arguments' numbers.
void check(TileGemmStatus status, const std::vector<std::string> &names = {});

template <typename Function>
TileGemmStatus withoutGil(Function function) {
  nb::gil_scoped_release release;
  return function();
}

/// An argument or a result of a program, as a part of a source. The sources are
/// the operands of the call, and then the arrays that it allocates.
struct View {
  std::string name;
  size_t source;
  DLDataType dtype;
  std::vector<int64_t> shape, strides;
  int64_t byteOffset;
};

/// What a call passes to the runtime.
class Binding {
public:
  Binding(TileGemmDevice *device, const std::vector<View> &views,
          const std::vector<Operand> &sources);
  const DLTensor *data() const { return tensors.data(); }

private:
  std::vector<DLTensor> tensors;
  std::vector<uint64_t> scalars;
};

struct Plan {
  /// Appends what it allocates to `sources`.
  nb::object run(std::vector<Operand> &sources) const;

  Program program;
  TileGemmDevice *device;
  /// The program's arguments, then its results.
  std::vector<View> views;
  /// Each returns a new array. With a workspace, the last is for that, and has
  /// room to align it.
  std::vector<nb::object> allocators;
  size_t workspaceBytes;
  /// Returns the stream, where the exchange API does not tell it.
  nb::object getStream;
  /// Takes the sources and gives the call's value. With None, that is the first
  /// array that was allocated.
  nb::object finish;
};

std::vector<std::string> getNames(const std::vector<View> &views);

} // namespace tilegemm::python

#endif // TILEGEMM_PYTHON_PLAN_H
