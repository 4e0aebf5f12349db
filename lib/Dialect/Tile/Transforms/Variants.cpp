//===- Variants.cpp - A product with several schedules --------------------===//

#include "Dialect/Tile/Transforms/Variants.h"

#include "Dialect/Tile/Transforms/Describe.h"
#include "Dialect/Tile/Transforms/MatchSizes.h"
#include "Tuning/DefaultSchedule.h"
#include "Tuning/Fields.h"

#include "mlir/IR/Remarks.h"

using namespace mlir;

namespace tilegemm::tile {

/// Each is a kernel to compile, for every product whose sizes are dynamic.
constexpr size_t kMaxTunedVariants = 24;

/// The entries that `gemm` may be launched as, the greatest gain first.
static SmallVector<const TuningEntry *>
findEntries(GemmOp gemm, const TuningDatabase &database, const Target &target) {
  std::string name = nameProduct(gemm);
  ProblemSizes sizes = describe(gemm).getSizes();
  auto fits = [](int64_t size, int64_t tuned) {
    return ShapedType::isDynamic(size) || size == tuned;
  };
  SmallVector<const TuningEntry *> entries;
  for (const TuningEntry &entry : database.entries)
    if (entry.target == target.name && entry.product == name &&
        llvm::equal(sizes, entry.sizes, fits))
      entries.push_back(&entry);
  std::ranges::sort(entries, {}, [](const TuningEntry *entry) {
    return std::pair(-entry->getSpeedup(), entry);
  });
  return entries;
}

llvm::Expected<Schedule> getTunedSchedule(GemmOp gemm, const TuningEntry &entry,
                                          const Target &target) {
  llvm::Expected<ScheduleAttr> fields =
      parseFields(entry.schedule, gemm.getContext());
  if (!fields)
    return fields.takeError();
  return completeSchedule(merge(getImpliedFields(gemm), *fields),
                          describe(gemm).withSizes(entry.sizes), target);
}

void addTunedVariants(GemmOp gemm, Variants &variants,
                      const TuningDatabase &database, StringRef path,
                      const Target &target) {
  bool isStatic = ShapedType::isStaticShape(describe(gemm).getSizes());
  size_t mostSchedules = variants.schedules.size() + kMaxTunedVariants;
  for (const TuningEntry *entry : findEntries(gemm, database, target)) {
    std::string sizes =
        llvm::formatv("{0:$[x]}", llvm::iterator_range(entry->sizes));
    llvm::Expected<Schedule> schedule = getTunedSchedule(gemm, *entry, target);
    if (!schedule) {
      emitWarning(gemm.getLoc(), "ignoring the entry for ")
          << sizes << " in the tuning database '" << path
          << "': " << toString(schedule.takeError());
      continue;
    }
    size_t number =
        llvm::find(variants.schedules, *schedule) - variants.schedules.begin();
    auto remark = remark::analysis(
        gemm.getLoc(), remark::RemarkOpts::name("tuned").category("tilegemm"));
    if (number == mostSchedules) {
      remark << remark::add("{0} is left out, since {1} other schedules gain "
                            "more",
                            sizes, kMaxTunedVariants);
      continue;
    }
    remark << remark::add("at {0}, tiles of {1}x{2} took {3:f1} us, and the "
                          "default {4:f1} us",
                          sizes, schedule->block[0], schedule->block[1],
                          entry->microseconds, entry->defaultMicroseconds);
    if (isStatic) {
      variants = {{*schedule}, Variants::Measure::Tiles, {{0, 0, {}}}};
      continue;
    }
    if (number == variants.schedules.size())
      variants.schedules.push_back(*schedule);
    variants.points.push_back({entry->sizes, number});
  }
}

static Int countBatches(ImplicitLocOpBuilder &b, Value result) {
  Int count = Int::index(b, 1);
  for (int64_t dim : llvm::seq(getMemRefDim(result, 0)))
    count = count * getSize(b, result, dim);
  return count;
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
  return tiles * countBatches(b, result);
}

/// Whether `gemm` is launched with these sizes, given that its static ones fit.
static Int hasSizes(ImplicitLocOpBuilder &b, GemmOp gemm, ProblemSizes sizes) {
  Value result = gemm.getOutputs().front();
  auto [batch, m, n, k] = sizes;
  return countBatches(b, result).equals(batch) &
         getSize(b, result, -2).equals(m) & getSize(b, result, -1).equals(n) &
         getDepth(b, gemm).equals(k);
}

void applyVariants(GemmOp gemm, const Variants &variants) {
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
  for (auto [sizes, schedule] : variants.points)
    chosen = hasSizes(b, gemm, sizes)
                 .select(Int::index(b, static_cast<int64_t>(schedule)), chosen);
  for (auto [number, schedule] :
       llvm::enumerate(ArrayRef(variants.schedules).drop_back())) {
    b.setInsertionPoint(gemm);
    auto branch = scf::IfOp::create(b, chosen.equals(number), true);
    cast<GemmOp>(branch.getThenBodyBuilder().clone(*gemm))
        .setScheduleAttr(schedule.toAttr(context));
    gemm->moveBefore(branch.elseYield());
  }
}

void remarkOnCosts(Location loc, const Variants &variants) {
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

} // namespace tilegemm::tile
