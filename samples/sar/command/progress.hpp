#pragma once

#include <fmt/core.h>
#include <unistd.h>

#include <cstddef>
#include <cstdio>
#include <string>
#include <string_view>

namespace funnel::sar {

/// A bar on standard error, if that is a terminal. It is wiped at the end.
class Progress {
 public:
  explicit Progress(std::size_t total, bool is_wanted = true)
      : total_{total}, is_shown_{is_wanted && total != 0 && isatty(STDERR_FILENO) != 0} {}
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  ~Progress() {
    if (is_shown_) std::fputs("\r\033[K", stderr);
  }

  void show(std::size_t done, std::string_view label) const {
    constexpr std::size_t kWidth = 30;
    if (!is_shown_) return;
    fmt::print(stderr, "\r[{:<{}}] {}/{} {}\033[K", std::string(kWidth * done / total_, '#'),
               kWidth, done, total_, label);
  }

 private:
  std::size_t total_;
  bool is_shown_;
};

}  // namespace funnel::sar
