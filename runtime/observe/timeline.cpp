#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "observe/text.hpp"
#include "observe/trace.hpp"
#include "support/names.hpp"

namespace funnel::observe {
namespace {

// In pixels.
constexpr double kLeft = 150;
constexpr double kPlotWidth = 800;
constexpr double kPictureWidth = kLeft + kPlotWidth + 60;
constexpr double kTop = 60;
constexpr double kRowHeight = 16;
constexpr double kThinnest = 0.6;

constexpr std::array kColours{"#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00",
                              "#56b4e9", "#7b3294", "#b2a100", "#8c510a"};
constexpr const char* kOtherColour = "#555555";
constexpr const char* kWaitColour = "#d9d9d9";

class Picture {
 public:
  Picture(std::ostream& out, const Records& records)
      : out_{&out},
        records_{&records},
        layout_{records},
        span_{std::max(layout_.end - layout_.begin, Duration{1000})} {}

  void draw() {
    choose_colours();
    const double bottom = kTop + kRowHeight * static_cast<double>(layout_.rows.size());
    *out_ << fmt::format(
        R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {0} {1}" width="{0}" height="{1}" )"
        R"(font-family="sans-serif" font-size="11">)"
        "\n<rect width=\"{0}\" height=\"{1}\" fill=\"white\"/>\n",
        kPictureWidth, bottom + kRowHeight * static_cast<double>(legend_.size() + 2));
    text(8, 20, records_->title, R"( font-size="14")");
    draw_axis(bottom);
    double y = kTop;
    for (const Row& row : layout_.rows) {
      draw_row(row, y);
      y += kRowHeight;
    }
    draw_modes(bottom);
    for (const auto& [label, colour] : legend_) {
      y += kRowHeight;
      bar(kLeft, kLeft + kRowHeight, y, colour);
      text(kLeft + kRowHeight + 6, y + 11, label);
    }
    *out_ << "</svg>\n";
  }

 private:
  /// The pragmas that keep the device busiest get colours of their own.
  void choose_colours() {
    std::map<std::string_view, Duration> busy;
    for (const Row& row : layout_.rows) {
      for (const Slice& slice : row.slices) {
        if (is_wait(slice)) continue;
        busy[label_of(slice)] += row.device ? slice.end - slice.begin : Duration{};
      }
    }
    std::vector<std::pair<std::string_view, Duration>> ranked(busy.begin(), busy.end());
    std::ranges::sort(ranked, std::greater{},
                      [](const auto& entry) { return std::pair{entry.second, entry.first}; });
    for (std::size_t i = 0; i < std::min(ranked.size(), kColours.size()); ++i) {
      legend_.emplace_back(ranked[i].first, kColours.at(i));
    }
    if (ranked.size() > kColours.size()) legend_.emplace_back("other pragmas", kOtherColour);
    legend_.emplace_back("waiting for tasks", kWaitColour);
  }

  [[nodiscard]] std::string_view label_of(const Slice& slice) const {
    return layout_.labels[Records::index(slice.pragma)];
  }

  [[nodiscard]] bool is_wait(const Slice& slice) const {
    return (*records_)[slice.pragma].family == Family::wait;
  }

  [[nodiscard]] const char* colour_of(const Slice& slice) const {
    if (is_wait(slice)) return kWaitColour;
    const auto found = std::ranges::find(legend_, label_of(slice), &Legend::value_type::first);
    return found != legend_.end() ? found->second : kOtherColour;
  }

  [[nodiscard]] double x_of(Duration time) const {
    return kLeft + kPlotWidth * microseconds_in(time) / microseconds_in(span_);
  }

  void text(double x, double y, std::string_view words, std::string_view style = "") {
    *out_ << fmt::format("<text x=\"{:.1f}\" y=\"{}\"{}>{}</text>\n", x, y, style, as_xml(words));
  }

  void bar(double left, double right, double y, const char* colour) {
    *out_ << fmt::format(
        "<rect x=\"{:.1f}\" y=\"{}\" width=\"{:.1f}\" height=\"{}\" fill=\"{}\"/>\n", left, y + 1,
        right - left, kRowHeight - 3, colour);
  }

  void draw_axis(double bottom) {
    Duration step{1};
    for (int i = 0; span_ / step > 10; ++i) step = i % 3 == 1 ? step * 5 / 2 : step * 2;
    for (Duration time{}; time <= span_; time += step) {
      *out_ << fmt::format("<path d=\"M{:.1f} {}V{}\" stroke=\"#eeeeee\"/>\n", x_of(time), kTop - 4,
                           bottom);
      text(x_of(time), kTop - 8, readable(time), R"( text-anchor="middle")");
    }
  }

  void draw_modes(double bottom) {
    for (const auto& [time, mode] : records_->mode_changes) {
      const double x = x_of(std::max(time, layout_.begin) - layout_.begin);
      *out_ << fmt::format("<path d=\"M{:.1f} 26V{}\" stroke=\"black\" stroke-dasharray=\"3\"/>\n",
                           x, bottom);
      text(x + 4, 36, mode == Mode::off ? "Stock LLVM" : fmt::format("Funnel, {}", name_of(mode)),
           R"( font-weight="bold")");
    }
  }

  // Slices that would vanish behind one that has been drawn are left out, which bounds the file.
  void draw_row(const Row& row, double y) {
    text(8, y + 11, row.device ? fmt::format("GPU {} {}", *row.device, row.name) : row.name);
    double last_left = -kThinnest;
    for (const Slice& slice : row.slices) {
      const double left = x_of(slice.begin - layout_.begin);
      const double right = x_of(slice.end - layout_.begin);
      if (right < last_left + 2 * kThinnest && left < last_left + kThinnest) continue;
      last_left = left;
      bar(left, std::max(right, left + kThinnest), y, colour_of(slice));
    }
  }

  using Legend = std::vector<std::pair<std::string_view, const char*>>;

  std::ostream* out_;
  const Records* records_;
  Layout layout_;
  Duration span_;
  Legend legend_;
};

}  // namespace

void write_timeline(std::ostream& out, const Records& records) { Picture{out, records}.draw(); }

}  // namespace funnel::observe
