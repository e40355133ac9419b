// When the device really ran a kernel or a copy, and whose it was.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

namespace funnel::driver {

using Time = std::chrono::steady_clock::time_point;

enum class PragmaId : std::uint32_t { none };
enum class CallId : std::uint32_t { none };
enum class GraphLaunchId : std::uint32_t { none };

/// What a driver call is made for. It comes back with each activity of that call.
struct Tag {
  PragmaId pragma{};
  CallId call{};
  GraphLaunchId graph{};
  /// How many activities the call has.
  std::uint16_t activities = 1;
  /// Whether its kernels and bytes have been counted already.
  bool is_counted = false;

  [[nodiscard]] bool is_empty() const {
    return pragma == PragmaId::none && graph == GraphLaunchId::none;
  }
};

/// Tags the calling thread's driver calls while it lives.
class Tagging {
 public:
  explicit Tagging(const Tag& tag) : outer_{std::exchange(current_, tag)} {}
  ~Tagging() { current_ = outer_; }
  Tagging(const Tagging&) = delete;
  Tagging& operator=(const Tagging&) = delete;

  [[nodiscard]] static const Tag& current() { return current_; }

 private:
  static constinit inline thread_local Tag current_{};

  Tag outer_;
};

struct Activity {
  enum class Kind : std::uint8_t { kernel, upload, download, copy_on_device };

  Kind kind = Kind::kernel;
  Tag tag;
  /// Grows with a kernel's place in its graph.
  std::uint64_t node = 0;
  std::uint32_t device = 0;
  std::uint32_t stream = 0;
  Time begin;
  Time end;
  std::size_t bytes = 0;
  /// The emulator gives none.
  std::string_view kernel;
};

/// Any thread may call it.
using ActivitySink = void (*)(const Activity&);

}  // namespace funnel::driver
