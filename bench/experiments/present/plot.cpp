// A figure as SVG. It brings its own background, and follows the reader's light or dark scheme.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "results.hpp"

namespace funnel::experiments {
namespace {

constexpr double kWidth = 760, kMargin = 20, kTop = 84, kRow = 22;
/// A generous guess at the width of a letter, as the reader's font is not known.
constexpr double kLetter = 7.2;

constexpr const char* kStyle = R"(<style>
svg { font: 13px system-ui, "Segoe UI", Helvetica, Arial, sans-serif }
text { fill: #1f2328 } .quiet { fill: #59636e } .title { font-size: 17px; font-weight: 600 }
.heading { font-weight: 600 } .middle { text-anchor: middle } .end { text-anchor: end }
.page { fill: #ffffff; stroke: #d1d9e0 } .grid { stroke: #e4e8ec } .axis { stroke: #818b98 }
.line { fill: none; stroke-width: 2; stroke-linejoin: round } .mark { fill: none; stroke-width: 1.8 }
@media (prefers-color-scheme: dark) {
  text { fill: #e6edf3 } .quiet { fill: #9198a1 }
  .page { fill: #0d1117; stroke: #3d444d } .grid { stroke: #262c36 }
}
</style>
)";

// Series differ in mark and dashes too, for where they coincide or colour is not seen.
constexpr const char* kColours[]{"#2b7fd4", "#17a2b0", "#e0701a", "#c59a00",
                                 "#2e9e5b", "#9a6ae0", "#df4a6b", "#858d97"};
constexpr const char* kDashes[]{"none", "7 4"};
constexpr const char* kMarks[]{"m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0", "m-3.5-3.5h7v7h-7z",
                               "m0-5l4.5 8h-9z", "m0-5l5 5l-5 5l-5-5z", "m0 5l4.5-8h-9z"};

template <std::size_t Size>
const char* nth(const char* const (&choices)[Size], std::size_t index) {
  return choices[index % Size];
}

std::string escaped(std::string_view text) {
  std::string result;
  for (const char letter : text) {
    if (letter == '&' || letter == '<' || letter == '>') {
      result += letter == '&' ? "&amp;" : letter == '<' ? "&lt;" : "&gt;";
    } else {
      result += static_cast<unsigned char>(letter) < ' ' ? ' ' : letter;
    }
  }
  return result;
}

double width_of(const std::string& text) { return kLetter * static_cast<double>(text.size()); }

/// Maps values to pixels, and chooses round ticks.
class Ruler {
 public:
  /// `fitted` ends the axis at the values, as suits x, rather than at round numbers.
  Ruler(Scale scale, const std::vector<double>& values, bool fitted, double from, double to)
      : is_log_{scale == Scale::log}, from_{from}, to_{to} {
    const auto [least, most] = std::ranges::minmax(values);
    is_log_ ? tick_by_factors(least, most, fitted) : tick_by_steps(most);
    low_ = ticks_.front();
    high_ = ticks_.back();
    if (fitted && least < most) {
      if (is_log_ || least * 8 >= most) low_ = least;
      high_ = most;
      std::erase_if(ticks_, [&](double tick) { return tick < low_ || tick > high_ * 1.000001; });
    }
    if (fitted && is_log_) {
      const std::set distinct(values.begin(), values.end());
      ticks_.assign(distinct.begin(), distinct.end());
    }
  }

  [[nodiscard]] double operator()(double value) const {
    const double part =
        is_log_ ? std::log(value / low_) / std::log(high_ / low_) : (value - low_) / (high_ - low_);
    return from_ + part * (to_ - from_);
  }

  [[nodiscard]] const std::vector<double>& ticks() const { return ticks_; }

 private:
  void tick_by_steps(double most) {
    if (most < 1e-15) most = 1;
    double step = std::pow(10, std::floor(std::log10(most / 8)));
    for (const double factor : {2.0, 2.5, 2.0}) {
      if (most / step > 8) step *= factor;
    }
    ticks_ = {0};
    while (ticks_.back() < most * 0.999999) {
      ticks_.push_back(step * static_cast<double>(ticks_.size()));
    }
  }

  void tick_by_factors(double least, double most, bool fitted) {
    const bool is_wide = !fitted && most / least > 1000;
    const int first = static_cast<int>(std::floor(std::log10(least))) - 1;
    for (int power = first; ticks_.size() < 2 || ticks_.back() < most; ++power) {
      for (const double factor : is_wide ? std::vector{1.0} : std::vector{1.0, 2.0, 5.0}) {
        const double tick = factor * std::pow(10, power);
        if (tick <= least) ticks_.clear();
        if (ticks_.size() < 2 || ticks_.back() < most) ticks_.push_back(tick);
      }
    }
  }

  bool is_log_;
  double from_, to_;
  double low_ = 0, high_ = 1;
  std::vector<double> ticks_;
};

class Plot {
 public:
  explicit Plot(const Figure& figure) : figure_{figure} {}

  std::string draw(const std::string& device) && {
    text(kMargin, 30, "title", figure_.title);
    text(kMargin, 50, "quiet", figure_.caption);
    text(kMargin, 67, "quiet", device);
    const double height = notes(figure_.has_bars() ? bars() : lines());
    return fmt::format(
        R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" role="img">
<title>{2}</title>
{3}<rect class="page" x="0.5" y="0.5" width="{4}" height="{5}" rx="6"/>
{6}</svg>
)",
        kWidth, height, escaped(figure_.title), kStyle, kWidth - 1, height - 1, body_);
  }

 private:
  void text(double x, double y, const char* style, std::string_view content) {
    body_ += fmt::format("<text class=\"{}\" x=\"{:.1f}\" y=\"{:.1f}\">{}</text>\n", style, x, y,
                         escaped(content));
  }

  void rule(const char* style, double x1, double y1, double x2, double y2) {
    body_ += fmt::format("<path class=\"{}\" d=\"M{:.1f} {:.1f}L{:.1f} {:.1f}\"/>\n", style, x1, y1,
                         x2, y2);
  }

  void stroke(std::size_t series, const std::string& points) {
    body_ += fmt::format(
        "<polyline class=\"line\" stroke=\"{}\" stroke-dasharray=\"{}\" points=\"{}\"/>\n",
        nth(kColours, series), nth(kDashes, series), points);
  }

  void mark(std::size_t series, double x, double y, const std::string& tip) {
    body_ += fmt::format(
        "<path class=\"mark\" stroke=\"{}\" d=\"M{:.1f} {:.1f}{}\"><title>{}</title></path>\n",
        nth(kColours, series), x, y, nth(kMarks, series), escaped(tip));
  }

  [[nodiscard]] std::vector<double> all(double Point::* coordinate) const {
    std::vector<double> values;
    for (const auto& series : figure_.series) {
      for (const auto& point : series.points) values.push_back(point.*coordinate);
    }
    return values;
  }

  // These return where they end.

  double horizontal_axis(const Ruler& ruler, const std::string& label, double left, double right,
                         double bottom) {
    for (const double tick : ruler.ticks()) {
      rule("grid", ruler(tick), kTop, ruler(tick), bottom);
      text(ruler(tick), bottom + 18, "quiet middle", fmt::format("{:g}", tick));
    }
    rule("axis", left, bottom, right, bottom);
    text((left + right) / 2, bottom + 39, "middle", label);
    return bottom + 46;
  }

  double lines() {
    constexpr double kLeft = 84, kRight = kWidth - 28, kBottom = kTop + 330, kInset = 12;
    const Ruler x{figure_.x.scale, all(&Point::x), true, kLeft + kInset, kRight - kInset};
    const Ruler y{figure_.y.scale, all(&Point::y), false, kBottom, kTop + kInset};
    for (const double tick : y.ticks()) {
      rule("grid", kLeft, y(tick), kRight, y(tick));
      text(kLeft - 8, y(tick) + 4.5, "quiet end", fmt::format("{:g}", tick));
    }
    body_ += fmt::format("<g transform=\"translate(28 {}) rotate(-90)\">", (kTop + kBottom) / 2);
    text(0, 0, "middle", figure_.y.label);
    body_ += "</g>\n";
    const double end = horizontal_axis(x, figure_.x.label, kLeft, kRight, kBottom);
    for (std::size_t index = 0; index < figure_.series.size(); ++index) {
      const Series& series = figure_.series[index];
      std::string points;
      for (const auto& point : series.points) {
        if (!point.right) continue;
        points += fmt::format("{:.1f},{:.1f} ", x(point.x), y(point.y));
        mark(index, x(point.x), y(point.y),
             fmt::format("{}: {} at {:g}", series.name, rounded(point.y), point.x));
      }
      if (!points.empty()) stroke(index, points);
    }
    return legend(kLeft, end);
  }

  double legend(double left, double top) {
    const double column = (kWidth - kMargin - left) / 2;
    const bool is_wide = std::ranges::any_of(
        figure_.series, [&](const Series& series) { return width_of(series.name) + 44 > column; });
    bool on_right = false;
    for (std::size_t index = 0; index < figure_.series.size(); ++index) {
      const Series& series = figure_.series[index];
      if (series.points.empty()) continue;
      if (!on_right) top += kRow;
      const double x = on_right ? left + column : left, y = top - 4.5;
      stroke(index, fmt::format("{},{} {},{}", x, y, x + 29, y));
      mark(index, x + 14.5, y, series.name);
      text(x + 38, top, "name", series.name);
      on_right = !on_right && !is_wide;
    }
    return top;
  }

  double bars() {
    const auto groups = figure_.groups();
    const auto values = all(&Point::y);
    double left = 0;
    for (const auto& series : figure_.series) left = std::max(left, width_of(series.name));
    left = std::min(left + kMargin + 12, kWidth / 2);
    constexpr double kRight = kWidth - 68, kHeading = kRow + 8;
    const auto headings = std::ssize(groups) - std::ranges::count(groups, "");
    const double bottom = kTop + 6 + kRow * static_cast<double>(values.size()) +
                          kHeading * static_cast<double>(headings);
    const Ruler length{figure_.y.scale, values, false, left, kRight};
    const double end = horizontal_axis(length, figure_.y.label, left, kRight, bottom);
    double y = kTop;
    for (const auto& group : groups) {
      if (!group.empty()) text(kMargin, (y += kHeading) - 7, "heading", group);
      for (const auto& series : figure_.series) {
        for (const auto& point : series.points) {
          if (point.group != group) continue;
          bar(series, point, left, point.right ? length(point.y) : left, y);
          y += kRow;
        }
      }
    }
    return end;
  }

  void bar(const Series& series, const Point& point, double left, double right, double top) {
    const char* const colour = series.name.starts_with("Funnel") ? kColours[0]
                               : series.name.starts_with("CUDA") ? kColours[4]
                                                                 : kColours[7];
    text(left - 8, top + 15.5, "end", series.name);
    body_ += fmt::format(
        "<rect class=\"bar\" fill=\"{}\" x=\"{:.1f}\" y=\"{:.1f}\" width=\"{:.1f}\" "
        "height=\"16\"/>\n",
        colour, left, top + 3, right - left);
    text(right + 6, top + 15.5, "value", point.right ? rounded(point.y) : "WRONG");
  }

  /// Says what is missing from the figure.
  double notes(double top) {
    for (const auto& series : figure_.series) {
      if (!std::ranges::all_of(series.points, &Point::right)) {
        text(kMargin, top += kRow, "quiet", series.name + ": WRONG results are left out");
      }
      if (series.state == State::measured) continue;
      text(kMargin, top += kRow, "quiet",
           fmt::format("{}: {}: {}", series.name, kStateNames[static_cast<int>(series.state)],
                       series.reason));
    }
    return top + 16;
  }

  const Figure& figure_;
  std::string body_;
};

}  // namespace

std::string as_svg(const Figure& figure, const std::string& device) {
  return Plot{figure}.draw(device);
}

}  // namespace funnel::experiments
