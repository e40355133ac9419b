// What the executable and the libraries of this process mean for early return.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <mutex>
#include <string_view>
#include <vector>

#include "support/loaded_object.hpp"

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
  using ClockHooks = std::function<bool(const std::vector<LoadedObject>& objects)>;

  /// Call before the first construct.
  void set_clock_hooks(ClockHooks hooks) { clock_hooks_ = std::move(hooks); }

  /// Looks at what is loaded, if that has changed.
  void refresh();
  [[nodiscard]] DriverUsers driver_users() const;
  [[nodiscard]] bool can_watch_clocks() const { return can_watch_clocks_; }

  /// Call before the dlopen that code at `caller` asks for. It may come before the runtime starts.
  static void note_opening(HostAddress caller, std::string_view file);

 private:
  void look();

  std::mutex mutex_;
  /// The loader's count of objects, and the count of `note_opening` calls, at the last look.
  std::atomic<std::uint64_t> loads_ = 0;
  std::atomic<std::uint64_t> openings_ = 0;
  std::atomic<bool> mpi_links_driver_ = false;
  std::atomic<bool> program_links_driver_ = false;
  std::atomic<bool> can_watch_clocks_ = true;
  ClockHooks clock_hooks_;
};

}  // namespace funnel::order
