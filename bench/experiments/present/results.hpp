// What the experiments measured, and the forms that it is shown in.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace funnel::experiments {

using Numbers = std::map<std::string, double>;

struct Point {
  double x = 0;
  /// In place of x, in a figure of bars.
  std::string group;
  /// The median of the samples.
  double y = 0;
  bool right = true;
  std::vector<double> samples;
  Numbers details;
};

enum class State { measured, skipped, failed };

struct Series {
  std::string name;
  State state = State::measured;
  /// Why it was skipped or failed.
  std::string reason;
  std::vector<Point> points;
};

enum class Scale { linear, log, groups };

struct Axis {
  std::string label;
  Scale scale = Scale::linear;
};

struct Figure {
  /// Also the stem of its file.
  std::string name;
  std::string experiment;
  std::string title;
  std::string caption;
  Axis x;
  Axis y;
  std::vector<Series> series;

  [[nodiscard]] bool has_bars() const { return x.scale == Scale::groups; }
  [[nodiscard]] bool has_points() const;
  /// The groups of its bars, in the order of their first use.
  [[nodiscard]] std::vector<std::string> groups() const;
};

struct Results {
  std::string device;
  std::string driver;
  Numbers limits;
  std::vector<Figure> figures;
  /// The experiments whose process did not end well, and how it ended.
  std::map<std::string, std::string> failures;

  /// Nothing failed, and no result was wrong.
  [[nodiscard]] bool succeeded() const;
  /// The device's name, with a warning if it is the emulator.
  [[nodiscard]] std::string where() const;
};

inline constexpr std::string_view kStateNames[]{"measured", "skipped", "failed"};
inline constexpr std::string_view kScaleNames[]{"linear", "log", "groups"};

/// These throw for a name that is not in the lists above.
State state_named(std::string_view name);
Scale scale_named(std::string_view name);

/// Adds what bench-experiments printed (see measure/report.hpp).
void read_report(Results& results, std::string_view experiment, const std::string& output);

/// About three significant digits, without an exponent in the usual range.
std::string rounded(double value);

std::string as_table(const Figure& figure);
std::string as_json(const Results& results);
/// The figure must have points.
std::string as_svg(const Figure& figure, const std::string& device);

/// Throws std::runtime_error, with the place, if the text is not what `as_json` writes.
Results from_json(const std::string& text);

}  // namespace funnel::experiments
