//===- Watchdog.h - Ending a process whose kernel hangs ---------*- C++ -*-===//
//
// Nothing else stops a kernel, and the driver's own clean-up would wait for it.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_AUTOTUNER_WATCHDOG_H
#define TILEGEMM_AUTOTUNER_WATCHDOG_H

#include "llvm/Support/WithColor.h"

#include <cstdlib>
#include <future>
#include <thread>

namespace tilegemm::autotune {

/// Ends the process with `message` if it lives longer than `seconds`.
class Watchdog {
public:
  Watchdog(double seconds, std::string message)
      : thread([seconds, message = std::move(message),
                end = released.get_future()] {
          if (end.wait_for(std::chrono::duration<double>(seconds)) ==
              std::future_status::ready)
            return;
          llvm::WithColor::error(llvm::errs(), "gemm-run") << message << "\n";
          std::_Exit(EXIT_FAILURE);
        }) {}
  Watchdog(const Watchdog &) = delete;
  Watchdog &operator=(const Watchdog &) = delete;
  ~Watchdog() {
    released.set_value();
    thread.join();
  }

private:
  std::promise<void> released;
  std::thread thread;
};

} // namespace tilegemm::autotune

#endif // TILEGEMM_AUTOTUNER_WATCHDOG_H
