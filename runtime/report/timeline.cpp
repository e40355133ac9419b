#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "report/names.hpp"
#include "report/text.hpp"
#include "report/trace.hpp"
#include "support/names.hpp"

namespace funnel::report {
namespace {

// In pixels.
constexpr double kLeft = 150;
constexpr double kPlotWidth = 800;
constexpr double kPictureWidth = kLeft + kPlotWidth + 60;
constexpr double kTop = 60;
constexpr double kRowHeight = 16;
constexpr double kThinnest = 0.6;
constexpr double kPanelGap = 50;

constexpr std::array kColours{"#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9",
                              "#7b3294", "#b2a100", "#8c510a", "#e7298a", "#003c30", "#a6d854"};
constexpr const char* kOtherColour = "#8c8c8c";
constexpr const char* kWaitColour = "#d9d9d9";

constexpr std::size_t kLongestName = 100;
/// For the threads, and again for the devices.
constexpr std::size_t kMostRows = 16;
/// A second panel shows this many kernels and copies, if the run has many more.
constexpr std::size_t kWorksInDetail = 150;

using Naming = std::string (*)(const observe::Pragma&);

/// A picture cannot scroll, so the last row of a kind takes the slices of all further ones.
void fold(std::vector<Row>& rows) {
  std::vector<Row> kept;
  std::array<std::size_t, 2> seen{};
  for (Row& row : rows) {
    if (++seen.at(row.device ? 1 : 0) <= kMostRows) {
      kept.push_back(std::move(row));
      continue;
    }
    Row& last = kept.back();
    last.name = row.device ? "and all other streams" : "All other threads";
    last.slices.insert(last.slices.end(), row.slices.begin(), row.slices.end());
  }
  for (Row& row : kept) sort_by_time(row.slices);
  rows = std::move(kept);
}

class Picture {
 public:
  Picture(std::ostream& out, const Records& records)
      : out_{&out}, records_{&records}, layout_{records} {
    fold(layout_.rows);
    choose_colours();
  }

  void draw() {
    std::vector<Time> starts;
    starts.reserve(records_->works.size());
    for (const Work& work : records_->works) starts.push_back(work.activity.begin);
    std::ranges::sort(starts);
    const bool has_detail = starts.size() > 4 * kWorksInDetail;
    const double panel = kPanelGap + kRowHeight * static_cast<double>(layout_.rows.size());
    double y = kTop - kPanelGap + (has_detail ? 2 * panel : panel);
    *out_ << fmt::format(
        R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {0} {1}" width="{0}" height="{1}" )"
        R"(font-family="sans-serif" font-size="11">)"
        "\n<rect width=\"{0}\" height=\"{1}\" fill=\"white\"/>\n",
        kPictureWidth, y + kRowHeight * static_cast<double>(legend_.size() + 2));
    text(8, 20, records_->title, R"( font-size="14")");
    draw_panel(layout_.begin, layout_.end, kTop);
    draw_modes(kTop + panel - kPanelGap);
    if (has_detail) {
      const std::size_t first = starts.size() / 2;
      text(8, kTop + panel - 26,
           fmt::format("In detail, from {} on", readable(starts[first] - layout_.begin)),
           R"( font-weight="bold")");
      draw_panel(starts[first], starts[first + kWorksInDetail], kTop + panel);
    }
    for (const auto& [name, colour] : legend_) {
      y += kRowHeight;
      bar(kLeft, kLeft + kRowHeight, y, colour, name);
      text(kLeft + kRowHeight + 6, y + 11, name);
    }
    *out_ << "</svg>\n";
  }

 private:
  using Ranking = std::vector<std::pair<Duration, std::string>>;

  /// The names that the pragmas have under `naming`, those that keep the device busiest first.
  [[nodiscard]] Ranking rank(Naming naming) const {
    std::map<PragmaId, Duration> by_pragma;
    for (const Row& row : layout_.rows) {
      for (const Slice& slice : row.slices)
        by_pragma[slice.pragma] += row.device ? slice.end - slice.begin : Duration{};
    }
    std::map<std::string, Duration> by_name;
    for (const auto& [id, busy] : by_pragma) {
      if ((*records_)[id].family != observe::Family::wait) by_name[naming((*records_)[id])] += busy;
    }
    Ranking ranking;
    for (const auto& [name, busy] : by_name) ranking.emplace_back(busy, name);
    std::ranges::sort(ranking, std::greater{});
    return ranking;
  }

