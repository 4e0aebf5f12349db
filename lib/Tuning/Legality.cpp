//===- Legality.cpp - Which schedules a product can have ------------------===//

#include "Tuning/Legality.h"

#include "Dialect/Tile/IR/Packing.h"
#include "Target/Resources.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Support/FormatVariadic.h"

#include <numeric>

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;
using llvm::Error;

/// Registers for addresses, counters and the epilogue, at the very least.
constexpr int64_t kSpareRegisters = 24;
/// What ptxas wants besides the operands of a wgmma.
constexpr int64_t kRegistersBesideWgmma = 26;
constexpr int64_t kMaxClusterSize = 8;

Problem tilegemm::swapOperands(Problem problem) {
  auto transpose = [](Problem::Matrices &matrices) {
    for (Problem::Matrix &matrix : matrices)
      matrix.contiguousDim = 1 - matrix.contiguousDim;
  };
  std::swap(problem.m, problem.n);
  std::swap(problem.operands.a, problem.operands.b);
  std::swap(problem.operands.aKMajor, problem.operands.bKMajor);
  std::swap(problem.prologues[0], problem.prologues[1]);
  std::swap(problem.scaleBlock[0], problem.scaleBlock[1]);
  std::swap(problem.mayOverlap[0], problem.mayOverlap[1]);
  transpose(problem.outputs);
  for (std::optional<Problem::Matrices> &prologue : problem.prologues)
    if (prologue)
      transpose(*prologue);
  if (problem.groups)
    problem.groups->dim = 1 - problem.groups->dim;
  return problem;
}

TileShape tilegemm::countScales(const Schedule &s, const Problem &problem) {
  // A thread has one of 32 rows, and one of 4 columns.
  constexpr TileShape kSpacing = {32, 4};
  TileShape counts = {0, 0};
  for (int dim : {0, 1})
    if (int64_t block = problem.scaleBlock[dim]; block != 0)
      counts[dim] = std::min(s.warp[dim] / kSpacing[dim],
                             s.block[dim] / std::gcd(s.block[dim], block));
  return counts;
}

Problem tilegemm::averageGroups(Problem problem) {
  constexpr int64_t kTypicalGroups = 8;
  if (!problem.groups)
    return problem;
  auto [count, dim] = *problem.groups;
  int64_t &size = dim == 0 ? problem.m : problem.n;
  problem.batch = std::max<int64_t>(
      std::min(ShapedType::isDynamic(count) ? kTypicalGroups : count, size), 1);
  size = llvm::divideCeilSigned(size, problem.batch);
  return problem;
}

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
                  *attr.getStore(),
                  attr.getSplit().value_or(1),
                  attr.getOperands().value_or(OperandsKind::Straight),
                  attr.getBands().value_or(BandsKind::Rows),
                  attr.getEvict().value_or(EvictKind::None),
                  attr.getStart().value_or(StartKind::Plain)};
}

