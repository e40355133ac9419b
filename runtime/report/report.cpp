#include "report/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>
#include <sstream>
#include <vector>

#include "report/advice.hpp"
#include "report/names.hpp"
#include "report/reasons.hpp"
#include "report/text.hpp"
#include "report/totals.hpp"

namespace funnel::report {
namespace {

using observe::Pragma;
using observe::Records;
using observe::TimeUse;

constexpr std::ptrdiff_t kScreenLines = 60;
constexpr std::size_t kScreenWidth = 120;
constexpr std::size_t kMostPragmas = 10;
constexpr std::size_t kFewestPragmas = 5;
constexpr std::size_t kMostReasons = 4;
constexpr std::size_t kMostAdvice = 5;
/// What took less than this part of the time for offloading is left off the screen.
constexpr int kNegligible = 200;

enum class Extent : bool { screen, all };

/// Breaks the text into lines. All but the first are indented as far as `head` reaches.
std::string wrapped(const std::string& head, const std::string& text) {
  std::string lines = head;
  std::size_t column = head.size();
  std::istringstream words{text};
  for (std::string word; words >> word; column += word.size() + 1) {
    if (column + word.size() >= kScreenWidth) {
      lines += '\n' + std::string(head.size(), ' ');
      column = head.size();
    }
    lines += ' ' + word;
  }
  return lines + '\n';
}

class Report {
 public:
  Report(const Records& records, Extent extent)
      : records_{&records},
        pragmas_{totals_by_line(records)},
        advice_{advise(pragmas_)},
        is_full_{extent == Extent::all} {}

  [[nodiscard]] std::string text() const {
    const std::string head = fmt::format("Funnel report: {}\n", shortened(records_->title, 100)) +
                             kernels_missing() + wall_time();
    const std::string causes = early_return() + other_reasons();
    // If the report is too long, the table loses rows first, and then the advice loses pieces.
    for (std::size_t rows = kMostPragmas, pieces = kMostAdvice;;
         --(rows > kFewestPragmas ? rows : pieces)) {
      std::string text = fmt::format("{}{}{}{}{}", head, table(most(rows)), causes,
                                     advice(most(pieces)), footer());
      if (is_full_ || std::ranges::count(text, '\n') <= kScreenLines) return text;
    }
  }

 private:
  [[nodiscard]] std::size_t most(std::size_t on_screen) const {
    return is_full_ ? SIZE_MAX : on_screen;
  }

  [[nodiscard]] bool matters(Duration time) const {
    const observe::TimeUses& wall = records_->wall;
    const Duration offloading = wall.total() - wall[TimeUse::start_up] - wall[TimeUse::host_code];
    return is_full_ || time * kNegligible >= offloading;
  }

  [[nodiscard]] std::uint64_t sum_of(std::uint64_t Pragma::* count) const {
    std::uint64_t sum = 0;
    for (const Pragma& pragma : pragmas_) sum += pragma.*count;
    return sum;
  }

  /// The first few, and how many more there are.
  [[nodiscard]] std::string listed(std::vector<std::string> words, std::size_t width) const {
    const std::size_t count = words.size();
    words.resize(std::min(count, most(3)));
    for (std::string& word : words) word = shortened(word, most(width));
    return fmt::format(
        "{}{}", fmt::join(words, ", "),
        count > words.size() ? fmt::format(" and {} more", count - words.size()) : "");
  }

  [[nodiscard]] std::string kernels_missing() const {
    if (sum_of(&Pragma::kernels) != 0) return "";
    if (records_->regions == 0)
      return "\nThe program has no kernels: it was built for offloading, but has no target "
             "region.\n";
    if (!records_->has_device_times) return "";
    return "\nNo kernel ran on the GPU. If one should have, 'funnel doctor PROGRAM' says why it "
           "did not.\n";
  }

  [[nodiscard]] std::string wall_time() const {
    const observe::TimeUses& wall = records_->wall;
    const auto line = [&](Duration time, std::string_view text) {
      return fmt::format("{:>7} {:>9}  {}\n", percentage(time, wall.total()), readable(time), text);
    };
    std::string text = fmt::format("\nWall time: {}\n", readable(wall.total()));
    const auto [kernels, copies, host_code] = std::tie(kTimeUses[0], kTimeUses[1], kTimeUses[2]);
    if (records_->has_device_times) {
      text += line(wall[kernels.use],
                   fmt::format("{}: {} of them", kernels.text, sum_of(&Pragma::kernels)));
      text += line(wall[copies.use], fmt::format("{}: {} to it, and {} back", copies.text,
                                                 readable_bytes(sum_of(&Pragma::bytes_to_device)),
                                                 readable_bytes(sum_of(&Pragma::bytes_to_host))));
    }
    text += line(wall.idle() - wall[host_code.use],
                 records_->has_device_times
                     ? "GPU idle, during:"
                     : "In constructs, where the GPU may be busy, since its times are missing:");
    std::vector<TimeUseName> causes{kTimeUses.begin() + 3, kTimeUses.end()};
    std::ranges::sort(causes, std::greater{}, [&](const auto& cause) { return wall[cause.use]; });
    for (const auto& [use, key, cause] : causes) {
      if (wall[use] != Duration{} && matters(wall[use]))
        text += "        " + line(wall[use], cause);
    }
    return text + line(wall[host_code.use],
                       records_->has_device_times ? host_code.text : "The program's own host code");
  }

