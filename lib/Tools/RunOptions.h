//===- RunOptions.h - The flags of gemm-run ---------------------*- C++ -*-===//
//
// Constructing them registers them, so only gemm-run's main does.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_TOOLS_RUNOPTIONS_H
#define TILEGEMM_TOOLS_RUNOPTIONS_H

#include "Execution/RandomData.h"
#include "Simulator/Simulator.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Error.h"

namespace tilegemm {

namespace cl = llvm::cl;

enum class DeviceChoice { Auto, Cuda, Simulator };

struct RunOptions {
  /// Refuses values out of range, and flags that do not go together.
  llvm::Error validate() const;

  cl::OptionCategory problemFlags{"What to run"};
  cl::opt<std::string> file{cl::Positional, cl::desc("[input.mlir]"),
                            cl::cat(problemFlags)};
  cl::opt<std::string> function{
      "function", cl::desc("The function to run, if the file has several"),
      cl::value_desc("name"), cl::cat(problemFlags)};
  cl::opt<std::string> shape{
      "shape", cl::desc("Run a matmul instead of a file"),
      cl::value_desc("[Bx]MxNxK"), cl::cat(problemFlags)};
  cl::opt<std::string> dtype{
      "dtype",
      cl::desc("Its operands: f16, bf16 (default), tf32, f32, f64, i8, "
               "u8, e4m3 or e5m2"),
      cl::init("bf16"), cl::value_desc("type"), cl::cat(problemFlags)};
  cl::opt<std::string> outDtype{
      "out-dtype",
      cl::desc("Its result (default: as the operands; bf16 for fp8, "
               "i32 for integers)"),
      cl::value_desc("type"), cl::cat(problemFlags)};
  cl::opt<std::string> layout{
      "layout", cl::desc("Whether A and B are transposed (default: nn)"),
      cl::init("nn"), cl::value_desc("nn|nt|tn|tt"), cl::cat(problemFlags)};
  cl::opt<bool> dynamic{"dynamic", cl::desc("Compile it with dynamic sizes"),
                        cl::cat(problemFlags)};

  cl::OptionCategory dataFlags{"Data"};
  cl::list<std::string> inputs{
      "input", cl::desc("One for each argument"),
      cl::value_desc("1.5|x.npy|13x41[,strides=64x1][,offset=1]"),
      cl::cat(dataFlags)};
  cl::list<std::string> outputs{
      "output", cl::desc("One for each result, and then each written argument"),
      cl::value_desc("[y.npy][,offset=1]"), cl::cat(dataFlags)};
  cl::opt<exec::DataKind> data{
      "data", cl::desc("Random inputs (default: normal; --check runs both)"),
      cl::init(exec::DataKind::Normal),
      cl::values(
          clEnumValN(exec::DataKind::Normal, "normal", "Standard normal"),
          clEnumValN(exec::DataKind::Integers, "integers", "From -3 to 3")),
      cl::cat(dataFlags)};
  cl::opt<uint64_t> seed{"seed", cl::desc("Seeds the inputs and the simulator"),
                         cl::cat(dataFlags)};

  cl::OptionCategory compilerFlags{"Compiling"};
  cl::opt<std::string> target{
      "target", cl::desc("Default: the module's, else the GPU's, else sm_90a"),
      cl::value_desc("sm"), cl::cat(compilerFlags)};
  cl::list<std::string> schedules{
      "schedule", cl::desc("Schedule fields; repeat it to compare schedules"),
      cl::value_desc("fields"), cl::cat(compilerFlags)};
  cl::list<std::string> skip{"skip", cl::desc("Optimising passes to leave out"),
                             cl::CommaSeparated, cl::value_desc("pass,..."),
                             cl::cat(compilerFlags)};
  cl::opt<bool> tf32{"tf32",
                     cl::desc("Let f32 products round operands to tf32"),
                     cl::cat(compilerFlags)};
  cl::opt<bool> fastAccumulation{
      "fast-accumulation",
      cl::desc("Let fp8 products keep their sums in the tensor cores"),
      cl::cat(compilerFlags)};
  cl::opt<std::string> tuning{
      "tuning", cl::desc("The tuning database (default: the GPU model's)"),
      cl::value_desc("file"), cl::cat(compilerFlags)};
  cl::opt<bool> batchInvariant{
      "batch-invariant", cl::desc("Give a row the same bits whatever M is"),
      cl::cat(compilerFlags)};
  cl::opt<bool> explain{"explain",
                        cl::desc("Print each kernel's schedule and resources"),
                        cl::cat(compilerFlags)};

  cl::OptionCategory runFlags{"Running"};
  cl::opt<DeviceChoice> device{
      "device", cl::desc("Where to run"), cl::init(DeviceChoice::Auto),
      cl::values(clEnumValN(DeviceChoice::Auto, "auto",
                            "The GPU if there is one (default)"),
                 clEnumValN(DeviceChoice::Cuda, "cuda", "The GPU"),
                 clEnumValN(DeviceChoice::Simulator, "sim", "The simulator")),
      cl::cat(runFlags)};
  cl::opt<bool> check{"check",
                      cl::desc("Compare with an independent reference"),
                      cl::cat(runFlags)};
  cl::opt<std::string> reference{
      "reference", cl::desc("A linalg function to --check against"),
      cl::value_desc("file.mlir"), cl::cat(runFlags)};
  cl::opt<bool> bench{"bench", cl::desc("Time it on the GPU, beside cuBLASLt"),
                      cl::cat(runFlags)};
  cl::opt<int> benchRounds{"bench-rounds", cl::desc("Rounds (default: 100)"),
                           cl::init(100), cl::cat(runFlags)};
  cl::opt<double> benchMilliseconds{
      "bench-ms", cl::desc("The length of a turn in a round (default: 2)"),
      cl::init(2), cl::cat(runFlags)};
  cl::opt<bool> tune{"tune",
                     cl::desc("Find and store each product's fastest schedule"),
                     cl::cat(runFlags)};
  cl::opt<double> tuneSeconds{
      "tune-seconds", cl::desc("The time for each product (default: 8)"),
      cl::init(8), cl::cat(runFlags)};
  cl::opt<cl::boolOrDefault> progress{
      "progress", cl::desc("Draw the tuner's bar (default: on a terminal)"),
      cl::ValueOptional, cl::cat(runFlags)};
  cl::opt<int> simMultiprocessors{
      "sim-sms", cl::desc("Simulated multiprocessors (default: 4)"),
      cl::init(sim::Options().multiprocessors), cl::cat(runFlags)};
  cl::opt<sim::Options::Timing> simTiming{
      "sim-timing", cl::desc("When simulated asynchronous operations finish"),
      cl::init(sim::Options().timing),
      cl::values(
          clEnumValN(sim::Options::Timing::Random, "random",
                     "After a drawn delay (default)"),
          clEnumValN(sim::Options::Timing::Late, "late", "As late as possible"),
          clEnumValN(sim::Options::Timing::Early, "early", "At once")),
      cl::cat(runFlags)};
};

} // namespace tilegemm

#endif // TILEGEMM_TOOLS_RUNOPTIONS_H
