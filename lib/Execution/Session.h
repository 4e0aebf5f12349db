//===- Session.h - Running, checking and timing -----------------*- C++ -*-===//
//
// What gemm-run does once a function has been compiled. Its lines are described
// in docs/gemm-run.md.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_EXECUTION_SESSION_H
#define TILEGEMM_EXECUTION_SESSION_H

#include "Execution/Operands.h"
#include "Execution/Race.h"
#include "Execution/Reference.h"
#include "Execution/Roofline.h"

namespace tilegemm::exec {

/// The function, compiled with one schedule.
struct Candidate {
  std::string schedule;
  TileGemmEntry entry;
  TileSize tile;
};

struct SessionSetup {
  TileGemmDevice *device;
  std::vector<Candidate> candidates;
  CallPlan plan;
  /// For each argument, the data of its file if it has one.
  std::vector<std::optional<HostTensor>> givenInputs;
  uint64_t seed = 0;
  Shortcuts shortcuts = {};
  /// Set if the function is one matmul.
  std::optional<MatmulForm> form;
  int64_t multiplyAdds = 0;
  /// Null if nothing is to be checked.
  std::function<llvm::Expected<std::unique_ptr<Reference>>(
      const ReferenceInputs &)>
      createReference;
};

class Session {
public:
  Session(SessionSetup setup, llvm::raw_ostream &os)
      : setup(std::move(setup)), os(os) {}

  /// Runs, and checks, every candidate on inputs of this kind.
  llvm::Error run(DataKind drawn);
  /// Races the candidates and cuBLASLt on the inputs of the last run.
  llvm::Error bench(const RaceOptions &options);
  /// Reads a tensor as the last run left it.
  llvm::Expected<HostTensor> load(size_t tensor) const;

  /// The checks so far, and how many of them failed.
  int getNumChecks() const { return numChecks; }
  int getNumFailures() const { return numFailures; }

private:
  llvm::Error prepareInputs(DataKind drawn);
  llvm::Error prepareReference();
  llvm::Error check(const Operands &memory, llvm::StringRef subject,
                    TileSize tile);
  llvm::Error checkTimed(GpuTimer &timer, Operands &memory,
                         const Contestant &contestant, GpuTimer::Graph graph,
                         llvm::StringRef subject, TileSize tile);
  std::string describe(const Candidate &candidate) const;
  Work getWork() const;
  void printTimings(const GpuProperties &gpu, llvm::ArrayRef<Timing> timings,
                    bool hasPeer);

  SessionSetup setup;
  llvm::raw_ostream &os;
  std::optional<Operands> operands;
  DataKind data = DataKind::Normal;
  std::vector<HostTensor> inputs;
  std::unique_ptr<Reference> reference;
  int numChecks = 0, numFailures = 0;
};

} // namespace tilegemm::exec

#endif // TILEGEMM_EXECUTION_SESSION_H
