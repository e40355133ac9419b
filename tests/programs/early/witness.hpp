// Lets a probe see whether a blocking kernel is still running, by a way that makes Funnel wait for
// nothing.
#pragma once

#include "probe.hpp"

/// Expects that `action` adds `amount` to a counter of the statistics.
void expect_count(const char* counter, long amount, const Action& action);

/// A kernel that reports to the host through pinned memory. It is given the address in disguise, so
/// its construct may return early. A program that did this would be outside Funnel's documented
/// limits.
class Witness {
 public:
  enum class Kernel {
    quick,
    /// It takes long enough for a host that fails to wait to get ahead.
    slow,
    /// It runs until `release`, and is then slow. After 10 s it gives up waiting.
    held,
    /// It is held, and ends in a fault.
    faulty,
  };

  Witness();

  /// Runs a construct without `nowait`.
  void launch(Kernel kernel);
  /// Runs a target task with a quick kernel, and waits for it.
  void run_task();
  void release();
  /// These are about the latest launch.
  [[nodiscard]] bool is_running() const;
  [[nodiscard]] bool has_ended() const;

  /// Launches a kernel that is held, and expects its construct to return early.
  void hold(Kernel kernel = Kernel::held);
  /// Launches quick kernels until one returns early, as a thread must that may have company.
  /// Returns how many did not.
  int earn_early_return();

  /// A construct returns early. Its kernel is slow, and is likely to be running afterwards.
  void expect_early();
  /// A construct waits for its kernel, and adds one to the counter `reason`.
  void expect_blocked(const char* reason);
  /// `action` waits for a kernel whose construct has returned early, or does not.
  void expect_wait(const char* what, const Action& action);
  void expect_no_wait(const char* what, const Action& action);
  /// A new thread does `action` twice. The first time loads the kernels that it needs.
  void expect_wait_on_other_thread(const char* what, const Action& action);

 private:
  /// Each is the number of a launch.
  struct Board {
    int launched, begun, released, ended;
  };

  volatile Board* board_;
};

/// Gives up the processor until `condition` holds. It reads no clock.
void poll_until(const std::function<bool()>& condition);
