//===- Workshop.cpp - Compiling candidates in parallel --------------------===//

#include "Autotuner/Workshop.h"

#include "CAPI/Spawn.h"

using namespace llvm;
using namespace tilegemm;
using namespace tilegemm::autotune;

/// Leaves a core to the thread that keeps the GPU fed. More than sixteen would
/// only outrun it.
static ThreadPoolStrategy chooseWidth() {
  unsigned cores = hardware_concurrency().compute_thread_count();
  return hardware_concurrency(std::clamp(cores - 1, 2U, 16U));
}

Workshop::Workshop(std::string source, StringRef target,
                   const TileGemmDevice *device)
    : source(std::move(source)), pool(chooseWidth()) {
  request.product = capi::kObjectProduct;
  request.target = target;
  request.setDevice(device);
}

Compiled Workshop::compile(std::string schedule) const {
  if (isClosed)
    return {nullptr, "the time is up"};
  capi::Request mine = request;
  mine.schedule = std::move(schedule);
  Expected<capi::Reply> reply = capi::runWorker(mine, source);
  if (!reply)
    return {nullptr, toString(reply.takeError())};
  Expected<exec::JitFunction> function = exec::linkEntry(
      reply->fields.at(capi::kBodyField), reply->fields.at(capi::kSymbolField));
  if (!function)
    return {nullptr, toString(function.takeError())};
  return {std::move(*function), reply->fields[capi::kWarningsField]};
}

std::shared_future<Compiled> Workshop::order(std::string schedule) {
  return pool.async(
      [this, schedule = std::move(schedule)] { return compile(schedule); });
}
