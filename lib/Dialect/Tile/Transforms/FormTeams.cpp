//===- FormTeams.cpp - Two teams in ping-pong -----------------------------===//
//
// Tensor cores idle during an epilogue, unless other warps have a tile of their
// own. So the consumers become two teams, which run the same code on alternate
// tiles. The producer does not change.
//
//   tile.role warps 4 { for tiles { for k { wait; mma; release }; store } }
//
//   tile.role warps 8 teams 2 {
//     turn.pass, if the second team
//     for tiles {
//       if mine { turn.wait; for k { wait; mma; release }; turn.pass; store }
//       else    { ring.skip by the steps of k }
//     }
//     turn.wait, if the next tile would be mine
//   }
//
// A turn spans all of a tile's waits on rings. That keeps the teams out of
// step, and also keeps one from waiting for a slot laps too early.
//
//===----------------------------------------------------------------------===//

#include "Dialect/Tile/Transforms/Builders.h"
#include "Dialect/Tile/Transforms/ControlFlow.h"
#include "Target/Resources.h"

#include "tilegemm/Dialect/Tile/Transforms/Passes.h"

namespace tilegemm::tile {
#define GEN_PASS_DEF_FORMTEAMSPASS
#include "tilegemm/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace tilegemm::tile

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

constexpr int64_t kTeams = 2;

namespace {
/// The ops of a tile from the first that waits on a ring to the last.
struct Turn {
  Operation *first = nullptr, *last = nullptr;

