//===- Tuner.cpp - Finding the fastest schedule of a product --------------===//
//
// While later candidates compile, earlier ones are checked and raced in heats.
// A GPU's clock drifts, so the default runs in every heat as the yardstick. The
// leader is stored after each, so an interrupted run keeps what it has found.
//
//===----------------------------------------------------------------------===//

#include "Autotuner/Tuner.h"

#include "Autotuner/Arena.h"
#include "Autotuner/ProgressBar.h"
#include "Autotuner/Watchdog.h"
#include "Autotuner/Workshop.h"
#include "Dialect/Tile/Transforms/Describe.h"
#include "Dialect/Tile/Transforms/Variants.h"
#include "Execution/Errors.h"
#include "Simulator/Simulator.h"
#include "Tuning/Candidates.h"
#include "Tuning/Fields.h"
#include "Tuning/Shortlist.h"

#include "llvm/ADT/StringSet.h"

#include <deque>

using namespace llvm;
using namespace tilegemm;
using namespace tilegemm::autotune;
using exec::makeError;
using Clock = std::chrono::steady_clock;

/// Shares of the time: until when the model's list has precedence over the
/// leader's neighbours, when the heats end, and when the final does.
constexpr double kListEnd = 0.45, kHeatsEnd = 0.8, kFinalEnd = 0.95;
/// How many schedules are ranked for each second of the time.
constexpr double kListedPerSecond = 12;
constexpr size_t kHeatSize = 8, kFinalists = 5;
constexpr int kHeatRounds = 7, kMostRounds = 100;
/// A smaller lead, in a heat and in the final, may be noise.
constexpr double kHeatMargin = 1.01, kFinalMargin = 1.005;

namespace {
struct Entrant {
  Schedule schedule;
  std::string fields;
  std::shared_future<Compiled> code;
  /// In its latest race: its time, and how much faster than the default it was.
  double seconds = 0, speedup = 0;
};
using Entrants = SmallVector<Entrant *>;

class Tuner {
public:
  Tuner(const Task &task, const TunerOptions &options, exec::GpuTimer *timer,
        raw_ostream &os)
      : task(task), options(options), timer(timer), os(os),
        target(*getTarget(task.gemm)), bar(options.progress),
        workshop(task.source, target.name, options.device) {}

  Error run();

private:
  double getElapsed() const {
    return std::chrono::duration<double>(Clock::now() - start).count();
  }
  /// The seconds until this share of the time has passed.
  double getTimeLeft(double share) const {
    return share * options.seconds - getElapsed();
  }
  double estimateRace(size_t entrants, int rounds) const {
    return timer ? static_cast<double>(entrants) *
                       arena->estimateSeconds(fallback->seconds, rounds)
                 : 0;
  }

  Entrant *enter(const Schedule &schedule);
  Expected<Entrant *> enterStored();
  void orderMore();
  bool await(const Entrant &entrant, double seconds);
  Expected<std::string> check(const Entrant &entrant);
  Expected<bool> admit(Entrant &entrant);
  Expected<Entrants> gatherHeat();

  Error open();
  Error race(Entrants field, int rounds, Entrant *holder, double margin);
  Error runHeat(const Entrants &field);
  Error runFinal();

  void showProgress();
  void explain(const Entrant &entrant);
  void report();

  const Task &task;
  const TunerOptions &options;
  /// Null on the simulator.
  exec::GpuTimer *timer;
  raw_ostream &os;
  const Target &target;
  Clock::time_point start = Clock::now();
  ProgressBar bar;

  std::deque<Schedule> shortlist;
  /// All that were ordered, and those of them that are yet to be checked.
  std::deque<Entrant> entrants;
  std::deque<Entrant *> waiting;
  Entrants admitted;
  /// The schedules that this run has passed or rejected, as they are stored.
  StringSet<> judged;
  bool hadEntry = false;
  /// The default schedule, and the fastest so far.
  Entrant *fallback = nullptr, *leader = nullptr;
  double checkSeconds = 0;
  int numRejected = 0;

  Workshop workshop;
  std::optional<Arena> arena;
};
} // namespace

//===----------------------------------------------------------------------===//
// Entering
//===----------------------------------------------------------------------===//

