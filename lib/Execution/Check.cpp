//===- Check.cpp - Judging the memory after a run -------------------------===//
//
// Tensors come back one at a time, to keep the host's memory small.
//
//===----------------------------------------------------------------------===//

#include "Execution/Check.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace tilegemm;
using namespace tilegemm::exec;

Expected<std::vector<std::string>> exec::findFaults(const CallPlan &plan,
                                                    const Operands &operands,
                                                    ArrayRef<HostTensor> inputs,
                                                    const Reference &reference,
                                                    TileSize tile) {
  std::vector<std::string> faults;
  auto checkGuards = [&](StringRef name, const DeviceTensor::Contents &memory) {
    if (memory.damagedGuardBytes > 0)
      faults.push_back(
          formatv("{0}: {1} bytes outside its elements were overwritten, the "
                  "first at byte {2} from its start",
                  name, memory.damagedGuardBytes, memory.firstDamage));
  };

  for (size_t i = 0; i < plan.tensors.size(); ++i) {
    Expected<DeviceTensor::Contents> memory = operands[i].load();
    if (!memory)
      return memory.takeError();
    bool isWritten = reference.writes(i);
    std::string errors = isWritten
                             ? reference.findErrors(i, memory->elements, tile)
                             : compareTensors(memory->elements, inputs[i], {});
    if (!errors.empty())
      faults.push_back(plan.getName(i) +
                       (isWritten ? ": " : " must not change, but ") + errors);
    checkGuards(plan.getName(i), *memory);
  }

  Expected<DeviceTensor::Contents> workspace = operands.getWorkspace().load();
  if (!workspace)
    return workspace.takeError();
  checkGuards("the workspace", *workspace);
  return faults;
}