  /// If the pragmas are too many for the colours, those of a function or of a file share one.
  void choose_colours() {
    Naming naming = [](const observe::Pragma& pragma) { return short_name(pragma, kLongestName); };
    Ranking ranking = rank(naming);
    for (const Naming wider : {short_function, short_file}) {
      if (ranking.size() <= 2 * kColours.size()) break;
      Ranking groups = rank(wider);
      if (groups.size() < 3 || groups.front().second.empty()) continue;
      ranking = std::move(groups);
      naming = wider;
    }
    std::erase_if(ranking, [](const auto& entry) { return entry.second.empty(); });
    for (std::size_t i = 0; i < std::min(ranking.size(), kColours.size()); ++i) {
      legend_.emplace_back(ranking[i].second, kColours.at(i));
    }
    for (const observe::Pragma& pragma : records_->pragmas) {
      const auto found = std::ranges::find(legend_, naming(pragma), &Legend::value_type::first);
      colours_.push_back(pragma.family == observe::Family::wait ? kWaitColour
                         : found != legend_.end()               ? found->second
                                                                : kOtherColour);
    }
    if (const auto others = std::ranges::count(colours_, kOtherColour);
        ranking.size() > kColours.size())
      legend_.emplace_back(fmt::format("{} other pragmas; point at a bar for its name", others),
                           kOtherColour);
    legend_.emplace_back("waiting for tasks", kWaitColour);
  }

  [[nodiscard]] double x_of(Time time) const {
    return kLeft + kPlotWidth *
                       std::clamp(microseconds_in(time - from_) / microseconds_in(span_), 0.0, 1.0);
  }

  void text(double x, double y, std::string_view words, std::string_view style = "") {
    *out_ << fmt::format("<text x=\"{:.1f}\" y=\"{}\"{}>{}</text>\n", x, y, style,
                         as_xml(shortened(words, kLongestName)));
  }

  void bar(double left, double right, double y, const char* colour, std::string_view title) {
    *out_ << fmt::format(
        "<rect x=\"{:.1f}\" y=\"{}\" width=\"{:.1f}\" height=\"{}\" "
        "fill=\"{}\"><title>{}</title></rect>\n",
        left, y + 1, right - left, kRowHeight - 3, colour, as_xml(title));
  }

  void draw_panel(Time from, Time to, double top) {
    from_ = from;
    span_ = std::max(to - from, Duration{1000});
    Duration step{1};
    for (int i = 0; span_ / step > 10; ++i) step = i % 3 == 1 ? step * 5 / 2 : step * 2;
    for (Duration time{}; time <= span_; time += step) {
      *out_ << fmt::format("<path d=\"M{:.1f} {}v{}\" stroke=\"#eeeeee\"/>\n", x_of(from + time),
                           top - 4, 4 + kRowHeight * static_cast<double>(layout_.rows.size()));
      text(x_of(from + time), top - 8, readable(time), R"( text-anchor="middle")");
    }
    for (const Row& row : layout_.rows) {
      draw_row(row, top);
      top += kRowHeight;
    }
  }

  void draw_modes(double bottom) {
    for (const auto& [time, mode] : records_->mode_changes) {
      const double x = x_of(time);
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
      if (slice.end < from_ || slice.begin > from_ + span_) continue;
      const double left = x_of(slice.begin);
      const double right = x_of(slice.end);
      if (right < last_left + 2 * kThinnest && left < last_left + kThinnest) continue;
      last_left = left;
      const std::size_t index = Records::index(slice.pragma);
      bar(left, std::max(right, left + kThinnest), y, colours_[index], layout_.labels[index]);
    }
  }

  using Legend = std::vector<std::pair<std::string, const char*>>;

  std::ostream* out_;
  const Records* records_;
  Layout layout_;
  Legend legend_;
  /// By pragma.
  std::vector<const char*> colours_;
  /// The time that the present panel shows.
  Time from_;
  Duration span_{};
};

}  // namespace

void write_timeline(std::ostream& out, const Records& records) { Picture{out, records}.draw(); }

}  // namespace funnel::report
