//===- Prefetch.cpp - Load scales an iteration ahead ----------------------===//
//
// A step along K is about as long as a trip to memory, and scales are too few
// to be worth a place in the ring. Fetching them into L1 even earlier gains
// nothing.
//
//   for k { %s = load(k); use %s }
//
//   for k, %s = load(first) { %next = load(k + step); use %s; yield %next }
//
// This is done for threads, not tiles, so that the loop carries each scale once
// and as it was loaded. Any instruction that touched it would wait for it.
//
//===----------------------------------------------------------------------===//

#include "Conversion/TileToThreads/Prefetch.h"

#include "Dialect/Tile/Transforms/Builders.h"

#include "mlir/Analysis/TopologicalSortUtils.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace tilegemm::tile;

constexpr StringLiteral kMark = "tile.prefetch";
/// Each takes a register.
constexpr size_t kMostLoads = 24;

void tilegemm::tile::markForPrefetch(Operation *load) {
  load->setDiscardableAttr(kMark, UnitAttr::get(load->getContext()));
}

/// `loads`, after the arithmetic that they need; empty if they need more.
static SetVector<Operation *> findSlice(scf::ForOp loop,
                                        ArrayRef<Operation *> loads) {
  SetVector<Operation *> slice(llvm::from_range, loads);
  for (size_t i = 0; i < slice.size(); ++i) {
    SetVector<Value> inputs(llvm::from_range, slice[i]->getOperands());
    getUsedValuesDefinedAbove(slice[i]->getRegions(), inputs);
    for (Value input : inputs) {
      if (loop.isDefinedOutsideOfLoop(input) || input == loop.getInductionVar())
        continue;
      if (!input.getDefiningOp() || !isMemoryEffectFree(input.getDefiningOp()))
        return {};
      slice.insert(input.getDefiningOp());
    }
  }
  return topologicalSort(slice);
}

/// Multiplies the `carried` scales with each other at `b`, so that the next
/// loads can take their registers. Otherwise ptxas copies those as soon as it
/// can, and so waits for them.
static void multiplyFirst(ImplicitLocOpBuilder &b, ValueRange carried) {
  DenseMap<std::pair<Value, Value>, Value> products;
  for (auto product : llvm::to_vector(b.getBlock()->getOps<arith::MulFOp>())) {
    if (!product.getType().isF32() ||
        !llvm::is_contained(carried, product.getLhs()) ||
        !llvm::is_contained(carried, product.getRhs()))
      continue;
    Value &first = products[{product.getLhs(), product.getRhs()}];
    if (!first)
      first = PinOp::create(b, b.clone(*product)->getResult(0));
    product.replaceAllUsesWith(first);
    product.erase();
  }
}

/// Where the loop can best afford the arithmetic of addresses: while its first
/// product runs, unless that needs what is loaded.
static Operation *findIdleTime(scf::ForOp loop, ArrayRef<Operation *> loads) {
  auto waits = loop.getOps<NVVM::WgmmaWaitGroupSyncOp>();
  Block *body = loop.getBody();
  if (waits.empty())
    return &body->front();
  Operation *wait = *waits.begin();
  for (Operation *load : loads)
    for (Operation *user : load->getUsers())
      if (body->findAncestorOpInBlock(*user)->isBeforeInBlock(wait))
        return &body->front();
  return wait;
}

static void prefetch(scf::ForOp loop, ArrayRef<Operation *> loads) {
  SetVector<Operation *> slice = findSlice(loop, loads);
  if (slice.empty() || loads.size() > kMostLoads)
    return;
  ImplicitLocOpBuilder b(loop.getLoc(), loop);
  auto loadAt = [&](Value index) {
    IRMapping mapping;
    mapping.map(loop.getInductionVar(), index);
    for (Operation *op : slice)
      b.clone(*op, mapping);
    return llvm::map_to_vector(loads, [&](Operation *load) {
      return mapping.lookup(load->getResult(0));
    });
  };
  SmallVector<Value> first = loadAt(loop.getLowerBound());
  Operation *idle = findIdleTime(loop, loads);
  b.setInsertionPoint(idle);
  Operation *before = idle->getPrevNode();
  Int following = Int(b, loop.getInductionVar()) + loop.getStep();
  auto loadNext = [&] { return loadAt(following); };
  auto skip = [&] {
    return llvm::map_to_vector(first, [&](Value like) -> Value {
      return LLVM::UndefOp::create(b, like.getType());
    });
  };
  // ptxas would sink the loads past the product's wait, but not out of a
  // branch.
  SmallVector<Value> next =
      isa<NVVM::WgmmaWaitGroupSyncOp>(idle)
          ? SmallVector<Value>(buildIfElse(
                b, following.isBefore(loop.getUpperBound()), loadNext, skip))
          : loadNext();

  IRRewriter rewriter(b);
  auto longer = cast<scf::ForOp>(*loop.replaceWithAdditionalYields(
      rewriter, first, /*replaceInitOperandUsesInLoop=*/false,
      [&](OpBuilder &, Location, ArrayRef<BlockArgument> carried) {
        for (auto [load, value] : llvm::zip_equal(loads, carried))
          rewriter.replaceOp(load, value);
        return next;
      }));
  if (before)
    b.setInsertionPointAfter(before);
  else
    b.setInsertionPointToStart(longer.getBody());
  multiplyFirst(b, longer.getRegionIterArgs().take_back(first.size()));
}

void tilegemm::tile::prefetchMarkedLoads(LaunchOp launch) {
  llvm::MapVector<Operation *, SmallVector<Operation *>> marked;
  launch.walk([&](Operation *op) {
    if (op->removeDiscardableAttr(kMark))
      marked[op->getParentOp()].push_back(op);
  });
  // Kernels count K, but not their tiles, in indices.
  for (auto &[parent, loads] : marked)
    if (auto loop = dyn_cast<scf::ForOp>(parent);
        loop && loop.getInductionVar().getType().isIndex())
      prefetch(loop, loads);
}
