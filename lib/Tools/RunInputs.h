//===- RunInputs.h - The arguments that gemm-run is given -------*- C++ -*-===//
//
// Reads the --input flags, and tells which sizes they leave open.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_TOOLS_RUNINPUTS_H
#define TILEGEMM_TOOLS_RUNINPUTS_H

#include "Execution/Signature.h"

namespace tilegemm {

class RunInputs {
public:
  /// Takes a flag for each of the first arguments, and draws the other scalars
  /// from `seed`. A flag's shape and strides must fit the argument's type.
  static llvm::Expected<RunInputs> read(std::vector<exec::TensorType> types,
                                        llvm::ArrayRef<std::string> flags,
                                        uint64_t seed);

  /// Whether the argument has sizes, or is an index, that nobody gave.
  bool isOpen(size_t index) const;
  bool hasOpenSizes() const;
  /// Fails if any argument is open.
  llvm::Expected<std::vector<exec::Placement>> placeAll() const;

  llvm::ArrayRef<exec::TensorSpec> getSpecs() const { return specs; }
  /// For each argument, the contents of its file if it has one.
  std::vector<std::optional<exec::HostTensor>> takeContents() {
    return std::move(contents);
  }

private:
  llvm::Error readNext(llvm::StringRef flag, uint64_t seed);
  llvm::Expected<exec::Placement> placeArgument(size_t index) const;

  std::vector<exec::TensorType> types;
  std::vector<exec::TensorSpec> specs;
  std::vector<std::optional<exec::HostTensor>> contents;
};

} // namespace tilegemm

#endif // TILEGEMM_TOOLS_RUNINPUTS_H
