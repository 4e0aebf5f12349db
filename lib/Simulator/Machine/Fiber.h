//===- Fiber.h - A thread's own stack ---------------------------*- C++ -*-===//
//
// Fibers on Boost.Context's context switch. Its `fiber` class is of no use
// here, because it unwinds a suspended stack with an exception, and after a
// fault we abandon stacks that hold generated code.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_SIMULATOR_MACHINE_FIBER_H
#define TILEGEMM_SIMULATOR_MACHINE_FIBER_H

#include <boost/context/detail/fcontext.hpp>

namespace tilegemm::sim {

class Fiber {
public:
  /// Makes the next `resume` call `function`, which must never return.
  void start(char *stack, size_t stackBytes, void (*function)(void *),
             void *argument) {
    this->function = function;
    this->argument = argument;
    other = boost::context::detail::make_fcontext(
        stack + stackBytes, stackBytes,
        [](boost::context::detail::transfer_t from) {
          auto *self = static_cast<Fiber *>(from.data);
          self->other = from.fctx;
          self->function(self->argument);
        });
  }

  /// Runs the fiber until it suspends.
  void resume() { swap(); }
  void suspend() { swap(); }

private:
  void swap() {
    other = boost::context::detail::jump_fcontext(other, this).fctx;
  }

  /// Whichever of the fiber and its resumer is not running.
  boost::context::detail::fcontext_t other = nullptr;
  void (*function)(void *) = nullptr;
  void *argument = nullptr;
};

} // namespace tilegemm::sim

#endif // TILEGEMM_SIMULATOR_MACHINE_FIBER_H
