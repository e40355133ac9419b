// Results from the lines of bench-experiments, and as tables.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <sstream>
#include <stdexcept>

#include "median.hpp"
#include "results.hpp"

namespace funnel::experiments {
namespace {

using Fields = std::vector<std::string>;

Fields split(const std::string& text, char separator) {
  Fields fields;
  std::istringstream stream{text};
  for (std::string field; std::getline(stream, field, separator);) fields.push_back(field);
  return fields;
}

template <typename Enum, std::size_t Size>
Enum named(const std::string_view (&names)[Size], std::string_view name) {
  std::string choices;
  for (std::size_t index = 0; index < Size; ++index) {
    if (names[index] == name) return static_cast<Enum>(index);
    choices += fmt::format(" {}", names[index]);
  }
  throw std::runtime_error{fmt::format("'{}' is none of:{}", name, choices)};
}

Series& series_of(Results& results, const Fields& fields) {
  const auto figure = std::ranges::find(results.figures, fields.at(1), &Figure::name);
  if (figure == results.figures.end()) throw std::runtime_error{"no figure " + fields.at(1)};
  const auto found = std::ranges::find(figure->series, fields.at(2), &Series::name);
  if (found != figure->series.end()) return *found;
  return figure->series.emplace_back(Series{fields.at(2), State::measured, {}, {}});
}

Point point_of(const Fields& fields) {
  Point point{std::stod(fields.at(3)), fields.at(4), 0, fields.at(5) == "ok", {}, {}};
  for (const auto& sample : split(fields.at(6), ' ')) point.samples.push_back(std::stod(sample));
  point.y = bench::median(point.samples);
  for (std::size_t key = 7; key < fields.size(); key += 2) {
    point.details[fields[key]] = std::stod(fields.at(key + 1));
  }
  return point;
}

std::string cell(const Point& point) { return point.right ? rounded(point.y) : "WRONG"; }

std::string ending(const Series& series) {
  if (series.state == State::measured) return "\n";
  return fmt::format("  {}: {}\n", kStateNames[static_cast<int>(series.state)], series.reason);
}

std::string bar_rows(const Figure& figure, std::size_t width) {
  std::string text;
  for (const auto& group : figure.groups()) {
    if (!group.empty()) text += fmt::format("  {}:\n", group);
    for (const auto& series : figure.series) {
      const auto point = std::ranges::find(series.points, group, &Point::group);
      if (point == series.points.end()) continue;
      text += fmt::format("  {:{}} {:>8}\n", series.name, width, cell(*point));
    }
  }
  for (const auto& series : figure.series) {
    if (series.state == State::measured) continue;
    text += fmt::format("  {:{}}{}", series.name, width, ending(series));
  }
  return text;
}

std::string line_rows(const Figure& figure, std::size_t width) {
  std::vector<double> columns;
  std::size_t column_width = 4;
  for (const auto& series : figure.series) {
    for (const auto& point : series.points) {
      if (std::ranges::count(columns, point.x) == 0) columns.push_back(point.x);
      column_width = std::max(column_width, cell(point).size());
    }
  }
  std::string text;
  if (!columns.empty()) {
    text = fmt::format("  {:{}}", figure.x.label, width);
    for (const double x : columns) text += fmt::format(" {:>{}g}", x, column_width);
    text += '\n';
  }
  for (const auto& series : figure.series) {
    text += fmt::format("  {:{}}", series.name, width);
    for (const double x : columns) {
      if (series.points.empty()) break;
      const auto point = std::ranges::find(series.points, x, &Point::x);
      text +=
          fmt::format(" {:>{}}", point == series.points.end() ? "" : cell(*point), column_width);
    }
    text += ending(series);
  }
  return text;
}

}  // namespace

State state_named(std::string_view name) { return named<State>(kStateNames, name); }
Scale scale_named(std::string_view name) { return named<Scale>(kScaleNames, name); }

bool Figure::has_points() const {
  return std::ranges::any_of(series, [](const Series& one) { return !one.points.empty(); });
}

std::vector<std::string> Figure::groups() const {
  std::vector<std::string> groups;
  for (const auto& one : series) {
    for (const auto& point : one.points) {
      if (std::ranges::count(groups, point.group) == 0) groups.push_back(point.group);
    }
  }
  return groups;
}

bool Results::succeeded() const {
  for (const auto& figure : figures) {
    for (const auto& series : figure.series) {
      if (series.state == State::failed) return false;
      if (!std::ranges::all_of(series.points, &Point::right)) return false;
    }
  }
  return failures.empty();
}

std::string Results::where() const {
  return driver == "emulator" ? "The CPU emulator, shrunk: these times say nothing about a GPU"
                              : device;
}

void read_report(Results& results, std::string_view experiment, const std::string& output) {
  // A process that dies may leave half a line.
  for (const auto& line : split(output.substr(0, output.rfind('\n') + 1), '\n')) {
    const Fields fields = split(line, '\t');
    if (fields.size() < 3) continue;
    const std::string& kind = fields[0];
    if (kind == "device") {
      results.device = fields[1];
      results.driver = fields[2];
    } else if (kind == "limit") {
      results.limits[fields[1]] = std::stod(fields[2]);
    } else if (kind == "figure") {
      results.figures.push_back({fields[1],
                                 std::string{experiment},
                                 fields[2],
                                 fields.at(3),
                                 {fields.at(4), scale_named(fields.at(5))},
                                 {fields.at(6), scale_named(fields.at(7))},
                                 {}});
    } else if (kind == "point") {
      series_of(results, fields).points.push_back(point_of(fields));
    } else if (kind == "skipped" || kind == "failed") {
      Series& series = series_of(results, fields);
      series.state = state_named(kind);
      series.reason = fields.at(3);
    }
  }
}

std::string rounded(double value) {
  const double size = std::abs(value);
  if (size >= 1e7 || size < 1e-4) return fmt::format("{:.3g}", value);
  return fmt::format("{:.{}f}", value, std::max(0, 2 - static_cast<int>(std::floor(log10(size)))));
}

std::string as_table(const Figure& figure) {
  std::size_t width = figure.x.label.size();
  for (const auto& series : figure.series) width = std::max(width, series.name.size());
  return fmt::format("\n{}: {}\n{}\n{}", figure.title, figure.y.label, figure.caption,
                     figure.has_bars() ? bar_rows(figure, width) : line_rows(figure, width));
}

}  // namespace funnel::experiments
