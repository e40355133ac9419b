// What the executable and the libraries of this process mean for early return.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <string_view>

#include "support/bytes.hpp"

namespace funnel::order {

/// Any thread may call any function.
class LoadedCode {
 public:
  /// Who, besides Funnel and LLVM, can call the CUDA driver.
  struct DriverUsers {
    /// An MPI library, or one of its transports.
    bool mpi = false;
    /// Anything else.
    bool program = false;
  };

  /// Hooks what can be hooked only once it is loaded. Returns false if a clock can be read unseen.
  using ClockHooks = std::function<bool()>;

  /// Call before the first construct.
  void set_clock_hooks(ClockHooks hooks) { clock_hooks_ = std::move(hooks); }

  /// Looks at what is loaded, if that has changed. Returns false if another thread is in the middle
  /// of loading a library, so that the answers below may be wrong.
  [[nodiscard]] bool refresh();
  [[nodiscard]] DriverUsers driver_users() const;
  [[nodiscard]] bool can_watch_clocks() const;

  /// Call before the dlopen that code at `caller` asks for. It may come before the runtime starts.
  static void note_opening(HostAddress caller, std::string_view file, int flags);

 private:
  /// Threads may look at the same time. A lock here could deadlock with the loader's own, which a
  /// thread holds while a library's constructor offloads.
  [[nodiscard]] bool look();

  /// The loader's count of objects, and the count of `note_opening` calls, at the last look.
  std::atomic<std::uint64_t> loads_ = 0;
  std::atomic<std::uint64_t> openings_ = 0;
  std::atomic<bool> mpi_links_driver_ = false;
  std::atomic<bool> program_links_driver_ = false;
  std::atomic<bool> can_watch_clocks_ = true;
  ClockHooks clock_hooks_;
};

}  // namespace funnel::order
