// What the scheduler knows about a kernel.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "driver/context.hpp"

namespace funnel::schedule {

/// A timed event holds up other streams that share its hardware queue until the work before it
/// has ended. So longer work than this is hardly ever timed.
inline constexpr driver::Duration kLongestTimed{200};

/// How long a kernel takes at one size, from occasional samples. All lanes share it, and a lost
/// update does no harm.
class Estimate {
 public:
  Estimate() = default;
  explicit Estimate(std::uint32_t samples_needed) : samples_needed_{samples_needed} {}

  /// Nothing until there are enough samples.
  [[nodiscard]] std::optional<driver::Duration> duration() const {
    if (samples_.load(std::memory_order_relaxed) < samples_needed_) return std::nullopt;
    return driver::Duration{best_.load(std::memory_order_relaxed)};
  }

  /// Counts a launch, and says whether to time it.
  [[nodiscard]] bool sample_due() {
    const std::uint32_t launch = launches_.fetch_add(1, std::memory_order_relaxed);
    const auto known = duration();
    if (launch < 3 || (!known && samples_needed_ > 1)) return true;
    return launch % (known && *known < kLongestTimed ? 32 : 1024) == 0;
  }

  /// Noise only ever adds time, so the shorter of the last two samples counts.
  void add(driver::Duration sample) {
    const float micros = std::max(sample.count(), 1.0F);
    const float previous = latest_.exchange(micros, std::memory_order_relaxed);
    best_.store(previous > 0 ? std::min(previous, micros) : micros, std::memory_order_relaxed);
    if (!duration()) ++samples_;
  }

  void forget() {
    samples_ = 0;
    latest_ = 0;
    launches_ = 0;
  }

 private:
  std::atomic<float> best_ = 0;
  std::atomic<float> latest_ = 0;
  std::atomic<std::uint32_t> launches_ = 0;
  std::atomic<std::uint32_t> samples_ = 0;
  std::uint32_t samples_needed_ = 1;
};

class Kernel {
 public:
  /// Whether a kernel can reach printf. That of a handwritten kernel is not known.
  enum class Output : std::uint8_t { none, unknown, prints };

  explicit Kernel(std::string name, Output output = Output::unknown,
                  bool awaits_predecessor = false)
      : name_{std::move(name)}, output_{output}, awaits_predecessor_{awaits_predecessor} {}

  [[nodiscard]] bool can_print() const { return output_ != Output::none; }
  [[nodiscard]] Output output() const { return output_; }
  /// Whether a launch with dynamic shared memory waits by itself for the kernel before it, so that
  /// a programmatic edge orders the two.
  [[nodiscard]] bool awaits_predecessor() const { return awaits_predecessor_; }
  [[nodiscard]] const std::string& name() const { return name_; }

  /// The estimate for loops of about this many iterations.
  [[nodiscard]] Estimate& estimate(std::uint64_t trip_count) {
    const auto size_class = (static_cast<std::size_t>(std::bit_width(trip_count >> 11U)) + 1) / 2;
    return estimates_[std::min(size_class, estimates_.size() - 1)];
  }

 private:
  std::string name_;
  Output output_;
  bool awaits_predecessor_;
  std::array<Estimate, 12> estimates_;
};

}  // namespace funnel::schedule
