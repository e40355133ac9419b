// When the device really ran a kernel or a copy, and whose it was.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

#include "thread/state.hpp"

namespace funnel::driver {

using Time = std::chrono::steady_clock::time_point;

/// Reads the clock without the wait that a read by the program brings.
[[nodiscard]] inline Time now() {
  const InternalScope internal;
  return Time::clock::now();
}

/// Tags the calling thread's driver calls while it lives.
class Tagging : boost::noncopyable {
 public:
  explicit Tagging(const Tag& tag) : outer_{std::exchange(this_thread.tag, tag)} {}
  ~Tagging() { this_thread.tag = outer_; }

  [[nodiscard]] static const Tag& current() { return this_thread.tag; }

 private:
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