ScheduleAttr Schedule::toAttr(MLIRContext *context) const {
  auto sizes = [&](ArrayRef<int64_t> values) {
    return DenseI64ArrayAttr::get(context, values);
  };
  auto unlessUsual = [&](auto field) {
    return this->*field == Schedule().*field ? std::nullopt
                                             : std::optional(this->*field);
  };
  return ScheduleAttr::get(
      context, sizes(cluster), sizes({block[0], block[1], blockK}), sizes(warp),
      mma, copy, stages, roles, work, group, sizes(epilogue), store,
      unlessUsual(&Schedule::split), unlessUsual(&Schedule::operands),
      unlessUsual(&Schedule::bands), unlessUsual(&Schedule::evict),
      unlessUsual(&Schedule::start));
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

int64_t tilegemm::getClusterDepth(const Schedule &schedule,
                                  const Target &target) {
  int64_t blocks = schedule.cluster[0] * schedule.cluster[1] * schedule.split;
  return target.has(kTma) && blocks <= kMaxClusterSize ? schedule.split : 1;
}

int64_t tilegemm::getShareWidth(TileShape tile, int64_t depth,
                                TileShape epilogue,
                                function_ref<bool(int64_t)> canSlice) {
  auto [rows, columns] = tile;
  for (int64_t owners = depth; owners > 1; --owners) {
    int64_t width = columns / owners;
    // A share is whole subtiles, or is itself stored as one.
    bool suitsEpilogue = width % epilogue[1] == 0 ||
                         (width < epilogue[1] && rows == epilogue[0]);
    if (columns % owners == 0 && suitsEpilogue && canSlice(width))
      return width;
  }
  return columns;
}

Fragment tilegemm::getClusterShare(const Fragment &sums, int64_t depth,
                                   TileShape epilogue) {
  auto slice = [&](int64_t width) {
    return sums.slice({sums.shape()[0], width});
  };
  int64_t width =
      getShareWidth(sums.shape(), depth, epilogue,
                    [&](int64_t width) { return slice(width).has_value(); });
  return width == sums.shape()[1] ? sums : slice(width).value_or(sums);
}

bool tilegemm::hasUnalignedOutput(const Problem &problem) {
  return llvm::any_of(problem.outputs, [&](Problem::Matrix output) {
    int64_t length = output.contiguousDim == 1 ? problem.n : problem.m;
    return ShapedType::isStatic(length) &&
           length % getChunkElements(output.elementType) != 0;
  });
}

BufferType tilegemm::getCountBuffer(MLIRContext *context) {
  Type word = IntegerType::get(context, 32);
  return getStagingBuffer({1, getChunkElements(word)}, word, 1);
}

int64_t tilegemm::getMinStages(const Schedule &schedule) {
  // An overlapped wgmma holds one slot while the next is read.
  return schedule.mma == MmaKind::Wgmma ? 2 : 1;
}

template <typename... Parts>
static Error broken(const char *format, const Parts &...parts) {
  return llvm::createStringError(llvm::formatv(format, parts...).str());
}

Error tilegemm::checkDepth(int64_t blockK, const Problem &problem) {
  if (problem.operands.a.isFloat(8) && !problem.fastAccumulation &&
      blockK > kFp8PromotionDepth)
    return broken("fp8 sums are promoted once a block tile, so its K is at "
                  "most {0}, not {1}",
                  kFp8PromotionDepth, blockK);
  if (problem.scaleDepth % blockK != 0)
    return broken("scales change every {0} elements of K, so the block tile's "
                  "K must divide that, which {1} does not",
                  problem.scaleDepth, blockK);
  for (int side : {0, 1})
    if (int64_t packing = problem.getPacking(side);
        packing > 1 && blockK % (kChunkWords * packing) != 0)
      return broken("levels are unpacked {0} at a time, so the block tile's K "
                    "must be a multiple of that, not {1}",
                    kChunkWords * packing, blockK);
  return Error::success();
}

// Only the GPU knows how many tiles there are.
Error tilegemm::checkGrouped(const Schedule &s, const Target &target) {
  if (s.roles == RolesKind::PingPong)
    return broken("a grouped product cannot have roles = ping_pong");
  if (s.work == WorkKind::StreamK || hasSecondKernel(s, target))
    return broken("a grouped product can share K only within a cluster");
  return Error::success();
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
  if (s.work == WorkKind::StreamK && s.split != 1)
    return broken("work = stream_k divides K itself, so it needs split = 1");
  if (s.hasProducer() && s.copy != CopyKind::Tma)
    return broken("roles = {0} needs copy = tma", s.roles);
  if (s.roles == RolesKind::PingPong &&
      (s.work != WorkKind::Persistent || s.split != 1))
    return broken("roles = ping_pong needs work = persistent and split = 1");
  if (s.evict != EvictKind::None && s.copy != CopyKind::Tma)
    return broken("evict = {0} needs copy = tma", s.evict);
  if (s.start != StartKind::Plain && !target.has(kTma))
    return broken("{0} has no start = {1}", target.name, s.start);
  if (blocks > 1 && s.copy != CopyKind::Tma)
    return broken("a cluster needs copy = tma");
  if (blocks > kMaxClusterSize)
    return broken("a cluster has at most {0} blocks, not {1}", kMaxClusterSize,
                  blocks);
  if (problem.operands.tf32 && s.mma == MmaKind::Wgmma &&
      s.copy != CopyKind::Tma)
    return broken("wgmma on tf32 needs copy = tma, which does the rounding");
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

/// The registers in which ptxas can assemble the widest wgmma of the kernel.
static int64_t getWgmmaRegisters(const Schedule &s, const Problem &problem,
                                 const Target &target,
                                 const Instruction &instruction) {
  int64_t sums = instruction.c().values().size();
  if (problem.accumulators > 1 && s.getWarpGrid()[1] == 1) {
    // tile-merge-mma makes one instruction of a pair, if there is one so wide.
    TileShape both = {s.warp[0], 2 * s.warp[1]};
    std::optional<Instruction> merged =
        llvm::expectedToOptional(Instruction::select(
            target, s.mma, getStagedOperands(s.mma, problem.operands), both,
            s.blockK));
    if (merged && merged->n() == both[1])
      sums *= 2;
  }
  int64_t a = instruction.a().values().size() * problem.operands.elementBytes();
  return kRegistersBesideWgmma + sums + (problem.prologues[0] ? a / 4 : 0);
}

static Error checkThreads(const Schedule &s, const Problem &problem,
                          const Target &target,
                          const Instruction &instruction) {
  int64_t consumers = s.getMmaThreads() * s.getTeams();
  int64_t threads = consumers + (s.hasProducer() ? kWarpgroupThreads : 0);
  if (threads > kMaxBlockThreads)
    return broken("needs {0} threads; a block has at most {1}; try a larger "
                  "warp tile",
                  threads, kMaxBlockThreads);

  int64_t available = getRegistersAtLaunch(threads);
  if (auto split = splitRegisters(target, consumers, s.getTeams());
      split && s.hasProducer())
    available = split->consumer;

  const Operands &operands = problem.operands;
  int64_t sums =
      problem.accumulators * s.warp[0] * s.warp[1] / getIssuingThreads(s.mma);
  int64_t needed = kSpareRegisters + sums * (operands.a.isF64() ? 2 : 1);
  // tile-subtile-products forms partial sums for one wgmma's rows at a time.
  bool hasParts = instruction.readsShared() && !problem.prologues[0] &&
                  problem.accumulators == 1;
  if (problem.hasPartialSums())
    needed += hasParts ? sums * instruction.m() / s.warp[0] : sums;
  auto countRegisters = [&](int side, int64_t depth) {
    return instruction.operand(side, s.block, s.getWarpGrid(), depth)
               .values()
               .size() *
           operands.elementBytes() / 4;
  };
  if (!instruction.readsShared())
    needed += countRegisters(0, instruction.k()) +
              countRegisters(1, instruction.k()) * problem.accumulators;
  else if (problem.prologues[0])
    needed += countRegisters(0, s.blockK);
  if (needed > available)
    return broken("needs {0} registers a thread; with {1} threads there are "
                  "{2}; try a smaller warp tile",
                  needed, threads, available);

  // ptxas holds each instruction to the launch's limit, despite setmaxnreg.
  if (s.mma != MmaKind::Wgmma)
    return Error::success();
  int64_t forOne = getWgmmaRegisters(s, problem, target, instruction);
  if (forOne > getRegistersAtLaunch(threads))
    return broken("one wgmma needs {0} registers a thread; {1} threads start "
                  "with {2}; try a narrower warp tile",
                  forOne, threads, getRegistersAtLaunch(threads));
  return Error::success();
}

static Error checkEpilogue(const Schedule &s, const Instruction &instruction) {
  if (!instruction.c(s.block, s.getWarpGrid()).slice(s.epilogue))
    return broken("the epilogue subtile {0}x{1} must divide the block tile "
                  "{2}x{3}, and take equal parts from every thread",
                  s.epilogue[0], s.epilogue[1], s.block[0], s.block[1]);
  return Error::success();
}

/// Adds the buffers through which A (`side` 0), or each B (1), passes.
static void addOperandBuffers(SmallVector<SharedAllocation> &allocations,
                              int side, const Schedule &s,
                              const Problem &problem, const Operands &operands,
                              const Instruction &instruction) {
  int kDim = 1 - side;
  TileShape shape = s.block;
  shape[kDim] = s.blockK;
  Type factor = side == 0 ? operands.a : operands.b;
  auto add = [&](BufferType buffer, int64_t count) {
    if (buffer)
      allocations.push_back(SharedAllocation::buffers(buffer, count));
  };
  if (!problem.prologues[side])
    add(getOperandBuffer(instruction, shape, factor, kDim,
                         side == 0 ? operands.aKMajor : operands.bKMajor),
        s.stages * (side == 0 ? 1 : problem.accumulators));
  else if (!takesRegisters(s.mma, side))
    add(getOperandBuffer(instruction, shape, factor, kDim, /*kMajor=*/true), 1);
  else
    for (auto [elementType, contiguousDim, packing] :
         *problem.prologues[side]) {
      shape[kDim] = s.blockK / packing;
      add(getStagingBuffer(shape, elementType, contiguousDim), s.stages);
    }
}

/// Adds the buffer in which threads exchange the levels of a packed factor, if
/// the instruction does not want them in the pairs that their words hold.
static void addLevelBuffer(SmallVector<SharedAllocation> &allocations, int side,
                           const Schedule &s, const Problem &problem,
                           const Instruction &instruction) {
  int64_t packing = problem.getPacking(side);
  if (packing == 1 || !takesRegisters(s.mma, side))
    return;
  int kDim = 1 - side;
  Fragment levels =
      instruction.operand(side, s.block, s.getWarpGrid(), s.blockK);
  // A level is unpacked to f16 or bf16.
  Type half = Float16Type::get(problem.operands.a.getContext());
  if (!packFragment(levels, kDim, packing))
    allocations.push_back(SharedAllocation::buffers(
        getStagingBuffer(levels.shape(), half, kDim), 1));
}

/// Adds what the parts of a sum meet in. Each block that finishes a `share`
/// receives it from all the others of its `depth`.
static void addJoinBuffers(SmallVector<SharedAllocation> &allocations,
                           const Schedule &s, const Problem &problem,
                           int64_t depth, TileShape share) {
  Type sum = getSumType(problem.operands.a, problem.operands.b);
  if (depth > 1) {
    allocations.push_back(SharedAllocation::buffers(
        getStagingBuffer(share, sum, 1), (depth - 1) * problem.accumulators));
    allocations.push_back(
        SharedAllocation::mbarriers(s.work == WorkKind::Grid ? 1 : 2));
  }
  if (s.split > depth || s.work == WorkKind::StreamK)
    allocations.push_back(
        SharedAllocation::buffers(getCountBuffer(sum.getContext()), 1));
}

/// Adds the buffers through which a block stores its `share` of the results.
static void addStagingBuffers(SmallVector<SharedAllocation> &allocations,
                              const Schedule &s, const Problem &problem,
                              TileShape share) {
  TileShape subtile = {s.epilogue[0], std::min(s.epilogue[1], share[1])};
  llvm::SmallMapVector<BufferType, int64_t, 2> outputs;
  for (const Problem::Matrix &output : problem.outputs)
    if (BufferType buffer =
            getStagingBuffer(subtile, output.elementType, output.contiguousDim))
      ++outputs[buffer];
  // Like outputs share their buffers. TMA drains one while the threads fill the
  // other, and a third serves those outputs that are not aligned.
  int64_t each = subtile == share ? 1 : 2;
  for (auto [buffer, count] : outputs)
    allocations.append(s.getTeams(),
                       SharedAllocation::buffers(
                           buffer, s.store == StoreKind::Tma
                                       ? std::min<int64_t>(count * each, 3)
                                       : 1));
}

/// The shared memory that the passes will allocate for the schedule.
static int64_t getSharedBytes(const Schedule &s, const Problem &problem,
                              const Target &target, const Operands &operands,
                              const Instruction &instruction) {
  SmallVector<SharedAllocation> allocations;
  for (int side : {0, 1}) {
    addOperandBuffers(allocations, side, s, problem, operands, instruction);
    addLevelBuffer(allocations, side, s, problem, instruction);
  }
  if (s.copy == CopyKind::Tma)
    allocations.push_back(SharedAllocation::mbarriers(2 * s.stages));
  int64_t depth = getClusterDepth(s, target);
  TileShape share = getClusterShare(instruction.c(s.block, s.getWarpGrid()),
                                    depth, s.epilogue)
                        .shape();
  addJoinBuffers(allocations, s, problem, depth, share);
  if (s.store != StoreKind::Direct)
    addStagingBuffers(allocations, s, problem, share);
  return placeInSharedMemory(allocations);
}

llvm::Expected<int64_t> tilegemm::checkSchedule(const Schedule &schedule,
                                                const Problem &given,
                                                const Target &target) {
  bool swaps = schedule.operands == OperandsKind::Swapped;
  if (swaps && given.accumulators > 1)
    return broken("operands = swapped needs a single B, not {0}",
                  given.accumulators);
  Problem problem = swaps ? swapOperands(given) : given;
  if (Error error = checkFeatures(schedule, problem, target))
    return error;
  if (Error error = checkDepth(schedule.blockK, problem))
    return error;
  if (Error error =
          problem.groups ? checkGrouped(schedule, target) : Error::success())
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

  int64_t bytes =
      getSharedBytes(schedule, problem, target, operands, *instruction);
  if (bytes <= target.sharedBytes)
    return bytes;
  std::string advice = "a smaller block tile";
  for (Schedule fewer = schedule; --fewer.stages >= getMinStages(schedule);) {
    if (getSharedBytes(fewer, problem, target, operands, *instruction) <=
        target.sharedBytes) {
      advice = "stages = " + std::to_string(fewer.stages);
      break;
    }
  }
  return broken("needs {0} bytes of shared memory; {1} has {2}; try {3}", bytes,
                target.name, target.sharedBytes, advice);
}