/// Starts to compile `schedule`. Null if it has been entered before.
Entrant *Tuner::enter(const Schedule &schedule) {
  if (std::ranges::count(entrants, schedule, &Entrant::schedule))
    return nullptr;
  std::string fields = formatFields(schedule.toAttr(task.gemm->getContext()));
  entrants.push_back({schedule, fields, workshop.order(fields)});
  return &entrants.back();
}

/// What an earlier run found, if that is not the default.
Expected<Entrant *> Tuner::enterStored() {
  if (!timer)
    return nullptr;
  Expected<TuningDatabase> database = TuningDatabase::open(
      options.path, tilegemmGetDeviceInfo(options.device)->name);
  if (!database)
    return database.takeError();
  auto stored = std::ranges::find(database->entries, task.entry.getKey(),
                                  &TuningEntry::getKey);
  if (stored == database->entries.end())
    return nullptr;
  hadEntry = true;
  judged.insert(stored->schedule);
  std::optional<Schedule> schedule =
      expectedToOptional(tile::getTunedSchedule(task.gemm, *stored, target));
  return schedule ? enter(*schedule) : nullptr;
}

/// Keeps every compiler busy, with one more order ready for each. Once they are
/// due, the leader's neighbours go first.
void Tuner::orderMore() {
  if (getTimeLeft(kListEnd) <= 0 || (shortlist.empty() && waiting.empty())) {
    size_t place = 0;
    for (const Schedule &neighbour :
         getNeighbours(leader->schedule, task.problem, target))
      if (Entrant *entrant = enter(neighbour))
        waiting.insert(waiting.begin() + static_cast<ptrdiff_t>(place++),
                       entrant);
  }
  for (; waiting.size() < 2 * workshop.getWidth() && !shortlist.empty();
       shortlist.pop_front())
    if (Entrant *entrant = enter(shortlist.front()))
      waiting.push_back(entrant);
}

/// Whether it has been compiled within so many seconds.
bool Tuner::await(const Entrant &entrant, double seconds) {
  constexpr double kRedrawSeconds = 0.1;
  for (double end = getElapsed() + seconds; getElapsed() < end;) {
    showProgress();
    std::chrono::duration<double> step(
        std::min(kRedrawSeconds, end - getElapsed()));
    if (entrant.code.wait_for(step) == std::future_status::ready)
      return true;
  }
  return false;
}

Expected<std::string> Tuner::check(const Entrant &entrant) {
  // Far longer than a busy machine or a poor schedule explains.
  constexpr double kPatience = 60, kSlowest = 1000;
  std::optional<Watchdog> watchdog;
  if (timer)
    watchdog.emplace(kPatience + kSlowest * fallback->seconds,
                     "the kernel of schedule \"" + entrant.fields +
                         "\" does not end");
  double before = getElapsed();
  Expected<std::string> fault = arena->check(entrant.code.get().getEntry());
  checkSeconds = getElapsed() - before;
  return fault;
}

/// Whether a compiled entrant is fit to be timed.
Expected<bool> Tuner::admit(Entrant &entrant) {
  const Compiled &code = entrant.code.get();
  judged.insert(entrant.fields);
  std::string reason = StringRef(code.diagnostics).split('\n').first.str();
  if (code.function && !code.isSlow()) {
    if (Error error = check(entrant).moveInto(reason))
      return makeError("with schedule \"{0}\": {1}", entrant.fields,
                       toString(std::move(error)));
    if (reason.empty()) {
      admitted.push_back(&entrant);
      return true;
    }
  }
  ++numRejected;
  if (options.explains || !code.isSlow()) {
    bar.erase();
    os << "rejected: schedule=\"" << entrant.fields << "\" " << reason << "\n";
    os.flush();
  }
  return false;
}

