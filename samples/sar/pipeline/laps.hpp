#pragma once

#include <chrono>
#include <string>
#include <utility>
#include <vector>

namespace funnel::sar {

struct Lap {
  std::string name;
  double seconds;
};

/// The times of things that follow each other.
class Laps {
 public:
  /// Ends a lap, and starts the next.
  void mark(std::string name) {
    all_.push_back({std::move(name), std::chrono::duration<double>{Clock::now() - last_}.count()});
    last_ = Clock::now();
  }

  [[nodiscard]] const std::vector<Lap>& all() const { return all_; }

 private:
  using Clock = std::chrono::steady_clock;

  std::vector<Lap> all_;
  Clock::time_point last_ = Clock::now();
};

}  // namespace funnel::sar
