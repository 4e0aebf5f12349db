//===- SelectSchedule.cpp - Complete and check schedules ------------------===//
//
//   tile.gemm ... schedule(<stages = 3>)
//
//   tile.gemm ... schedule(<cluster = [2, 1], block = [128, 256, 64], ...>)
//
// A product whose sizes are known only at launch becomes an `scf.if` over a
// few schedules: those of the cost model, and those that were tuned for sizes
// that it may have. A launch that was written on tiles gets its schedule from
// its first `tile.mma`.
//
// A prologue that would slow its product, or leave it no legal schedule,
// becomes a `tile.elementwise` before it.
//
//===----------------------------------------------------------------------===//

#include "Dialect/Tile/Transforms/Builders.h"
#include "Dialect/Tile/Transforms/Describe.h"
#include "Dialect/Tile/Transforms/Prologues.h"
#include "Dialect/Tile/Transforms/Variants.h"
#include "Tuning/DefaultSchedule.h"
#include "Tuning/Fields.h"
#include "Tuning/Invariance.h"

#include "mlir/IR/Remarks.h"
#include "tilegemm/Dialect/Tile/Transforms/Passes.h"

namespace tilegemm::tile {
#define GEN_PASS_DEF_SELECTSCHEDULEPASS
#include "tilegemm/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace tilegemm::tile

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

namespace {
/// What the pass is asked, for all products.
struct Settings {
  const Target &target;
  ScheduleAttr fields;
  bool batchInvariant;
  StringRef tuningPath;
  TuningDatabase tuning;
};

/// A search takes tens of milliseconds, and a model repeats its layers.
class Searches {
public:
  llvm::Expected<Variants> choose(ScheduleAttr given, const Problem &problem,
                                  const Settings &settings) {
    for (const auto &[fields, earlier, variants] : done)
      if (fields == given && earlier == problem)
        return variants;
    llvm::Expected<Variants> variants =
        (settings.batchInvariant ? chooseInvariantVariants : chooseVariants)(
            given, problem, settings.target);
    if (variants)
      done.emplace_back(given, problem, *variants);
    return variants;
  }

private:
  std::vector<std::tuple<ScheduleAttr, Problem, Variants>> done;
};
} // namespace

static FailureOr<Schedule> complete(Operation *op, ScheduleAttr given,
                                    const Problem &problem,
                                    const Target &target) {
  llvm::Expected<Schedule> schedule = completeSchedule(given, problem, target);
  if (!schedule)
    return emitError(op->getLoc(), "illegal schedule: ")
           << toString(schedule.takeError());
  return *schedule;
}

/// Splits off the prologues that are better run alone.
static void placePrologues(GemmOp gemm, ScheduleAttr given,
                           const Settings &settings) {
  const Target &target = settings.target;
  auto hasSchedule = [&](const Problem &problem) {
    return llvm::expectedToOptional(completeSchedule(given, problem, target))
        .has_value();
  };
  for (int side : {1, 0}) {
    Factor factor(gemm, side);
    if (!factor.hasPrologue() || !canSplitPrologue(factor))
      continue;
    Problem problem = describe(gemm);
    // Where a prologue runs decides the instruction, and so the order of sums.
    if (settings.batchInvariant)
      problem = forgetRows(problem);
    Problem bare = problem;
    bare.prologues = {};
    std::optional<StringRef> reason = findReasonToSplit(
        problem, side, estimateInstructions(factor.getPrologue()), target);
    if (!reason && !hasSchedule(problem) && hasSchedule(bare))
      reason = "the product has no registers or shared memory left for it";
    if (!reason)
      continue;
    remark::missed(gemm.getLoc(),
                   remark::RemarkOpts::name("prologue").category("tilegemm"))
        << remark::reason("a prologue is a kernel of its own, since {0}",
                          *reason);
    // Every instruction takes an operand that is contiguous along K, but only
    // 16-bit types do as well without.
    splitPrologue(factor, getElementBytes(factor.getType()) == 2
                              ? guessContiguousDim(factor.getSources().front())
                              : factor.getKDim());
    // As tile-fit-to-target would have, had there been only the one on B.
    if (side == 0 && !gemm.getBPrologue().empty() &&
        canMultiply(target, MmaKind::Wgmma, problem.operands))
      transposeProduct(gemm);
  }
}

/// Where a type leaves it open, the passes take rows to be contiguous. After a
/// swap, those are the columns of the matrix as it is here.
static void turnGuesses(GemmOp gemm, Problem &problem) {
  problem.operands.aKMajor &= !hasOpenLayout(gemm.getA());
  problem.operands.bKMajor |= llvm::all_of(gemm.getB(), hasOpenLayout);
  for (auto [matrix, output] :
       llvm::zip_equal(gemm.getOutputs(), problem.outputs))
    if (hasOpenLayout(matrix))
      output.contiguousDim = 0;
}

/// Withdraws the permissions that LLVM could use in one variant and not in
/// another.
static void keepArithmeticInOrder(Operation *root) {
  using enum arith::FastMathFlags;
  root->walk([](arith::ArithFastMathInterface op) {
    if (arith::FastMathFlagsAttr flags = op.getFastMathFlagsAttr())
      op->setAttr(op.getFastMathAttrName(),
                  arith::FastMathFlagsAttr::get(
                      op.getContext(), flags.getValue() & (afn | nnan | ninf)));
  });
}

static LogicalResult schedule(GemmOp gemm, const Settings &settings,
                              Searches &searches) {
  const Target &target = settings.target;
  ScheduleAttr given = merge(settings.fields, gemm.getScheduleAttr());
  bool takesTuning = isEmpty(given) && !settings.batchInvariant;
  placePrologues(gemm, given, settings);
  Problem problem = describe(gemm);
  if (given.getOperands() == OperandsKind::Swapped)
    turnGuesses(gemm, problem);
  given = merge(given, getImpliedFields(gemm));

  llvm::Expected<Variants> variants = searches.choose(given, problem, settings);
  if (!variants) {
    constexpr int64_t kDeepestInstruction = 32;
    InFlightDiagnostic error = emitError(gemm.getLoc(), "illegal schedule: ")
                               << toString(variants.takeError());
    if (problem.scaleDepth % kDeepestInstruction != 0)
      error.attachNote() << "the block tile's K must divide the "
                         << problem.scaleDepth
                         << " elements that share a scale; a multiple of "
                         << kDeepestInstruction << " suits every instruction";
    return error;
  }
  if (takesTuning)
    addTunedVariants(gemm, *variants, settings.tuning, settings.tuningPath,
                     target);
  remarkOnCosts(gemm.getLoc(), *variants);
  applyVariants(gemm, *variants);
  return success();
}

static Problem describe(LaunchOp launch, MmaOp mma) {
  Problem problem;
  std::array<bool, 2> kMajor{};
  for (int side : {0, 1}) {
    SmallVector<Value> sources;
    if (auto load = mma.getOperand(side).getDefiningOp<LoadOp>()) {
      sources.push_back(load.getMatrix());
    } else if (auto uses = findPrologueLoads(mma.getOperand(side))) {
      Problem::Matrices words;
      for (OpOperand *use : *uses) {
        Value matrix = use->get().getDefiningOp<LoadOp>().getMatrix();
        if (auto unpack = dyn_cast<UnpackOp>(use->getOwner()))
          words.emplace_back(describeMatrix(matrix)).packing =
              getLevelsPerWord(unpack.getLevel());
        else
          sources.push_back(matrix);
      }
      words.append(describePrologue(sources));
      problem.prologues[side] = words;
    }
    kMajor[side] =
        sources.empty() || guessContiguousDim(sources.front()) == 1 - side;
  }
  problem.operands = {getTileElementType(mma.getA().getType()),
                      getTileElementType(mma.getB().getType()), mma.getTf32(),
                      kMajor[0], kMajor[1]};
  problem.accumulators = std::ssize(findSiblingProducts(mma));
  problem.m = problem.n = problem.k = ShapedType::kDynamic;
  for (auto tiles : launch.getOps<ForTilesOp>())
    if (tiles.getOffsets())
      problem.groups = {ShapedType::kDynamic,
                        static_cast<int>(*tiles.getGroupedDim())};
  launch.walk([&](StoreOp store) {
    if (getTileShape(store.getValue().getType()) == getTileShape(mma.getType()))
      problem.outputs.push_back(describeMatrix(store.getMatrix()));
  });
  return problem;
}

/// About the shared memory that the tiles beside `first`'s may pass through.
static int64_t estimateOtherBytes(LaunchOp launch, MmaOp first) {
  int64_t bytes = 0;
  auto add = [&](Value tile) {
    auto [rows, columns] = getTileShape(tile.getType());
    bytes += rows * columns * getElementBytes(tile.getType());
  };
  SmallVector<MmaOp> siblings = findSiblingProducts(first);
  launch.walk([&](Operation *op) {
    if (isa<ReduceOp, ConvertOp>(op))
      add(op->getOperand(0));
    else if (isa<MmaOp>(op) && !llvm::is_contained(siblings, op))
      llvm::for_each(op->getOperands().take_front(2), add);
  });
  return bytes;
}

static LogicalResult schedule(LaunchOp launch, MmaOp mma,
                              const Settings &settings) {
  const Target &target = settings.target;
  MLIRContext *context = launch.getContext();
  auto [m, n] = getTileShape(mma.getType());
  int64_t k = getTileShape(mma.getA().getType())[1];
  auto block = DenseI64ArrayAttr::get(context, {m, n, k});
  ScheduleAttr given = merge(settings.fields, launch.getScheduleAttr());
  if (llvm::Error error = settings.batchInvariant ? checkInvariant(given)
                                                  : llvm::Error::success())
    return emitError(mma.getLoc(), "illegal schedule: ")
           << toString(std::move(error));
  if (given.getBlock() && given.getBlock() != block)
    return emitError(mma.getLoc(), "illegal schedule: 'block' must be this "
                                   "product's tile, [")
           << block.asArrayRef() << "]";
  auto tile = ScheduleAttr::getChecked(
      [&] { return emitError(mma.getLoc(), "illegal schedule: "); }, context,
      block);
  if (!tile)
    return failure();
  // Leave room for the rest of the program, if that can be done. Allocation has
  // the last word.
  given = merge(tile, given);
  Problem problem = describe(launch, mma);
  // The program on tiles has been swapped already.
  if (given.getOperands() == OperandsKind::Swapped)
    problem = swapOperands(problem);
  Target smaller = target;
  smaller.sharedBytes -= estimateOtherBytes(launch, mma);
  std::optional<Schedule> modest =
      llvm::expectedToOptional(completeSchedule(given, problem, smaller));
  FailureOr<Schedule> chosen = modest
                                   ? FailureOr<Schedule>(*modest)
                                   : complete(launch, given, problem, target);
  if (failed(chosen))
    return failure();
  launch.setScheduleAttr(chosen->toAttr(context));
  return success();
}

static MmaOp findFirstMma(LaunchOp launch) {
  MmaOp first;
  launch.walk([&](MmaOp mma) {
    first = mma;
    return WalkResult::interrupt();
  });
  return first;
}

namespace {
struct SelectSchedulePass
    : tile::impl::SelectSchedulePassBase<SelectSchedulePass> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    const Target *target = getTarget(module);
    if (!target)
      return signalPassFailure();
    Settings settings{*target, {}, batchInvariant, tuning, {}};
    llvm::Error error =
        parseFields(schedule, &getContext()).moveInto(settings.fields);
    if (!error && !tuning.empty())
      error = TuningDatabase::read(tuning).moveInto(settings.tuning);
    if (error) {
      emitError(module.getLoc(), toString(std::move(error)));
      return signalPassFailure();
    }
    if (batchInvariant)
      keepArithmeticInOrder(module);

    SmallVector<Operation *> products;
    module.walk([&](Operation *op) {
      auto launch = dyn_cast<LaunchOp>(op);
      if (isa<GemmOp>(op) ||
          (launch && !launch.getThreads() && findFirstMma(launch)))
        products.push_back(op);
    });
    if (products.empty() && !schedule.empty()) {
      emitError(module.getLoc(), "a schedule is given, but no product is left "
                                 "that could take it");
      return signalPassFailure();
    }
    Searches searches;
    for (Operation *op : products) {
      auto launch = dyn_cast<LaunchOp>(op);
      if (failed(launch ? ::schedule(launch, findFirstMma(launch), settings)
                        : ::schedule(cast<GemmOp>(op), settings, searches)))
        signalPassFailure();
    }
  }
};
} // namespace
