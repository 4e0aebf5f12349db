//===- FormRings.cpp - Fetch through a ring -------------------------------===//
//
// Fetches that are needed together share a slot. The program stays sequential;
// the next passes let its two ends run at the same time.
//
//   %x = tile.fetch %a[%m, %k]        %to:2 = tile.ring.acquire %ring
//   %y = tile.fetch %b[%k, %n]        tile.copy_in %a[%m, %k], %to#0
//                                     tile.copy_in %b[%k, %n], %to#1
//                                     tile.ring.commit %ring
//                                     %x, %y = tile.ring.wait %ring
//   tile.mma %x, %y, %acc             tile.mma %x, %y, %acc
//                                     tile.ring.release %ring
//
//===----------------------------------------------------------------------===//

#include "Dialect/Tile/Transforms/Builders.h"

#include "tilegemm/Dialect/Tile/Transforms/Passes.h"

namespace tilegemm::tile {
#define GEN_PASS_DEF_FORMRINGSPASS
#include "tilegemm/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace tilegemm::tile

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

/// The ops of the fetches' own block that use them, or hold their uses.
static SmallVector<Operation *> getReaders(ArrayRef<FetchOp> fetches) {
  SmallVector<Operation *> readers;
  for (FetchOp fetch : fetches)
    for (Operation *user : fetch->getUsers())
      readers.push_back(fetch->getBlock()->findAncestorOpInBlock(*user));
  return readers;
}

/// Splits the fetches of `block` wherever one of the earlier ones is read.
static SmallVector<SmallVector<FetchOp>> groupFetches(Block &block) {
  SmallVector<SmallVector<FetchOp>> groups;
  for (FetchOp fetch : block.getOps<FetchOp>()) {
    if (groups.empty() || groups.back().front().getKind() != fetch.getKind() ||
        llvm::any_of(getReaders(groups.back()), [&](Operation *reader) {
          return reader->isBeforeInBlock(fetch);
        }))
      groups.emplace_back();
    groups.back().push_back(fetch);
  }
  return groups;
}

/// A loop that accumulates gets the schedule's stages. Anything else happens
/// about once an output tile, for which one slot is enough.
static int64_t getSlots(FetchOp fetch) {
  ScheduleAttr schedule = fetch->getParentOfType<LaunchOp>().getScheduleAttr();
  auto loop = fetch->getParentOfType<scf::ForOp>();
  bool accumulates = loop && loop.getNumResults() != 0;
  return accumulates && schedule ? schedule.getStages().value_or(1) : 1;
}

static LogicalResult formRing(ArrayRef<FetchOp> fetches) {
  FetchOp last = fetches.back();
  SmallVector<Type> types;
  for (FetchOp fetch : fetches) {
    if (!llvm::all_of(fetch->getUsers(), llvm::IsaPred<MmaOp, ReadOp>))
      return fetch.emitOpError("can only be multiplied or read");
    types.push_back(fetch.getType());
  }
  SmallVector<Operation *> readers = getReaders(fetches);
  readers.push_back(last);
  Operation *lastReader =
      *llvm::max_element(readers, [](Operation *lhs, Operation *rhs) {
        return lhs->isBeforeInBlock(rhs);
      });

  auto b = ImplicitLocOpBuilder::atBlockBegin(
      last.getLoc(), last->getParentOfType<LaunchOp>().getBody());
  Value ring = RingAllocOp::create(
      b, RingType::get(b.getContext(), getSlots(last), types));

  b.setInsertionPoint(last);
  auto acquire = RingAcquireOp::create(b, types, ring);
  for (auto [each, buffer] : llvm::zip_equal(fetches, acquire.getBuffers())) {
    FetchOp fetch = each;
    auto copy = [&, to = buffer](Value matrix, IntegerAttr half) {
      CopyInOp::create(b, fetch.getLoc(), matrix, fetch.getIndices(), to,
                       fetch.getKind(), fetch.getMulticastAttr(),
                       fetch.getTf32(), Value(), Value(), half);
    };
    Value right = fetch.getBeside();
    copy(fetch.getMatrix(), right ? b.getI32IntegerAttr(0) : nullptr);
    if (right)
      copy(right, b.getI32IntegerAttr(1));
  }
  RingCommitOp::create(b, ring);
  auto wait = RingWaitOp::create(b, types, ring);
  b.setInsertionPointAfter(lastReader);
  RingReleaseOp::create(b, ring);
  for (auto [each, buffer] : llvm::zip_equal(fetches, wait.getBuffers())) {
    each->replaceAllUsesWith(ValueRange(buffer));
    each->erase();
  }
  return success();
}

namespace {
struct FormRingsPass : tile::impl::FormRingsPassBase<FormRingsPass> {
  void runOnOperation() override {
    getOperation().walk([&](Block *block) {
      for (ArrayRef<FetchOp> fetches : groupFetches(*block))
        if (failed(formRing(fetches)))
          signalPassFailure();
    });
  }
};
} // namespace
