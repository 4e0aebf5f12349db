//===- Legality.cpp - Which schedules a product can have ------------------===//

#include "Tuning/Legality.h"

#include "Target/Resources.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;
using llvm::Error;

/// Registers for addresses, counters and the epilogue, at the very least.
constexpr int64_t kSpareRegisters = 24;
constexpr int64_t kMaxClusterSize = 8;

std::optional<Schedule> Schedule::fromAttr(ScheduleAttr attr) {
  if (!attr || !attr.getCluster() || !attr.getBlock() || !attr.getWarp() ||
      !attr.getMma() || !attr.getCopy() || !attr.getStages() ||
      !attr.getRoles() || !attr.getWork() || !attr.getGroup() ||
      !attr.getEpilogue() || !attr.getStore())
    return std::nullopt;
  auto shape = [](ArrayRef<int64_t> sizes) {
    return TileShape{sizes[0], sizes[1]};
  };
  return Schedule{shape(attr.getCluster()),
                  shape(attr.getBlock()),
                  attr.getBlock()[2],
                  shape(attr.getWarp()),
                  *attr.getMma(),
                  *attr.getCopy(),
                  *attr.getStages(),
                  *attr.getRoles(),
                  *attr.getWork(),
                  *attr.getGroup(),
                  shape(attr.getEpilogue()),
                  *attr.getStore()};
}

ScheduleAttr Schedule::toAttr(MLIRContext *context) const {
  auto sizes = [&](ArrayRef<int64_t> values) {
    return DenseI64ArrayAttr::get(context, values);
  };
  return ScheduleAttr::get(
      context, sizes(cluster), sizes({block[0], block[1], blockK}), sizes(warp),
      mma, copy, stages, roles, work, group, sizes(epilogue), store);
}

BufferType tilegemm::getOperandBuffer(const Instruction &instruction,
                                      TileShape shape, Type elementType,
                                      int kDim, bool kMajor) {
  int dim = kMajor ? kDim : 1 - kDim;
  // A descriptor cannot start in the middle of a panel that lies across K.
  int64_t unit = shape[dim];
  if (instruction.readsShared() && !kMajor)
    unit = kDim == 1 ? instruction.m() : instruction.n();
  return BufferType::get(shape, elementType, dim, unit);
}

BufferType tilegemm::getStagingBuffer(TileShape shape, Type elementType,
                                      int contiguousDim) {
  if (shape[contiguousDim] % getChunkElements(elementType) != 0)
    return nullptr;
  return BufferType::get(shape, elementType, contiguousDim,
                         shape[contiguousDim]);
}

Operands tilegemm::getStagedOperands(MmaKind kind, Operands operands) {
  if (needsKMajor(kind, operands.a))
    operands.aKMajor = operands.bKMajor = true;
  return operands;
}

int64_t tilegemm::getMinStages(const Schedule &schedule) {
  // An overlapped wgmma holds one slot while the next is read.
  return schedule.mma == MmaKind::Wgmma ? 2 : 1;
}

template <typename... Parts>
static Error broken(const char *format, const Parts &...parts) {
  return llvm::createStringError(llvm::formatv(format, parts...).str());
}

/// The rules on what the target has, and on which fields go together.
static Error checkFeatures(const Schedule &s, const Problem &problem,
                           const Target &target) {
  int64_t blocks = s.cluster[0] * s.cluster[1];
  if ((s.copy == CopyKind::Tma || s.store == StoreKind::Tma) &&
      !target.has(kTma))
    return broken("{0} has no tma", target.name);
  if (s.copy == CopyKind::CpAsync && !target.has(kCpAsync))
    return broken("{0} has no cp_async; try copy = plain", target.name);
  if (s.roles == RolesKind::Specialized && s.copy != CopyKind::Tma)
    return broken("roles = specialized needs copy = tma");
  if (blocks > 1 && s.copy != CopyKind::Tma)
    return broken("a cluster needs copy = tma");
  if (blocks > kMaxClusterSize)
    return broken("a cluster has at most {0} blocks, not {1}", kMaxClusterSize,
                  blocks);
  if (problem.operands.tf32 && s.mma == MmaKind::Wgmma &&
      s.copy != CopyKind::Tma)
    return broken("wgmma on tf32 needs copy = tma, which does the rounding");
  if (problem.operands.a.isFloat(8) && s.blockK > kFp8PromotionDepth)
    return broken("fp8 sums are promoted once a block tile, so its K is at "
                  "most {0}, not {1}",
                  kFp8PromotionDepth, s.blockK);
  if (s.stages < getMinStages(s))
    return broken("{0} needs at least {1} stages", s.mma, getMinStages(s));
  if (s.block[0] % s.warp[0] != 0 || s.block[1] % s.warp[1] != 0)
    return broken(
        "the warp tile {0}x{1} does not divide the block tile {2}x{3}",
        s.warp[0], s.warp[1], s.block[0], s.block[1]);
  if (s.copy == CopyKind::Tma &&
      (s.block[0] % kSwizzleLines != 0 || s.blockK % kSwizzleLines != 0))
    return broken("copy = tma needs a block tile in multiples of {0}",
                  kSwizzleLines);
  return Error::success();
}

