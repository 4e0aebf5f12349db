//===- SelectSchedule.cpp - Complete and check schedules ------------------===//
//
//   tile.gemm ... schedule(<stages = 3>)
//
//   tile.gemm ... schedule(<cluster = [2, 1], block = [128, 256, 64], ...>)
//
// A product whose sizes are known only at launch becomes an `scf.if` over a
// few schedules. A launch that was written on
// tiles gets its schedule from its first `tile.mma`.
//
// A prologue that would slow its product, or leave it no legal schedule,
// becomes a `tile.elementwise` before it.
//
//===----------------------------------------------------------------------===//

#include "Dialect/Tile/Transforms/Builders.h"
#include "Dialect/Tile/Transforms/Prologues.h"
#include "Tuning/DefaultSchedule.h"
#include "Tuning/Search.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/IR/Remarks.h"
#include "tilegemm/Dialect/Tile/Transforms/Passes.h"
#include "llvm/Support/Regex.h"

namespace tilegemm::tile {
#define GEN_PASS_DEF_SELECTSCHEDULEPASS
#include "tilegemm/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace tilegemm::tile

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

/// Parses fields, with or without `#tile.schedule<...>` around them.
static ScheduleAttr parseSchedule(StringRef fields, Location loc) {
  MLIRContext *context = loc.getContext();
  std::string text = fields.trim().starts_with("#")
                         ? fields.trim().str()
                         : ("#tile.schedule<" + fields + ">").str();
  // The generated parser takes a missing number for an absent field.
  std::string reason = "a field has no value";
  Attribute attr;
  if (!llvm::Regex("=[[:space:]]*[,>]").match(text)) {
    reason.clear();
    ScopedDiagnosticHandler keep(context, [&](Diagnostic &diagnostic) {
      if (reason.empty())
        reason = diagnostic.str();
    });
    attr = parseAttribute(text, context);
  }
  auto schedule = dyn_cast_if_present<ScheduleAttr>(attr);
  if (!schedule)
    emitError(loc, "cannot read the schedule '")
        << fields << "': " << (attr ? "not a #tile.schedule" : reason);
  return schedule;
}

/// The fields of `first`, and those of `second` where it has none.
static ScheduleAttr merge(ScheduleAttr first, ScheduleAttr second) {
  if (!second)
    return first;
  auto pick = [&](auto field) {
    return (first.*field)() ? (first.*field)() : (second.*field)();
  };
  using S = ScheduleAttr;
  return S::get(first.getContext(), pick(&S::getCluster), pick(&S::getBlock),
                pick(&S::getWarp), pick(&S::getMma), pick(&S::getCopy),
                pick(&S::getStages), pick(&S::getRoles), pick(&S::getWork),
                pick(&S::getGroup), pick(&S::getEpilogue), pick(&S::getStore),
                pick(&S::getSplit), pick(&S::getOperands), pick(&S::getBands),
                pick(&S::getEvict), pick(&S::getStart));
}

static FailureOr<Schedule> complete(Operation *op, ScheduleAttr given,
                                    const Problem &problem,
                                    const Target &target) {
  llvm::Expected<Schedule> schedule = completeSchedule(given, problem, target);
  if (!schedule)
    return emitError(op->getLoc(), "illegal schedule: ")
           << toString(schedule.takeError());
  return *schedule;
}

static Problem::Matrix describeMatrix(Value matrix) {
  return {getElementTypeOrSelf(matrix), guessContiguousDim(matrix)};
}

static Problem::Matrices describePrologue(ArrayRef<Value> sources) {
  Problem::Matrices fetched;
  for (Value matrix : SetVector<Value>(llvm::from_range, sources))
    if (!isBroadcast(matrix))
      fetched.push_back(describeMatrix(matrix));
  return fetched;
}

/// About the instructions that a thread spends on an element in `region`.
static int64_t estimateInstructions(Region &region) {
  constexpr int64_t kRoutine = 16;
  int64_t count = 0;
  for (Operation &op : region.front().without_terminator()) {
    bool isRoutine = !isa<arith::ArithDialect, TileDialect>(op.getDialect()) ||
                     isa<arith::DivFOp, arith::DivSIOp, arith::DivUIOp,
                         arith::RemSIOp, arith::RemUIOp>(op);
    // The hardware's approximations are single instructions.
    if (auto fast = dyn_cast<arith::ArithFastMathInterface>(op);
        fast && fast.getFastMathFlagsAttr())
      isRoutine &= !bitEnumContainsAll(fast.getFastMathFlagsAttr().getValue(),
                                       arith::FastMathFlags::afn);
    if (!isa<arith::ConstantOp, arith::BitcastOp>(op))
      count += isRoutine ? kRoutine : 1;
  }
  return count;
}

static Problem describe(GemmOp gemm) {
  MemRefType a = gemm.getA().getType();
  auto b = cast<MemRefType>(gemm.getB().front().getType());
  Problem problem;
  problem.operands = {gemm.getFactorTypeA(), gemm.getFactorTypeB(),
                      gemm.getTf32(), guessContiguousDim(gemm.getA()) == 1,
                      llvm::all_of(gemm.getB(), [](Value matrix) {
                        return guessContiguousDim(matrix) == 0;
                      })};
  problem.accumulators = std::ssize(gemm.getB());
  for (int side : {0, 1})
    if (Factor factor(gemm, side); factor.hasPrologue())
      problem.prologues[side] = describePrologue(factor.getSources());
  problem.m = a.getShape().end()[-2];
  problem.n = b.getShape().back();
  problem.k = a.getShape().back();
  auto result = cast<MemRefType>(gemm.getOutputs().front().getType());
  for (int64_t size : result.getShape().drop_back(2))
    if (ShapedType::isDynamic(size) || ShapedType::isDynamic(problem.batch) ||
        llvm::MulOverflow(problem.batch, size, problem.batch))
      problem.batch = ShapedType::kDynamic;
  problem.outputs = llvm::map_to_vector<1>(gemm.getOutputs(), describeMatrix);
  problem.epilogueInstructions = estimateInstructions(gemm.getEpilogue());
  for (Value input : gemm.getInputs()) {
    ++problem.epilogueInstructions;
    if (!isBroadcast(input))
      problem.inputBytes += getElementBytes(input.getType());
  }
  return problem;
}

/// Splits off the prologues that are better run alone.
static void placePrologues(GemmOp gemm, ScheduleAttr given,
                           const Target &target) {
  auto hasSchedule = [&](const Problem &problem) {
    return llvm::expectedToOptional(completeSchedule(given, problem, target))
        .has_value();
  };
  for (int side : {1, 0}) {
    Factor factor(gemm, side);
    if (!factor.hasPrologue())
      continue;
    Problem problem = describe(gemm), bare = problem;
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
  }
}

/// The number by which the host chooses among the variants.
static Int measure(ImplicitLocOpBuilder &b, GemmOp gemm,
                   const Variants &variants) {
  Value result = gemm.getOutputs().front();
  if (variants.measure != Variants::Measure::Tiles)
    return getSize(b, result,
                   variants.measure == Variants::Measure::Rows ? -2 : -1);
  const Schedule &large = variants.schedules[variants.ranges.back().schedule];
  int64_t rows = large.operands == OperandsKind::Swapped ? 1 : 0;
  Int tiles = getSize(b, result, -2).ceilDiv(large.block[rows]) *
              getSize(b, result, -1).ceilDiv(large.block[1 - rows]);
  for (int64_t dim : llvm::seq(getMemRefDim(result, 0)))
    tiles = tiles * getSize(b, result, dim);
  return tiles;
}

/// Puts a copy of `gemm` in a branch for each schedule.
static void applyVariants(GemmOp gemm, const Variants &variants) {
  MLIRContext *context = gemm.getContext();
  gemm.setScheduleAttr(variants.schedules.back().toAttr(context));
  if (variants.schedules.size() == 1)
    return;
  ImplicitLocOpBuilder b(gemm.getLoc(), gemm);
  Int size = measure(b, gemm, variants);
  auto getNumber = [&](const Variants::Range &range) {
    return Int::index(b, static_cast<int64_t>(range.schedule));
  };
  Int chosen = getNumber(variants.ranges.back());
  for (const Variants::Range &range :
       llvm::reverse(ArrayRef(variants.ranges).drop_back()))
    chosen = (size < range.last + 1).select(getNumber(range), chosen);
  for (auto [number, schedule] :
       llvm::enumerate(ArrayRef(variants.schedules).drop_back())) {
    b.setInsertionPoint(gemm);
    auto branch = scf::IfOp::create(b, chosen.equals(number), true);
    cast<GemmOp>(branch.getThenBodyBuilder().clone(*gemm))
        .setScheduleAttr(schedule.toAttr(context));
    gemm->moveBefore(branch.elseYield());
  }
}

static void remarkOnCosts(Location loc, const Variants &variants) {
  constexpr std::array kMeasures = {"rows", "columns", "large tiles"};
  for (const Variants::Range &range : variants.ranges) {
    if (!range.cost || !loc.getContext()->getRemarkEngine())
      continue;
    std::string sizes;
    if (&range != &variants.ranges.back())
      sizes =
          llvm::formatv("up to {0} {1}, ", range.last,
                        kMeasures.at(llvm::to_underlying(variants.measure)));
    else if (variants.ranges.size() > 1)
      sizes = "otherwise, ";
    TileShape tile = variants.schedules[range.schedule].block;
    remark::analysis(loc, remark::RemarkOpts::name("cost").category("tilegemm"))
        << remark::add("{0}tiles of {1}x{2} should take {3}", sizes, tile[0],
                       tile[1], range.cost->describe());
  }
}

static bool hasOpenLayout(Value matrix) {
  return !isBroadcast(matrix) &&
         !getContiguousDim(cast<MemRefType>(matrix.getType()));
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

static LogicalResult schedule(GemmOp gemm, ScheduleAttr fields,
                              const Target &target) {
  ScheduleAttr given = merge(fields, gemm.getScheduleAttr());
  placePrologues(gemm, given, target);
  Problem problem = describe(gemm);
  if (given.getOperands() == OperandsKind::Swapped)
    turnGuesses(gemm, problem);
  else if (llvm::any_of(gemm.getOperands(), hasOpenLayout))
    given = merge(given, parseSchedule("operands = straight", gemm.getLoc()));
  llvm::Expected<Variants> variants = chooseVariants(given, problem, target);
  if (!variants)
    return emitError(gemm.getLoc(), "illegal schedule: ")
           << toString(variants.takeError());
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
      for (OpOperand *use : *uses)
        sources.push_back(use->get().getDefiningOp<LoadOp>().getMatrix());
      problem.prologues[side] = describePrologue(sources);
    }
    kMajor[side] =
        sources.empty() || guessContiguousDim(sources.front()) == 1 - side;
  }
  problem.operands = {getTileElementType(mma.getA().getType()),
                      getTileElementType(mma.getB().getType()), mma.getTf32(),
                      kMajor[0], kMajor[1]};
  problem.accumulators = std::ssize(findSiblingProducts(mma));
  problem.m = problem.n = problem.k = ShapedType::kDynamic;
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

static LogicalResult schedule(LaunchOp launch, MmaOp mma, ScheduleAttr fields,
                              const Target &target) {
  MLIRContext *context = launch.getContext();
  auto [m, n] = getTileShape(mma.getType());
  int64_t k = getTileShape(mma.getA().getType())[1];
  auto block = DenseI64ArrayAttr::get(context, {m, n, k});
  ScheduleAttr given = merge(fields, launch.getScheduleAttr());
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
    ScheduleAttr fields = parseSchedule(schedule, module.getLoc());
    if (!target || !fields)
      return signalPassFailure();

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
    for (Operation *op : products) {
      auto launch = dyn_cast<LaunchOp>(op);
      if (failed(launch
                     ? ::schedule(launch, findFirstMma(launch), fields, *target)
                     : ::schedule(cast<GemmOp>(op), fields, *target)))
        signalPassFailure();
    }
  }
};
} // namespace
