//===- Operands.h - The memory of a call ------------------------*- C++ -*-===//
//
// The arguments, results and workspace that a compiled function runs on.
// Tensors are numbered through the arguments, and then the results.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_EXECUTION_OPERANDS_H
#define TILEGEMM_EXECUTION_OPERANDS_H

#include "Execution/DeviceTensor.h"

#include <vector>

namespace tilegemm::exec {

/// What a function needs in order to run on some arguments.
struct CallPlan {
  std::vector<Placement> tensors;
  size_t numArguments;
  size_t workspaceBytes = 0;

  /// Such as "argument 1" or "result 0".
  std::string getName(size_t tensor) const;
  /// The bytes of all elements.
  int64_t countBytes() const;
  /// Fails unless the host has room for each tensor, its image and what comes
  /// back, and for so many bytes more for each element.
  llvm::Error checkHostMemory(int64_t extraElementBytes) const;
};

/// Queries `entry`. Each result starts at its offset, in elements, from an
/// aligned address.
llvm::Expected<CallPlan> planCall(TileGemmEntry entry, TileGemmDevice *device,
                                  llvm::ArrayRef<Placement> arguments,
                                  llvm::ArrayRef<int64_t> resultOffsets);

class Operands {
public:
  /// The `copies` of each tensor share one workspace.
  static llvm::Expected<Operands>
  allocate(TileGemmDevice *device, const CallPlan &plan, int64_t copies = 1);

  /// Stores the arguments, and poisons the results and the workspace.
  llvm::Error reset(llvm::ArrayRef<HostTensor> arguments);

  /// Gives the workspace this size, and poisons it.
  llvm::Error resetWorkspace(size_t bytes);
  size_t getWorkspaceBytes() const { return plan.workspaceBytes; }

  llvm::Error launch(TileGemmEntry entry, void *stream = nullptr,
                     int64_t copy = 0) const;

  DeviceTensor &operator[](size_t tensor) { return tensors[tensor]; }
  const DeviceTensor &operator[](size_t tensor) const {
    return tensors[tensor];
  }
  const DeviceTensor &getWorkspace() const { return tensors.back(); }

private:
  Operands(TileGemmDevice *device, const CallPlan &plan)
      : device(device), plan(plan) {}

  TileGemmDevice *device;
  CallPlan plan;
  /// The workspace comes last.
  std::vector<DeviceTensor> tensors;
};

} // namespace tilegemm::exec

#endif // TILEGEMM_EXECUTION_OPERANDS_H
