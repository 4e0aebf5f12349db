//===- Target.cpp - What each GPU can do ----------------------------------===//

#include "Target/Target.h"

#include "mlir/IR/BuiltinOps.h"
#include "tilegemm/Dialect/Tile/IR/Tile.h"

using namespace mlir;
using namespace tilegemm;

constexpr int64_t kKiB = 1024;
constexpr unsigned kAmpere = kCpAsync | kWideMma;
constexpr unsigned kHopper = kAmpere | kFp8Mma | kTallF64Mma | kStMatrix;

constexpr Target kTargets[] = {
    {"sm_75", 75, 70, 64 * kKiB, 40, 0},
    {"sm_80", 80, 71, 163 * kKiB, 108, kAmpere},
    {"sm_86", 86, 71, 99 * kKiB, 82, kAmpere},
    {"sm_89", 89, 84, 99 * kKiB, 128, kAmpere | kFp8Mma},
    {"sm_90a", 90, 86, 227 * kKiB, 132, kHopper | kTma | kWgmma | kSetMaxNReg},
    {"sm_100", 100, 86, 227 * kKiB, 148, kHopper | kTma},
    {"sm_120", 120, 87, 99 * kKiB, 170, kHopper},
};

ArrayRef<Target> tilegemm::getTargets() { return kTargets; }

const Target *tilegemm::findTarget(StringRef name) {
  for (const Target &target : kTargets)
    if (target.name == name)
      return &target;
  return nullptr;
}

const Target *tilegemm::findTarget(StringRef name, Location loc) {
  if (const Target *target = findTarget(name))
    return target;
  InFlightDiagnostic error = emitError(loc, "unknown target '")
                             << name << "'; the targets are ";
  llvm::interleaveComma(kTargets, error,
                        [&](const Target &target) { error << target.name; });
  return nullptr;
}

const Target *tilegemm::getTarget(Operation *op) {
  auto module = isa<ModuleOp>(op) ? op : op->getParentOfType<ModuleOp>();
  auto name =
      module->getAttrOfType<StringAttr>(tile::TileDialect::kTargetAttrName);
  if (name)
    return findTarget(name.getValue(), module->getLoc());
  emitError(module->getLoc(),
            "no target is given, and the module has no 'tile.target'");
  return nullptr;
}
