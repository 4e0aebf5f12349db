//===- PrepareOperands.cpp - Overlap and alignment ------------------------===//
//
// TMA and wide accesses need aligned matrices, and often only the launch can
// tell. Only a matrix that offends takes a slower path. A product's operand is
// repacked, which keeps it on tensor cores; for the rest there are kernels
// with narrow accesses.
//
//   tile.launch { load %a, ..., store %d }
//
//   tile.require_disjoint %d, %a
//   %fast_a = scf.if (tile.is_aligned %a) { %a } else { a padded copy of %a }
//   scf.if (tile.is_aligned %d) {
//     tile.launch { load %fast_a, ..., store (tile.require_aligned %d) }
//   } else {
//     tile.launch { load %fast_a, ..., store %d }
//   }
//
//===----------------------------------------------------------------------===//

#include "Dialect/Tile/Transforms/Broadcasts.h"
#include "Dialect/Tile/Transforms/Builders.h"
#include "Target/Instruction.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Transforms/RegionUtils.h"
#include "tilegemm/Dialect/Tile/Transforms/Passes.h"
#include "llvm/ADT/MapVector.h"

namespace tilegemm::tile {
#define GEN_PASS_DEF_PREPAREOPERANDSPASS
#include "tilegemm/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace tilegemm::tile

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

namespace {
/// The matrices of a launch, by their use.
struct Uses {
  /// The loads that feed products, by matrix and the dimension to align.
  llvm::MapVector<std::pair<Value, int>, SmallVector<LoadOp>> operands;
  /// The other memrefs that are loaded, and those among them of which several
  /// tiles read the same elements.
  SetVector<Value> loaded, shared;
  /// The loaded matrices that wide accesses would help.
  SetVector<Value> wide;
  SetVector<Value> stored;
};

enum class Alignment { Never, Maybe, Always };
} // namespace

/// The use as a product's a or b that `load` reaches, directly or else through
/// maps; or null.
static OpOperand *findUseAsFactor(LoadOp load) {
  SetVector<Value> tiles;
  tiles.insert(load);
  for (size_t i = 0; i < tiles.size(); ++i) {
    for (OpOperand &use : tiles[i].getUses()) {
      if (isa<MmaOp>(use.getOwner()) && use.getOperandNumber() < 2)
        return &use;
      if (isa<MapOp, UnpackOp>(use.getOwner()))
        tiles.insert_range(use.getOwner()->getResults());
    }
  }
  return nullptr;
}

static void recordLoad(LoadOp load, LaunchOp launch, Uses &uses) {
  Value matrix = load.getMatrix();
  int dim = guessContiguousDim(matrix);
  bool broadcasts = !getBroadcastDims(matrix).empty();
  OpOperand *factor = findUseAsFactor(load);
  int kDim = factor && factor->getOperandNumber() == 1 ? 0 : 1;
  bool direct = factor && factor->get() == load;
  if (direct || (factor && !broadcasts)) {
    ScheduleAttr schedule = launch.getScheduleAttr();
    bool kMajor =
        direct && schedule && schedule.getMma() &&
        needsKMajor(*schedule.getMma(), load.getType().getElementType());
    // A group's first line need not lie on a chunk.
    kMajor |= startsWithGroup(load.getIndices().take_back(2)[dim]);
    uses.operands[{matrix, kMajor ? kDim : dim}].push_back(load);
    return;
  }
  uses.loaded.insert(matrix);
  if (factor)
    uses.shared.insert(matrix);
  // A thread holds neighbours along K in a factor, along a row in a sum, and
  // otherwise as the result lies. A vector across that has none to load at
  // once.
  bool multiplies = factor || !uses.operands.empty();
  int neighbours = multiplies || uses.stored.empty()
                       ? kDim
                       : guessContiguousDim(uses.stored.front());
  if (!broadcasts || dim == neighbours)
    uses.wide.insert(matrix);
}

/// Whether a loop around both ops may take one of them to a tile that the other
/// has been to: any loop but one that steps both through the same tiles.
static bool canRevisit(Operation *first, ValueRange firstIndices,
                       StoreOp second) {
  for (auto loop = first->getParentOfType<scf::ForOp>();
       loop && isInLaunch(loop); loop = loop->getParentOfType<scf::ForOp>()) {
    auto moves = [&](Value index) {
      return !loop.isDefinedOutsideOfLoop(index);
    };
    if (loop->isAncestor(second) &&
        (!llvm::equal(firstIndices, second.getIndices()) ||
         llvm::none_of(firstIndices, moves)))
      return true;
  }
  return false;
}

/// Nothing orders a kernel's store before its later accesses. This refuses the
/// programs that evidently rely on that.
static LogicalResult verifyOrder(StoreOp store, ArrayRef<Operation *> earlier,
                                 ArrayRef<Operation *> later) {
  for (Operation *op : llvm::concat<Operation *const>(earlier, later)) {
    auto load = dyn_cast<LoadOp>(op);
    if (load && load.getMatrix() == store.getMatrix() &&
        (llvm::is_contained(later, op) ||
         canRevisit(load, load.getIndices(), store)))
      return load.emitError("a kernel cannot load a matrix after storing it");
  }
  for (Operation *op : earlier) {
    auto other = dyn_cast<StoreOp>(op);
    if (other && other.getMatrix() == store.getMatrix() &&
        llvm::equal(other.getIndices(), store.getIndices()) &&
        !insideMutuallyExclusiveRegions(other, store))
      return store.emitError("a kernel cannot store an element twice");
  }
  if (canRevisit(store, store.getIndices(), store))
    return store.emitError("a kernel cannot store an element twice");
  return success();
}

static FailureOr<Uses> collectUses(LaunchOp launch) {
  SmallVector<Operation *> accesses;
  launch.walk([&](Operation *op) {
    if (isa<LoadOp, StoreOp>(op))
      accesses.push_back(op);
  });
  Uses uses;
  for (auto [index, op] : llvm::enumerate(accesses)) {
    auto store = dyn_cast<StoreOp>(op);
    if (!store)
      continue;
    if (failed(verifyOrder(store, ArrayRef(accesses).take_front(index),
                           ArrayRef(accesses).drop_front(index + 1))))
      return failure();
    uses.stored.insert(store.getMatrix());
  }
  launch.walk([&](LoadOp load) { recordLoad(load, launch, uses); });
  launch.walk([&](RepeatOp repeat) { uses.shared.insert(repeat.getMatrix()); });
  for (auto tiles : launch.getOps<ForTilesOp>())
    if (tiles.getOffsets())
      uses.shared.insert(tiles.getOffsets());
  uses.loaded.set_union(uses.shared);
  return uses;
}

/// Whether `matrix` is part of the workspace, which the compiler lays out.
static bool isInWorkspace(Value matrix) {
  auto alloc = getRootMemRef(matrix).getDefiningOp<memref::AllocOp>();
  return alloc && alloc.getAlignment().value_or(0) >= kChunkBytes &&
         llvm::none_of(alloc->getUsers(),
                       llvm::IsaPred<func::ReturnOp, memref::CastOp>);
}

/// Whether `matrix` is part of a constant, which the runtime keeps by itself,
/// aligned like the workspace.
static bool isInConstant(Value matrix) {
  return getRootMemRef(matrix).getDefiningOp<memref::GetGlobalOp>();
}

/// Whether the two lie apart in every call. What a branch or a loop yields may
/// be any other memref.
static bool areApart(Value written, Value other) {
  auto isOriginal = [](Value root) {
    return root.getDefiningOp<memref::AllocOp>() ||
           (isa<BlockArgument>(root) &&
            isa<func::FuncOp>(root.getParentBlock()->getParentOp()));
  };
  Value first = getRootMemRef(written), second = getRootMemRef(other);
  return isInConstant(other) ||
         (first != second && isOriginal(first) && isOriginal(second) &&
          (isInWorkspace(written) || isInWorkspace(other)));
}

static LogicalResult requireDisjoint(ImplicitLocOpBuilder &b,
                                     const Uses &uses) {
  SetVector<Value> factors;
  for (const auto &[operand, loads] : uses.operands)
    factors.insert(operand.first);
  factors.set_union(uses.shared);
  for (auto [index, written] : llvm::enumerate(uses.stored)) {
    auto require = [&](Value other, bool orSame) {
      if (!areApart(written, other))
        RequireDisjointOp::create(b, written, other, orSame);
    };
    for (Value factor : factors) {
      if (factor == written)
        return emitError(b.getLoc(), "a product's result cannot be stored in "
                                     "one of its operands");
      require(factor, /*orSame=*/false);
    }
    for (Value other : uses.loaded)
      if (other != written && !factors.contains(other))
        require(other, /*orSame=*/true);
    for (Value other : uses.stored.getArrayRef().take_front(index))
      require(other, /*orSame=*/false);
    if (!cast<MemRefType>(written.getType()).getLayout().isIdentity())
      RequireDisjointOp::create(b, written, Value(), false);
  }
  return success();
}

static LogicalResult requireSmallSizes(ImplicitLocOpBuilder &b,
                                       const Uses &uses) {
  SetVector<Value> matrices = uses.stored;
  matrices.set_union(uses.loaded);
  for (const auto &[operand, loads] : uses.operands)
    matrices.insert(operand.first);
  std::string rule =
      "each size of a matrix must be below " + std::to_string(kMaxSize);
  for (Value matrix : matrices) {
    for (int64_t dim : llvm::seq(getMemRefDim(matrix, 2))) {
      Value fits = getSize(b, matrix, dim) < kMaxSize;
      if (matchPattern(fits, m_Zero()))
        return emitError(b.getLoc(), rule);
      if (!matchPattern(fits, m_One()))
        cf::AssertOp::create(b, fits, rule);
    }
  }
  return success();
}

/// Marks every argument that a written matrix may be, whichever way the host's
/// branches go.
static void markWrittenArguments(const Uses &uses) {
  SetVector<Value> matrices = uses.stored;
  for (size_t i = 0; i < matrices.size(); ++i) {
    Value root = getRootMemRef(matrices[i]);
    auto argument = dyn_cast<BlockArgument>(root);
    Operation *source =
        argument ? argument.getOwner()->getParentOp() : root.getDefiningOp();
    if (auto func = dyn_cast<func::FuncOp>(source)) {
      func.setArgAttr(argument.getArgNumber(), TileDialect::kWrittenAttrName,
                      UnitAttr::get(func.getContext()));
    } else if (auto select = dyn_cast<arith::SelectOp>(source)) {
      matrices.insert_range(select.getOperands().drop_front());
    } else if (auto branch = dyn_cast<scf::IfOp>(source)) {
      for (scf::YieldOp yield : {branch.thenYield(), branch.elseYield()})
        matrices.insert(
            yield.getOperand(cast<OpResult>(root).getResultNumber()));
    } else if (auto loop = dyn_cast<scf::ForOp>(source)) {
      unsigned index = argument ? argument.getArgNumber() - 1
                                : cast<OpResult>(root).getResultNumber();
      matrices.insert(loop.getInitArgs()[index]);
      matrices.insert(loop.getYieldedValues()[index]);
    }
  }
}

/// What the type says of `tile.is_aligned`.
static Alignment classify(Value matrix, int dim) {
  if (getAlignedDim(matrix) == dim)
    return Alignment::Always;
  auto type = cast<MemRefType>(matrix.getType());
  auto [strides, offset] = type.getStridesAndOffset();
  int64_t unit = getMemRefDim(matrix, dim), chunk = getChunkElements(type);
  if (ShapedType::isStatic(strides[unit]) && strides[unit] != 1)
    return Alignment::Never;

  SmallVector<int64_t> multiples = {type.getDimSize(unit)};
  for (auto [i, stride] : llvm::enumerate(strides))
    if (std::cmp_not_equal(i, unit) && type.getDimSize(i) != 1)
      multiples.push_back(stride);
  if (llvm::any_of(multiples, [&](int64_t n) {
        return ShapedType::isStatic(n) && n % chunk != 0;
      }))
    return Alignment::Never;
  bool known = (isInWorkspace(matrix) || isInConstant(matrix)) &&
               ShapedType::isStatic(offset) && offset % chunk == 0 &&
               strides[unit] == 1 &&
               llvm::none_of(multiples, ShapedType::isDynamic);
  return known ? Alignment::Always : Alignment::Maybe;
}

static Value requireAligned(ImplicitLocOpBuilder &b, Value matrix, int dim) {
  if (getAlignedDim(matrix) == dim)
    return matrix;
  return RequireAlignedOp::create(b, matrix, dim);
}

/// The most exact type that both `matrix`, once aligned, and `copy` have.
static MemRefType getCommonType(Value matrix, Value copy, int dim) {
  auto type = cast<MemRefType>(matrix.getType());
  auto [strides, offset] = type.getStridesAndOffset();
  auto others = cast<MemRefType>(copy.getType()).getStridesAndOffset().first;
  for (auto [stride, other] : llvm::zip_equal(strides, others))
    if (stride != other)
      stride = ShapedType::kDynamic;
  strides[getMemRefDim(matrix, dim)] = 1;
  return MemRefType::get(
      type.getShape(), type.getElementType(),
      StridedLayoutAttr::get(type.getContext(),
                             offset == 0 ? 0 : ShapedType::kDynamic, strides));
}

static LogicalResult prepare(LaunchOp launch);

static Value repack(ImplicitLocOpBuilder &b, Value matrix, int dim) {
  Value copy = buildWorkspaceCopy(b, matrix, dim, /*pad=*/true,
                                  getElementTypeOrSelf(matrix));
  // Only a matrix that is here to be transposed may allow wide loads.
  auto launch = cast<LaunchOp>(*std::prev(b.getInsertionPoint()));
  if (guessContiguousDim(matrix) == dim)
    launch.setPrepared(true);
  else
    (void)prepare(launch);
  return copy;
}

static Value alignOperand(ImplicitLocOpBuilder &b, Value matrix, int dim) {
  Alignment alignment = classify(matrix, dim);
  if (alignment == Alignment::Always)
    return requireAligned(b, matrix, dim);
  if (alignment == Alignment::Never)
    return repack(b, matrix, dim);

  OpBuilder::InsertionGuard guard(b);
  auto choice = scf::IfOp::create(b, TypeRange(matrix.getType()),
                                  IsAlignedOp::create(b, matrix, dim), true);
  b.setInsertionPointToStart(choice.elseBlock());
  Value copy = repack(b, matrix, dim);
  MemRefType type = getCommonType(matrix, copy, dim);
  scf::YieldOp::create(b, b.createOrFold<memref::CastOp>(type, copy));
  b.setInsertionPointToStart(choice.thenBlock());
  scf::YieldOp::create(b, b.createOrFold<memref::CastOp>(type, matrix));
  choice.getResult(0).setType(type);
  b.setInsertionPointAfter(choice);
  return requireAligned(b, choice.getResult(0), dim);
}

/// Gives `launch` aligned matrices, and keeps a copy for when they are not.
static void specialize(ImplicitLocOpBuilder &b, LaunchOp launch,
                       ArrayRef<Value> matrices) {
  b.setInsertionPoint(launch);
  auto useAligned = [&](Value matrix) {
    Value aligned = requireAligned(b, matrix, guessContiguousDim(matrix));
    matrix.replaceUsesWithIf(aligned, [&](OpOperand &use) {
      return isa<LoadOp, StoreOp>(use.getOwner()) &&
             launch->isAncestor(use.getOwner());
    });
  };
  SmallVector<Value> uncertain;
  Int allAligned(b, b.getI1Type(), 1);
  for (Value matrix : matrices) {
    int dim = guessContiguousDim(matrix);
    Alignment alignment = classify(matrix, dim);
    if (alignment == Alignment::Always)
      useAligned(matrix);
    if (alignment != Alignment::Maybe)
      continue;
    uncertain.push_back(matrix);
    allAligned = allAligned & IsAlignedOp::create(b, matrix, dim).getResult();
  }
  if (uncertain.empty())
    return;
  auto choice = scf::IfOp::create(b, allAligned, true);
  choice.getElseBodyBuilder().clone(*launch);
  launch->moveBefore(choice.thenYield());
  b.setInsertionPoint(launch);
  llvm::for_each(uncertain, useAligned);
}

static LogicalResult prepare(LaunchOp launch) {
  FailureOr<Uses> uses = collectUses(launch);
  ImplicitLocOpBuilder b(launch.getLoc(), launch);
  if (failed(uses) || failed(requireDisjoint(b, *uses)) ||
      failed(requireSmallSizes(b, *uses)))
    return failure();
  markWrittenArguments(*uses);
  launch.setPrepared(true);

  for (auto &[operand, loads] : uses->operands) {
    Value aligned = alignOperand(b, operand.first, operand.second);
    for (LoadOp load : loads)
      load.getMatrixMutable().set(aligned);
  }
  // Results come first, so that they keep their wide stores whatever the other
  // matrices are.
  specialize(b, launch, uses->stored.getArrayRef());
  uses->wide.set_subtract(uses->stored);
  specialize(b, launch, uses->wide.getArrayRef());
  return success();
}

namespace {
struct PrepareOperandsPass
    : tile::impl::PrepareOperandsPassBase<PrepareOperandsPass> {
  void runOnOperation() override {
    SmallVector<LaunchOp> launches;
    getOperation().walk([&](LaunchOp launch) {
      if (!launch.getPrepared() && !launch.getThreads())
        launches.push_back(launch);
    });
    for (LaunchOp launch : launches)
      if (failed(prepare(launch)))
        signalPassFailure();
  }
};
} // namespace