  bool contains(Operation *op) const {
    op = first->getBlock()->findAncestorOpInBlock(*op);
    return op && !op->isBeforeInBlock(first) && !last->isBeforeInBlock(op);
  }
};
} // namespace

/// The loop over tiles, if nothing around it minds being done twice.
static scf::ForOp findTileLoop(RoleOp consumer) {
  auto loops = consumer.getOps<scf::ForOp>();
  if (!llvm::hasSingleElement(loops))
    return nullptr;
  scf::ForOp loop = *loops.begin();
  if (!loop.getStep().getDefiningOp<ClusterCountOp>() ||
      loop.getNumResults() != 0)
    return nullptr;
  WalkResult result =
      consumer.getBody()->walk<WalkOrder::PreOrder>([&](Operation *op) {
        if (op == loop)
          return WalkResult::skip();
        return WalkResult(
            success(isMemoryEffectFree(op) || isa<ElectOp, CopyOutWaitOp>(op)));
      });
  return result.wasInterrupted() ? nullptr : loop;
}

static Turn findTurn(Block &tile) {
  Turn turn;
  tile.walk([&](RingWaitOp wait) {
    turn.last = tile.findAncestorOpInBlock(*wait);
    if (!turn.first)
      turn.first = turn.last;
  });
  return turn;
}

/// Gives the block the threads of another team, and shares the registers anew.
static void addTeam(RoleOp consumer, RoleOp producer, const Target &target) {
  int64_t threads = kTeams * getThreadGroup(consumer).count;
  consumer.getParentOp().setThreads(threads + getThreadGroup(producer).count);
  consumer.setWarps(threads / kWarpThreads);
  consumer.setTeams(kTeams);
  std::optional<RegisterSplit> split = splitRegisters(target, threads, kTeams);
  consumer.setRegisters(split ? std::optional(split->consumer) : std::nullopt);
  producer.setRegisters(split ? std::optional(split->producer) : std::nullopt);
}

/// Whether all that happens to `buffers` is over when the turn is passed.
static bool isDoneWithin(const Turn &turn, AllocOp buffers) {
  return llvm::all_of(buffers->getUsers(), [&](Operation *user) {
    auto mma = dyn_cast<MmaOp>(user);
    return (mma ? !mma.getAsync() : isa<ReadOp, WriteOp>(user)) &&
           turn.contains(user);
  });
}

/// Gives each team its own copy of the buffers that both could use at once.
static void separateBuffers(ImplicitLocOpBuilder &b, LaunchOp launch,
                            const Turn &turn, Int team) {
  for (AllocOp buffers : launch.getOps<AllocOp>()) {
    if (isDoneWithin(turn, buffers))
      continue;
    auto own = SlotOp::create(b, buffers, team * buffers.getCount());
    buffers.getResult().replaceAllUsesExcept(own, own);
    buffers.setCount(kTeams * buffers.getCount());
  }
}

static Int countIterations(ImplicitLocOpBuilder &b, scf::ForOp loop) {
  Int from(b, loop.getLowerBound());
  Value to = loop.getUpperBound();
  Int runs = loop.getUnsignedCmp() ? from < to : from.isBefore(to);
  return runs.select((Int(b, to) - from - 1) / loop.getStep() + 1, 0).toI32();
}

/// Builds what the other team does in the place of `tile`.
static void buildSkips(ImplicitLocOpBuilder &b, Block &tile) {
  IRMapping mapping;
  SmallVector<RingSkipOp> skips;
  cloneControlFlow(b, tile, mapping, [&](Operation &op) {
    if (auto wait = dyn_cast<RingWaitOp>(op))
      skips.push_back(RingSkipOp::create(b, wait.getRing(), Int::i32(b, 1)));
  });
  // A loop that passes over a slot at a time can do all of them at once.
  for (RingSkipOp skip : skips) {
    auto loop = dyn_cast<scf::ForOp>(skip->getParentOp());
    if (!loop)
      continue;
    ImplicitLocOpBuilder before(loop.getLoc(), loop);
    skip.getCountMutable().assign(countIterations(before, loop));
    skip->moveBefore(loop);
  }
}

/// Replaces `loop` with one in which a team does every other tile.
static void alternate(ImplicitLocOpBuilder &b, scf::ForOp loop,
                      const Turn &turn, Int team) {
  b.setInsertionPoint(loop);
  buildIf(b, team.equals(1), [&] { TurnPassOp::create(b); });
  auto tiles = scf::ForOp::create(b, loop.getLowerBound(), loop.getUpperBound(),
                                  loop.getStep(), ValueRange{team.equals(0)},
                                  nullptr, loop.getUnsignedCmp());
  // No pass may be left without its wait.
  buildIf(b, tiles.getResult(0), [&] { TurnWaitOp::create(b); });

  b.setInsertionPointToStart(tiles.getBody());
  Int isMine(b, tiles.getRegionIterArg(0));
  auto branch = scf::IfOp::create(b, isMine, /*withElseRegion=*/true);
  scf::YieldOp::create(b, ValueRange{isMine.equals(0)});

  IRRewriter rewriter(b);
  rewriter.eraseOp(loop.getBody()->getTerminator());
  rewriter.inlineBlockBefore(loop.getBody(), branch.thenYield(),
                             tiles.getInductionVar());
  loop.erase();
  b.setInsertionPoint(branch.elseYield());
  buildSkips(b, *branch.thenBlock());

  b.setInsertionPoint(turn.first);
  TurnWaitOp::create(b);
  b.setInsertionPointAfter(turn.last);
  TurnPassOp::create(b);
}

static void formTeams(LaunchOp launch, const Target &target) {
  ScheduleAttr schedule = launch.getScheduleAttr();
  auto roles = llvm::to_vector<2>(launch.getOps<RoleOp>());
  if (!schedule || schedule.getRoles() != RolesKind::PingPong ||
      roles.size() != 2 || roles[0].getTeams() != 1)
    return;
  RoleOp consumer = roles[0], producer = roles[1];
  scf::ForOp loop = findTileLoop(consumer);
  Turn turn = loop ? findTurn(*loop.getBody()) : Turn();
  if (!turn.first)
    return;

  addTeam(consumer, producer, target);
  auto b =
      ImplicitLocOpBuilder::atBlockBegin(loop.getLoc(), consumer.getBody());
  Int team(b, TeamIdOp::create(b));
  separateBuffers(b, launch, turn, team);
  alternate(b, loop, turn, team);
}

namespace {
struct FormTeamsPass : tile::impl::FormTeamsPassBase<FormTeamsPass> {
  void runOnOperation() override {
    const Target *target = getTarget(getOperation());
    if (!target)
      return signalPassFailure();
    getOperation().walk([&](LaunchOp launch) { formTeams(launch, *target); });
  }
};
} // namespace