static Error checkThreads(const Schedule &s, const Problem &problem,
                          const Target &target,
                          const Instruction &instruction) {
  bool specialized = s.roles == RolesKind::Specialized;
  int64_t threads = s.getMmaThreads() + (specialized ? kWarpgroupThreads : 0);
  if (threads > kMaxBlockThreads)
    return broken("needs {0} threads; a block has at most {1}; try a larger "
                  "warp tile",
                  threads, kMaxBlockThreads);

  int64_t available = getRegistersAtLaunch(threads);
  if (auto split = splitRegisters(target, s.getMmaThreads());
      split && specialized)
    available = split->consumer;

  const Operands &operands = problem.operands;
  int64_t sums = s.warp[0] * s.warp[1] / getIssuingThreads(s.mma);
  // An f64 takes two registers, and so does an fp8 sum with its partial sum.
  int64_t needed = kSpareRegisters +
                   sums * (operands.a.isF64() || operands.a.isFloat(8) ? 2 : 1);
  if (!instruction.readsShared())
    needed += (instruction.a(s.block, s.getWarpGrid()).values().size() +
               instruction.b(s.block, s.getWarpGrid()).values().size()) *
              operands.elementBytes() / 4;
  if (needed > available)
    return broken("needs {0} registers a thread; with {1} threads there are "
                  "{2}; try a smaller warp tile",
                  needed, threads, available);
  return Error::success();
}

static Error checkEpilogue(const Schedule &s, const Instruction &instruction) {
  if (!instruction.c(s.block, s.getWarpGrid()).slice(s.epilogue))
    return broken("the epilogue subtile {0}x{1} must divide the block tile "
                  "{2}x{3}, and take equal parts from every thread",
                  s.epilogue[0], s.epilogue[1], s.block[0], s.block[1]);
  return Error::success();
}

/// The shared memory that the passes will allocate for the schedule.
static int64_t getSharedBytes(const Schedule &s, const Problem &problem,
                              const Operands &operands,
                              const Instruction &instruction) {
  SmallVector<SharedAllocation> allocations = {
      SharedAllocation::buffers(
          getOperandBuffer(instruction, {s.block[0], s.blockK}, operands.a, 1,
                           operands.aKMajor),
          s.stages),
      SharedAllocation::buffers(
          getOperandBuffer(instruction, {s.blockK, s.block[1]}, operands.b, 0,
                           operands.bKMajor),
          s.stages)};
  if (s.copy == CopyKind::Tma)
    allocations.push_back(SharedAllocation::mbarriers(2 * s.stages));
  // TMA drains one staging buffer while the threads fill the other.
  int64_t staged = s.store == StoreKind::Tma && s.epilogue != s.block ? 2 : 1;
  for (auto [elementType, contiguousDim] : problem.outputs)
    if (BufferType buffer =
            getStagingBuffer(s.epilogue, elementType, contiguousDim);
        buffer && s.store != StoreKind::Direct)
      allocations.push_back(SharedAllocation::buffers(buffer, staged));
  return placeInSharedMemory(allocations);
}

llvm::Expected<int64_t> tilegemm::checkSchedule(const Schedule &schedule,
                                                const Problem &problem,
                                                const Target &target) {
  if (Error error = checkFeatures(schedule, problem, target))
    return error;
  Operands operands = getStagedOperands(schedule.mma, problem.operands);
  llvm::Expected<Instruction> instruction = Instruction::select(
      target, schedule.mma, operands, schedule.warp, schedule.blockK);
  if (!instruction)
    return instruction.takeError();
  if (Error error = checkThreads(schedule, problem, target, *instruction))
    return error;
  if (Error error = checkEpilogue(schedule, *instruction))
    return error;

  int64_t bytes = getSharedBytes(schedule, problem, operands, *instruction);
  if (bytes <= target.sharedBytes)
    return bytes;
  std::string advice = "a smaller block tile";
  for (Schedule fewer = schedule; --fewer.stages >= getMinStages(schedule);) {
    if (getSharedBytes(fewer, problem, operands, *instruction) <=
        target.sharedBytes) {
      advice = "stages = " + std::to_string(fewer.stages);
      break;
    }
  }
  return broken("needs {0} bytes of shared memory; {1} has {2}; try {3}", bytes,
                target.name, target.sharedBytes, advice);
}
