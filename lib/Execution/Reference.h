//===- Reference.h - What a function should compute -------------*- C++ -*-===//
//
// A reference is made for one set of inputs, and owes nothing to our compiler.
// Tensors are numbered through the arguments, and then the results.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_EXECUTION_REFERENCE_H
#define TILEGEMM_EXECUTION_REFERENCE_H

#include "Execution/ErrorMap.h"
#include "Execution/MatmulForm.h"
#include "Execution/Tolerance.h"

#include <vector>

namespace tilegemm::exec {

/// The inputs of a run, which must outlive its reference.
struct ReferenceInputs {
  llvm::ArrayRef<HostTensor> arguments;
  /// Of the arguments and the results.
  llvm::ArrayRef<Placement> placements;
  DataKind data;
  Shortcuts shortcuts = {};
  /// The smallest tile under test.
  TileSize tile = {};
};

/// Printed as "topic: result 0: fields".
struct Note {
  llvm::StringRef topic;
  unsigned tensor;
  std::string fields;
};

class Reference {
public:
  virtual ~Reference() = default;

  /// Every result is written. An argument that is not must stay as it was.
  virtual bool writes(unsigned tensor) const = 0;

  /// Says what is wrong with a written tensor; empty if it is right.
  virtual std::string findErrors(unsigned tensor, const HostTensor &observed,
                                 TileSize tile) const = 0;

  /// Whether there is only one right answer.
  virtual bool isExact() const = 0;

  /// What is checked, and how closely.
  virtual std::vector<Note> getNotes() const { return {}; }
};

/// Up to this many multiply-adds, every element of a matmul is computed.
inline constexpr int64_t kExhaustiveLimit = int64_t(1) << 28;

/// Plain loops in f64, and Freivalds' test beyond `exhaustiveLimit`.
std::unique_ptr<Reference>
createMatmulReference(const MatmulForm &form, const ReferenceInputs &inputs,
                      int64_t exhaustiveLimit = kExhaustiveLimit);

/// Describes the elements that `isRight` refuses, with the tensor as matrices
/// of its last two dimensions. Both functions take a row-major index.
std::string
judgeTensor(const HostTensor &observed, llvm::ArrayRef<int64_t> expectedShape,
            TileSize tile, llvm::function_ref<bool(int64_t)> isRight,
            llvm::function_ref<std::optional<double>(int64_t)> getExpected);

/// Describes the elements whose bits differ.
std::string compareTensors(const HostTensor &observed,
                           const HostTensor &expected, TileSize tile);

} // namespace tilegemm::exec

#endif // TILEGEMM_EXECUTION_REFERENCE_H
