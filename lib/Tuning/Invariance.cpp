//===- Invariance.cpp - Sums whose order no size but K decides ------------===//

#include "Tuning/Invariance.h"

#include "Tuning/DefaultSchedule.h"
#include "Tuning/Fields.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::tile;

Problem tilegemm::forgetRows(const Problem &problem) {
  constexpr int64_t kOpen = ShapedType::kDynamic;
  return problem.withSizes({kOpen, kOpen, kOpen, problem.k});
}

llvm::Error tilegemm::checkInvariant(ScheduleAttr given) {
  if (given.getWork() == WorkKind::StreamK || given.getSplit().value_or(1) != 1)
    return llvm::createStringError(
        "a batch-invariant product cannot share K, as " +
        Twine(given.getWork() == WorkKind::StreamK ? "stream_k" : "split") +
        " does");
  return llvm::Error::success();
}

llvm::Expected<Variants>
tilegemm::chooseInvariantVariants(ScheduleAttr given, const Problem &problem,
                                  const Target &target) {
  if (llvm::Error error = checkInvariant(given))
    return error;
  llvm::Expected<Schedule> model =
      completeSchedule(given, forgetRows(problem), target);
  if (!model)
    return model.takeError();

  given = merge(given, llvm::formatv("mma = {0}, work = {1}, split = 1",
                                     model->mma, model->work));
  llvm::Expected<Variants> variants = chooseVariants(given, problem, target);
  if (!variants)
    return variants.takeError();
  for (Schedule &s : variants->schedules) {
    if (s.blockK == model->blockK)
      continue;
    ScheduleAttr deeper =
        merge(given, llvm::formatv("block = [{0}, {1}, {2}]", s.block[0],
                                   s.block[1], model->blockK));
    s = llvm::expectedToOptional(completeSchedule(deeper, problem, target))
            .value_or(*model);
  }
  return variants;
}
