//===- Preconditions.cpp - What threads can carry out ---------------------===//

#include "Conversion/TileToThreads/Preconditions.h"
#include "Conversion/TileToThreads/NamedBarriers.h"
#include "Target/Resources.h"
#include "Tuning/Legality.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

static LogicalResult needsPass(Operation *op, StringRef pass) {
  return op->emitOpError("must first go through -") << pass;
}

static LogicalResult needs(Operation *op, const Target &target,
                           Capability capability) {
  if (target.has(capability))
    return success();
  return op->emitOpError("is not available on ") << target.name;
}

/// Checks that `op` is run by one thread, or by all of its role.
static LogicalResult verifyElected(Operation *op, bool elected) {
  if (static_cast<bool>(op->getParentOfType<ElectOp>()) == elected)
    return success();
  return op->emitOpError(elected ? "must" : "cannot")
         << " be inside 'tile.elect'";
}

static LogicalResult verifyTiles(Operation *op) {
  int64_t threads = getThreadGroup(op).count;
  for (Type type : op->getResultTypes()) {
    if (!isa<TensorType>(type))
      continue;
    if (!isTileType(type) || !cast<RankedTensorType>(type).getEncoding())
      return needsPass(op, "tile-assign-layouts");
    if (int64_t spread = getFragment(type).threads().size(); spread != threads)
      return op->emitOpError("gives a tile for ")
             << spread << " threads, but is run by " << threads;
    if (failed(verifyElected(op, false)))
      return failure();
  }
  return success();
}

static LogicalResult verifyMma(MmaOp op, const Target &target) {
  std::optional<Schedule> schedule =
      Schedule::fromAttr(op->getParentOfType<LaunchOp>().getScheduleAttr());
  if (!op.getInstruction() || !schedule)
    return needsPass(op, "tile-promote-to-shared");
  MmaKind kind = op.getInstruction()->getKind();
  Type a = op.getA().getType(), b = op.getB().getType();
  bool readsShared = kind == MmaKind::Wgmma;
  if (isa<BufferType>(b) != readsShared || (isa<BufferType>(a) && !readsShared))
    return needsPass(op, "tile-load-fragments");

  // The instruction must be one that could have been chosen.
  TileShape shape = getTileShape(op.getType()), grid = schedule->getWarpGrid();
  auto isConsistent = [&](bool aKMajor, bool bKMajor) {
    std::optional<Instruction> instruction =
        llvm::expectedToOptional(Instruction::select(
            target, kind,
            {getTileElementType(a), getTileElementType(b), op.getTf32(),
             aKMajor, bKMajor},
            {shape[0] / grid[0], shape[1] / grid[1]}, getTileShape(a)[1]));
    if (!instruction || instruction->getAttr() != op.getInstruction() ||
        instruction->c(shape, grid) != getFragment(op.getType()))
      return false;
    int64_t depth = readsShared ? getTileShape(a)[1] : instruction->k();
    auto suits = [&](Type type, int side, bool kMajor) {
      if (!isa<BufferType>(type))
        return getFragment(type) ==
               instruction->operand(side, shape, grid, depth);
      return type == getOperandBuffer(*instruction, getTileShape(type),
                                      getTileElementType(type), 1 - side,
                                      kMajor);
    };
    return suits(a, 0, aKMajor) && suits(b, 1, bKMajor);
  };
  for (bool aKMajor : {true, false})
    for (bool bKMajor : {true, false})
      if (grid[0] * grid[1] != 0 && isConsistent(aKMajor, bKMajor))
        return success();
  return op.emitOpError("has an instruction or layouts that do not suit the "
                        "schedule and ")
         << target.name;
}

static LogicalResult verifyOp(Operation *op, const Target &target) {
  return TypeSwitch<Operation *, LogicalResult>(op)
      .Case([](ForTilesOp op) { return needsPass(op, "tile-distribute-work"); })
      .Case(
          [](ConvertOp op) { return needsPass(op, "tile-lower-conversions"); })
      .Case([](FetchOp op) { return needsPass(op, "tile-form-rings"); })
      .Case([](RingAllocOp op) { return needsPass(op, "tile-lower-rings"); })
      .Case<JoinOp, JoinClusterOp>(
          [](Operation *op) { return needsPass(op, "tile-lower-joins"); })
      .Case([&](MmaOp op) { return verifyMma(op, target); })
      .Case([&](MmaWaitOp op) { return needs(op, target, kWgmma); })
      .Case([&](RoleOp op) -> LogicalResult {
        if (NamedBarriers(op).end() > kNamedBarriers)
          return op.emitOpError("needs more than the ")
                 << kNamedBarriers << " named barriers of a block";
        return op.getRegisters() ? needs(op, target, kSetMaxNReg) : success();
      })
      .Case([](AllocOp op) {
        return op.getOffset() ? success()
                              : needsPass(op, "tile-allocate-shared");
      })
      .Case([&](MBarrierAllocOp op) {
        return op.getOffset() ? needs(op, target, kTma)
                              : needsPass(op, "tile-allocate-shared");
      })
      .Case([](ReduceOp op) -> LogicalResult {
        if (getFragment(op.getSource().getType())
                .isWithinWarp(static_cast<int>(op.getDim())))
          return success();
        return op.emitOpError("cannot combine the elements of several warps");
      })
      .Case([&](CopyInOp op) {
        bool tma = op.getKind() == CopyKind::Tma;
        if (tma && !op.getBarriers())
          return needsPass(op, "tile-lower-rings");
        if (op.getKind() == CopyKind::CpAsync &&
            failed(needs(op, target, kCpAsync)))
          return failure();
        return verifyElected(op, tma);
      })
      .Case<CopyOutOp, CopyOutWaitOp>([&](Operation *op) {
        return failure(failed(needs(op, target, kTma)) ||
                       failed(verifyElected(op, true)));
      })
      .Case<StoreOp, WriteOp, SendOp, StashOp, CountOp, SyncOp,
            MBarrierArriveOp, TurnWaitOp, TurnPassOp>(
          [](Operation *op) { return verifyElected(op, false); })
      .Default(success());
}

/// A warp that asks for registers which no other gives up waits for ever.
static LogicalResult verifyRegisters(LaunchOp launch) {
  int64_t threads = getThreadGroup(launch).count;
  int64_t atLaunch = getRegistersAtLaunch(threads), wanted = 0;
  for (RoleOp role : launch.getOps<RoleOp>()) {
    ThreadGroup group = getThreadGroup(role);
    wanted = (group.first == 0 ? 0 : wanted) +
             group.count * group.teams *
                 static_cast<int64_t>(role.getRegisters().value_or(atLaunch));
    if (wanted > threads * atLaunch)
      return role.emitOpError("brings the roles to ")
             << wanted << " registers, but the block has "
             << threads * atLaunch;
  }
  return success();
}

LogicalResult tile::verifyReadyForThreads(LaunchOp launch,
                                          const Target &target) {
  if (!launch.getThreads())
    return needsPass(launch, "tile-distribute-work");
  if (launch.getClusterSize() > 1 && !target.has(kTma))
    return launch.emitOpError() << target.name << " has no clusters";
  WalkResult result =
      launch.getBody()->walk<WalkOrder::PreOrder>([&](Operation *op) {
        return WalkResult(
            failure(failed(verifyTiles(op)) || failed(verifyOp(op, target))));
      });
  return result.wasInterrupted() ? failure() : verifyRegisters(launch);
}
