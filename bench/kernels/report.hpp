// What bench-kernels found, as text or JSON.
#pragma once

#include <cstdio>
#include <optional>
#include <string>
#include <vector>

namespace funnel::bench {

/// What a rate is compared with. The emulator has none.
struct Yardstick {
  const char* name;
  const char* unit;
  std::optional<double> rate;
};

struct Row {
  [[nodiscard]] std::optional<double> share() const {
    if (!yardstick.rate || !skipped.empty()) return std::nullopt;
    return rate / *yardstick.rate;
  }

  std::string kernel;
  std::string version;
  Yardstick yardstick;
  double rate = 0;
  bool right = true;
  /// The share that it should reach.
  std::optional<double> goal{};
  /// Why it was not measured; empty if it was.
  std::string skipped{};
};

inline void print_text(const std::string& device, const std::vector<Row>& rows) {
  std::printf("%s\n", device.c_str());
  for (const Row& row : rows) {
    std::printf("%-24s %-26s ", row.kernel.c_str(), row.version.c_str());
    if (!row.skipped.empty()) {
      std::printf("skipped: %s\n", row.skipped.c_str());
      continue;
    }
    std::printf("%9.1f %-7s", row.rate, row.yardstick.unit);
    if (const auto share = row.share()) {
      std::printf(" %5.1f%% of %s", 100 * *share, row.yardstick.name);
      if (row.goal) {
        std::printf(", goal %.0f%% %s", 100 * *row.goal, *share >= *row.goal ? "met" : "MISSED");
      }
    }
    std::puts(row.right ? "" : "  WRONG RESULT");
  }
}

/// No text of a row, and no device's name, has a character that JSON escapes.
inline void print_json(const std::string& device, const std::vector<Row>& rows) {
  std::printf(R"({"device": "%s", "rows": [)", device.c_str());
  for (const Row& row : rows) {
    std::printf("%s\n  ", &row == rows.data() ? "" : ",");
    std::printf(R"({"kernel": "%s", "version": "%s", )", row.kernel.c_str(), row.version.c_str());
    if (!row.skipped.empty()) {
      std::printf(R"("skipped": "%s"})", row.skipped.c_str());
      continue;
    }
    std::printf(R"("rate": %.6g, "unit": "%s", )", row.rate, row.yardstick.unit);
    if (const auto share = row.share()) {
      std::printf(R"("share": %.4g, "of": "%s", )", *share, row.yardstick.name);
      if (row.goal) std::printf(R"("goal": %g, )", *row.goal);
    }
    std::printf(R"("right": %s})", row.right ? "true" : "false");
  }
  std::puts("\n]}");
}

}  // namespace funnel::bench