/// Takes entrants for as long as there would still be time to race them. It
/// gives none once the time or the schedules have run out.
Expected<Entrants> Tuner::gatherHeat() {
  Entrants field;
  while (field.size() < kHeatSize) {
    // The next neighbours depend on who wins this heat.
    if (waiting.empty() && shortlist.empty() && !field.empty())
      break;
    orderMore();
    double seconds = getTimeLeft(kHeatsEnd) - checkSeconds -
                     estimateRace(field.size() + 3, kHeatRounds);
    if (waiting.empty() || !await(*waiting.front(), seconds))
      break;
    Entrant *entrant = waiting.front();
    waiting.pop_front();
    Expected<bool> isFit = admit(*entrant);
    if (!isFit)
      return isFit.takeError();
    if (*isFit)
      field.push_back(entrant);
  }
  return field;
}

//===----------------------------------------------------------------------===//
// Racing
//===----------------------------------------------------------------------===//

/// Races `field` against the default and the leader, and stores the winner.
/// That is `holder`, unless another is faster by `margin`.
Error Tuner::race(Entrants field, int rounds, Entrant *holder, double margin) {
  for (Entrant *always : {leader, fallback}) {
    erase(field, always);
    field.insert(field.begin(), always);
  }
  auto entries = map_to_vector(
      field, [](Entrant *entrant) { return entrant->code.get().getEntry(); });
  Expected<std::vector<exec::Timing>> timings = arena->race(entries, rounds);
  if (!timings)
    return timings.takeError();
  for (auto [entrant, timing] : zip_equal(field, *timings)) {
    entrant->speedup = exec::getSpeedup(timing, timings->front());
    entrant->seconds =
        exec::getMedian(timings->front().seconds) / entrant->speedup;
  }
  Entrant *fastest = *std::ranges::max_element(field, {}, &Entrant::speedup);
  leader = fastest->speedup >= margin * holder->speedup ? fastest : holder;
  if (field.size() == 1 && !hadEntry)
    return Error::success();

  TuningEntry entry = task.entry;
  entry.schedule = leader->fields;
  entry.microseconds = 1e6 * leader->seconds;
  entry.defaultMicroseconds = 1e6 * fallback->seconds;
  return TuningDatabase::record(
      options.path, tilegemmGetDeviceInfo(options.device)->name, entry,
      // Another tuner may have stored a schedule that this one has not seen.
      [&](const TuningEntry &stored) {
        return judged.contains(stored.schedule) ||
               stored.getSpeedup() < entry.getSpeedup();
      });
}

Error Tuner::runHeat(const Entrants &field) {
  if (timer)
    if (Error error = race(field, kHeatRounds, leader, kHeatMargin))
      return error;
  for (Entrant *entrant : field)
    explain(*entrant);
  return Error::success();
}

/// A stored schedule runs in the first heat however short the time is, so that
/// only a faster one replaces it.
Error Tuner::open() {
  constexpr double kForever = std::numeric_limits<double>::infinity();
  leader = fallback = enter(task.defaultSchedule);
  Expected<Entrant *> stored = enterStored();
  if (!stored)
    return stored.takeError();
  constexpr double kLongestList = 1000;
  append_range(
      shortlist,
      makeShortlist(
          tile::getImpliedFields(task.gemm), task.problem, target,
          static_cast<size_t>(std::min(kListedPerSecond * (options.seconds + 1),
                                       kLongestList))));
  orderMore();

  await(*fallback, kForever);
  const Compiled &code = fallback->code.get();
  if (!code.function)
    return makeError("the default schedule does not compile: {0}",
                     code.diagnostics);
  if (Error error =
          Arena::create(options.device, timer, code.getEntry(), task.arguments,
                        task.outputs, task.inPlace, task.offsets)
              .moveInto(arena))
    return error;
  admitted.push_back(fallback);
  judged.insert(fallback->fields);
  if (*stored && await(**stored, kForever))
    if (Error error = admit(**stored).takeError())
      return error;
  if (Error error =
          timer ? race(admitted, kHeatRounds, admitted.back(), kHeatMargin)
                : Error::success())
    return error;
  for (Entrant *entrant : admitted)
    explain(*entrant);
  return Error::success();
}

