//===- RunOptions.cpp - The flags of gemm-run -----------------------------===//

#include "Tools/RunOptions.h"

#include "Execution/Errors.h"

using namespace tilegemm;
using namespace tilegemm::exec;

llvm::Error RunOptions::validate() const {
  auto isGiven = [](const cl::Option &flag) {
    return flag.getNumOccurrences() > 0;
  };
  if (isGiven(file) == isGiven(shape))
    return makeError("give either a file or --shape=MxNxK");
  std::pair<const cl::Option &, const cl::Option &> needs[] = {
      {dtype, shape},
      {outDtype, shape},
      {layout, shape},
      {dynamic, shape},
      {reference, check},
      {benchRounds, bench},
      {benchMilliseconds, bench},
      {tuneSeconds, tune},
      {progress, tune}};
  for (auto [flag, needed] : needs)
    if (isGiven(flag) && !isGiven(needed))
      return makeError("--{0} needs --{1}", flag.ArgStr, needed.ArgStr);
  std::reference_wrapper<const cl::Option> untunable[] = {schedules, skip,
                                                          batchInvariant};
  for (const cl::Option &flag : untunable)
    if (tune && isGiven(flag))
      return makeError("--tune does not go with --{0}", flag.ArgStr);

  if (!(tuneSeconds > 0 && tuneSeconds <= 86400))
    return makeError("--tune-seconds must be above 0, and at most 86400");
  if (benchRounds < 1 || benchRounds > 100000)
    return makeError("--bench-rounds must be between 1 and 100000");
  if (!(benchMilliseconds >= 0.01 && benchMilliseconds <= 10000))
    return makeError("--bench-ms must be between 0.01 and 10000");
  if (simMultiprocessors < 1 || simMultiprocessors > 256)
    return makeError("--sim-sms must be between 1 and 256");
  if (bench && data == DataKind::Integers)
    return makeError(
        "--bench needs normal data, since simpler data runs faster");
  if (schedules.size() > 1 && !bench && !check)
    return makeError("several --schedule flags need --check or --bench");

  return llvm::Error::success();
}