  [[nodiscard]] std::string table(std::size_t rows) const {
    if (pragmas_.empty()) return "";
    rows = std::min(rows, pragmas_.size());
    constexpr std::string_view kRow = "{:>7} {:>8} {:>8} {:>8} {:>8} {:>9} {:>9} {:>8}  {}\n";
    std::string text = fmt::format("\nThe costliest pragmas, {} of {}\n", rows, pragmas_.size()) +
                       fmt::format(kRow, "wall", "GPU idle", "device", "host", "count", "to device",
                                   "to host", "replayed", "pragma");
    const auto bytes = [](std::uint64_t count) { return count != 0 ? readable_bytes(count) : "-"; };
    const auto time = [](Duration spent) { return spent != Duration{} ? readable(spent) : "-"; };
    const auto on_device = [&](Duration spent) {
      return records_->has_device_times ? time(spent) : "?";
    };
    for (const Pragma& total : std::span{pragmas_}.first(rows)) {
      const std::string figures = fmt::format(
          kRow, percentage(total.wall.total(), records_->wall.total()),
          on_device(total.wall.idle()), on_device(total.device_time), time(total.host_time),
          total.count, bytes(total.bytes_to_device), bytes(total.bytes_to_host),
          total.kernels != 0 ? fmt::format("{}%", total.replayed_kernels * 100 / total.kernels)
                             : "-",
          "");
      text += figures.substr(0, figures.size() - 1) +
              (is_full_ ? printable(total.label())
                        : short_name(total, kScreenWidth + 1 - figures.size())) +
              '\n';
    }
    return text;
  }

  /// A line for each reason that occurred and passes the test, the most frequent first.
  [[nodiscard]] std::string reasons(const auto& is_wanted) const {
    std::vector<std::pair<std::uint64_t, std::string>> entries;
    for (const Reason& reason : kReasons) {
      if (!is_wanted(reason)) continue;
      std::uint64_t count = 0;
      std::string details;
      for (const Pragma& total : pragmas_) {
        const std::uint64_t here = count_of(total, reason.counter);
        if (here == 0) continue;
        count += here;
        details += fmt::format("{:>20}  {}\n", here, printable(total.label()));
      }
      if (count == 0) continue;
      details += wrapped("            What to change:", std::string{reason.change});
      entries.emplace_back(
          count, fmt::format("{:>10}  {}\n{}", count, reason.what, is_full_ ? details : ""));
    }
    std::ranges::sort(entries, std::greater{});
    entries.resize(std::min(entries.size(), most(kMostReasons)));
    std::string text;
    for (const auto& [count, lines] : entries) text += lines;
    return text;
  }

  [[nodiscard]] std::string early_return() const {
    const std::string lines =
        reasons([](const Reason& reason) { return reason.prevents_early_return(); });
    return lines.empty()
               ? ""
               : "\nWhy a construct without nowait did not return early, and how often\n" + lines;
  }

  [[nodiscard]] std::string other_reasons() const {
    const std::string lines = reasons([this](const Reason& reason) {
      return !reason.prevents_early_return() && (is_full_ || reason.kind != Reason::Kind::normal);
    });
    return lines.empty() ? "" : "\nWhat else slowed a construct, and how often\n" + lines;
  }

  [[nodiscard]] std::string advice(std::size_t pieces) const {
    std::string text;
    std::size_t number = 0;
    for (const Advice& piece : advice_) {
      if (number == pieces || !matters(piece.saves)) break;
      std::vector<std::string> places;
      places.reserve(piece.pragmas.size());
      for (const Pragma* pragma : piece.pragmas)
        places.push_back(pragma->place.line != 0 ? short_place(*pragma) : short_name(*pragma, 60));
      const std::string items = listed({piece.items.begin(), piece.items.end()}, 24);
      text += wrapped(fmt::format("{:>2}.", ++number),
                      fmt::format("Up to {} ({}). {}: {}, at {}{}.", readable(piece.saves),
                                  percentage(piece.saves, records_->wall.total()), piece.what,
                                  piece.count == 1 ? "once" : fmt::format("{} times", piece.count),
                                  listed(places, 40), items.empty() ? "" : ", for " + items)) +
              wrapped("   ", piece.change);
    }
    return text.empty() ? "\nNo change that the report knows would save much time.\n"
                        : "\nWhat to change, and the time that it could save\n" + text;
  }

  [[nodiscard]] std::string footer() const {
    const auto lacks_file = [](const Pragma& total) {
      return total.place.file.empty() && total.family == observe::Family::target;
    };
    const std::string hints =
        std::string{
            is_full_ ? "" : "'funnel run --report-all' or FUNNEL_REPORT_ALL=1 lists everything. "} +
        (std::ranges::any_of(pragmas_, lacks_file)
             ? "Build with Funnel's wrappers or -g for file names."
             : "");
    return hints.empty() ? "" : '\n' + boost::trim_copy(hints) + '\n';
  }

  const Records* records_;
  std::vector<Pragma> pragmas_;
  /// It points into `pragmas_`.
  std::vector<Advice> advice_;
  bool is_full_;
};

}  // namespace

void write_report(std::ostream& out, const Records& records) {
  out << Report{records, Extent::screen}.text();
}

void write_full_report(std::ostream& out, const Records& records) {
  out << Report{records, Extent::all}.text();
}

}  // namespace funnel::report