/// The heats are short, so the best few meet again for all the time left.
Error Tuner::runFinal() {
  Entrants field = admitted;
  std::ranges::sort(field, std::greater(), &Entrant::speedup);
  auto fits = [&](int rounds) {
    return estimateRace(field.size() + 1, rounds) <= getTimeLeft(kFinalEnd);
  };
  while (field.size() > kFinalists || (field.size() > 1 && !fits(kHeatRounds)))
    field.pop_back();
  int rounds = kMostRounds;
  while (rounds >= kHeatRounds && !fits(rounds))
    --rounds;
  if (rounds < kHeatRounds || admitted.size() == 1)
    return Error::success();
  showProgress();
  return race(field, rounds, fallback, kFinalMargin);
}

Error Tuner::run() {
  if (Error error = open())
    return error;
  while (true) {
    Expected<Entrants> field = gatherHeat();
    if (!field)
      return field.takeError();
    if (field->empty())
      break;
    if (Error error = runHeat(*field))
      return error;
  }
  workshop.close();
  if (Error error = timer ? runFinal() : Error::success())
    return error;
  report();
  return Error::success();
}

//===----------------------------------------------------------------------===//
// Reporting
//===----------------------------------------------------------------------===//

void Tuner::showProgress() {
  std::string text = formatv(
      "{0}: {1} checked", exec::formatShape(task.entry.sizes), admitted.size());
  if (leader->seconds > 0)
    text += formatv(", best {0:f1} us ({1:f2}x)", 1e6 * leader->seconds,
                    leader->speedup);
  bar.draw(getElapsed() / options.seconds, text);
}

void Tuner::explain(const Entrant &entrant) {
  if (!options.explains)
    return;
  bar.erase();
  os << "candidate:";
  if (timer)
    os << formatv(" time_us={0:f2} speedup={1:f3}", 1e6 * entrant.seconds,
                  entrant.speedup);
  if (isModelled(tile::getImpliedFields(task.gemm), task.problem, target))
    os << formatv(" model_us={0:f2}",
                  estimateCost(entrant.schedule, task.problem, target).total);
  os << " schedule=\"" << entrant.fields << "\"\n";
  os.flush();
}

void Tuner::report() {
  bar.erase();
  if (timer && admitted.size() == 1)
    os << "note: for " << exec::formatShape(task.entry.sizes)
       << ", no schedule but the default was timed; allow more seconds\n";
  os << (timer ? "tuned" : "checked")
     << formatv(": sizes={0} candidates={1} rejected={2} seconds={3:f1} ",
                exec::formatShape(task.entry.sizes), admitted.size(),
                numRejected, getElapsed());
  if (timer)
    os << formatv("time_us={0:f3} default_us={1:f3} ", 1e6 * leader->seconds,
                  1e6 * fallback->seconds);
  os << "product=\"" << task.entry.product << "\"";
  if (timer)
    os << " schedule=\"" << leader->fields << "\"";
  os << "\n";
  os.flush();
}

static Error checkSimulatedSize(const Problem &problem) {
  auto [batch, m, n, k] = problem.getSizes();
  if (exec::countElements({batch, m, n, k, problem.accumulators}) <=
      sim::kMaxMultiplyAdds)
    return Error::success();
  return makeError("a product of {0} is too large for the simulator",
                   exec::formatShape(problem.getSizes()));
}

Error autotune::tune(ArrayRef<Task> tasks, TunerOptions options,
                     raw_ostream &os) {
  const TileGemmDeviceInfo *gpu = tilegemmGetDeviceInfo(options.device);
  bool isSimulated = gpu->location.device_type == kDLCPU;
  if (tasks.empty())
    os << "note: there is no product to tune\n";
  if (options.path.empty())
    options.path = getTuningPath(gpu->name);
  if (!isSimulated && options.path.empty())
    return makeError("there is no place for a tuning database; set "
                     "TILEGEMM_TUNING_DIR to a folder");
  if (!isSimulated && !tasks.empty())
    os << "database: " << options.path << "\n";
  os.flush();

  for (const Task &task : tasks) {
    // A timer keeps its graphs for as long as it lives.
    std::unique_ptr<exec::GpuTimer> timer;
    if (Error error = isSimulated
                          ? checkSimulatedSize(task.problem)
                          : exec::GpuTimer::create(gpu->location.device_id)
                                .moveInto(timer))
      return error;
    if (Error error = Tuner(task, options, timer.get(), os).run())
      return error;
  }
  return Error::success();
}
