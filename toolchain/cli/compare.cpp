// `funnel compare`: a program's time in each mode, and whether its results agree.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <list>
#include <memory>

#include "figure.hpp"
#include "installation.hpp"
#include "median.hpp"
#include "other_builds.hpp"
#include "table.hpp"
#include "timings.hpp"
#include "trial.hpp"

namespace funnel::cli {
namespace {

struct CompareOptions {
  unsigned runs = 3;
  unsigned timeout = 0;
  double tolerance = 0;
  std::vector<std::string> ignore;
  std::string time;
  std::string rate;
  std::string input;
  std::vector<std::string> files;
  bool json = false;
};

struct ModeRuns {
  const char* mode;
  std::vector<double> seconds{};
  std::vector<double> figures{};
  Trial last{};
  std::string failure{};
  /// The first line that it printed in place of each of the first run's, where one did not agree.
  std::map<std::size_t, std::string> other_lines{};
  /// A difference in the number of lines, or in a file.
  std::string other_results{};

  [[nodiscard]] bool differs() const { return !other_lines.empty() || !other_results.empty(); }
};

/// Runs the program, and holds each run against the first.
class Comparison {
 public:
  explicit Comparison(const CompareOptions& options)
      : options_{options}, input_{options.input.empty() ? "" : contents_of(options.input)} {
    for (const std::string& text : options.ignore) {
      if (!text.empty()) ignored_.emplace_back(text, "--ignore");
    }
    if (!options.time.empty()) figure_pattern_.emplace(options.time, "--time");
    if (!options.rate.empty()) figure_pattern_.emplace(options.rate, "--rate");
  }

  void run(const Command& command, const Environment& runtime, ModeRuns& runs) {
    // A file from the run before must not pass for this one's.
    std::vector<fs::file_time_type> written;
    written.reserve(options_.files.size());
    std::error_code absent;
    for (const auto& file : options_.files) written.push_back(fs::last_write_time(file, absent));
    const std::chrono::seconds limit{options_.timeout != 0 ? options_.timeout : UINT32_MAX};
    runs.last = try_mode(runs.mode, command, runtime, limit, input_);
    runs.failure = runs.last.ending.succeeded() ? take_figure(runs) : runs.last.complaint();
    if (!runs.failure.empty()) return;
    std::vector<std::string> files;
    for (const std::string& file : options_.files) {
      if (fs::last_write_time(file, absent) == written[files.size()]) {
        runs.failure = "it did not write " + file;
        return;
      }
      files.push_back(contents_of(file));
    }
    runs.seconds.push_back(runs.last.seconds);
    compare_results(files, runs);
  }

  [[nodiscard]] bool saw_results() const { return !lines_.empty() || !files_.empty(); }
  [[nodiscard]] const std::optional<Figure>& first_figure() const { return figure_; }
  [[nodiscard]] const std::string& line(std::size_t index) const { return lines_[index].text; }

  [[nodiscard]] Timings timings(const ModeRuns& stock) {
    for (std::size_t index = 0; index < lines_.size(); ++index) {
      lines_[index].is_repeatable = stock.seconds.size() > 1 && !stock.other_lines.contains(index);
    }
    return find_timings(lines_, options_.tolerance);
  }

  /// The mode's first difference that is not in a timing, or else its first; empty if it has none.
  [[nodiscard]] std::string difference(const ModeRuns& runs, const Timings& timings) const {
    auto other = std::ranges::find_if(runs.other_lines, [&](const auto& entry) {
      return !timings.indices.contains(entry.first);
    });
    if (other == runs.other_lines.end()) {
      if (runs.other_lines.empty() || !runs.other_results.empty()) return runs.other_results;
      other = runs.other_lines.begin();
    }
    return fmt::format("{:?} in place of {:?}", other->second, line(other->first));
  }

 private:
  /// Takes it from the last line that has one. Returns what is wrong, if anything.
  std::string take_figure(ModeRuns& runs) {
    if (!figure_pattern_) return {};
    const auto lines = split(runs.last.err + "\n" + runs.last.out, '\n');
    std::optional<Figure> figure;
    for (auto line = lines.rbegin(); line != lines.rend() && !figure; ++line) {
      figure = figure_in(*line, *figure_pattern_);
    }
    if (!figure)
      return fmt::format("no number on a line that matches '{}'", options_.time + options_.rate);
    if (!figure->is_clear) {
      return fmt::format(
          "an unclear figure in {:?}; if it is {}, put just that in parentheses in the pattern",
          figure->line, figure->value);
    }
    if (!figure_) figure_ = figure;
    if (figure->unit != figure_->unit) {
      return fmt::format("a figure in another unit: {:?} after {:?}", figure->line, figure_->line);
    }
    runs.figures.push_back(figure->value);
    return {};
  }

  /// The figure of merit may differ, and the rest of its line may not.
  [[nodiscard]] bool lines_agree(const std::string& one, const std::string& other) const {
    if (one == other) return true;
    const auto masked = [&](const std::string& line) {
      const auto figure = figure_pattern_ ? figure_in(line, *figure_pattern_) : std::nullopt;
      return figure ? figure->masked_line : line;
    };
    return std::ranges::equal(
        pieces_of(masked(one)), pieces_of(masked(other)),
        [&](const Piece& a, const Piece& b) { return a.agrees_with(b, options_.tolerance); });
  }

  void compare_results(const std::vector<std::string>& files, ModeRuns& runs) {
    std::vector<std::string> lines = split(runs.last.out, '\n');
    for (const Pattern& pattern : ignored_) {
      std::erase_if(lines, [&](const std::string& line) { return pattern.matches(line); });
    }
    if (std::exchange(is_first_, false)) {
      for (const std::string& line : lines) lines_.push_back({line});
      files_ = files;
    }
    const std::size_t common = std::min(lines.size(), lines_.size());
    for (std::size_t index = 0; index < common; ++index) {
      if (lines_agree(line(index), lines[index])) continue;
      lines_[index].variants.insert(lines[index]);
      runs.other_lines.emplace(index, lines[index]);
    }
    if (!runs.other_results.empty()) return;
    const auto file = std::ranges::mismatch(files, files_).in1;
    if (common < lines.size()) {
      runs.other_results = fmt::format("{:?} in place of nothing", lines[common]);
    } else if (common < lines_.size()) {
      runs.other_results = fmt::format("nothing in place of {:?}", line(common));
    } else if (file != files.end()) {
      runs.other_results = "other bytes in " + *(options_.files.begin() + (file - files.begin()));
    }
  }

  const CompareOptions& options_;
  std::string input_;
  std::list<Pattern> ignored_;
  std::optional<Pattern> figure_pattern_;
  bool is_first_ = true;
  /// These are the first run's.
  std::vector<Line> lines_;
  std::vector<std::string> files_;
  std::optional<Figure> figure_;
};

bool differs_only_in(const Timings& timings, const std::vector<ModeRuns>& all) {
  const auto is_timing = [&](const auto& entry) { return timings.indices.contains(entry.first); };
  return !timings.indices.empty() && std::ranges::all_of(all, [&](const ModeRuns& runs) {
    return runs.failure.empty() && runs.other_results.empty() &&
           std::ranges::all_of(runs.other_lines, is_timing);
  });
}

std::string remark_on(const Timings& timings, const Comparison& comparison) {
  std::string text = "Only numbers that look like timings differ. These lines have such numbers:\n";
  for (const auto& [index, count] : timings.examples) {
    text += fmt::format("  {:?}{}\n", comparison.line(index),
                        count > 1 ? fmt::format(" and {} more of that form", count - 1) : "");
  }
  return text + fmt::format("If they hold no results, leave them out by adding:\n  --ignore '{}'",
                            timings.pattern);
}

std::vector<std::string> remarks_on(const std::vector<ModeRuns>& all,
                                    const Comparison& comparison) {
  const Trial& funneled = all[1].last;
  std::vector<std::string> remarks;
  if (const auto& figure = comparison.first_figure()) {
    remarks.push_back(
        fmt::format("The first run's figure is the {} in {:?}.", figure->value, figure->line));
  }
  if (!all[1].failure.empty()) return remarks;
  if (funneled.driver == "emulator") {
    remarks.emplace_back("Kernels ran on the CPU emulator, so the times say nothing of a GPU.");
  }
  if (funneled.tasks + funneled.blocking_constructs == 0) {
    remarks.emplace_back("No target construct went through Funnel; try 'funnel doctor PROGRAM'.");
  }
  if (!comparison.saw_results())
    remarks.emplace_back("There was no output to compare; --file names a file.");
  return remarks;
}

/// Adds the median of a mode's times or rates to its row, and how much faster it is than stock
/// LLVM. Returns that speedup, or null if there is none.
Json add_measure(Row& row, const char* format, bool is_rate, const ModeRuns& runs,
                 const ModeRuns& stock, std::vector<double> ModeRuns::* measure) {
  const double own = runs.failure.empty() ? bench::median(runs.*measure) : 0;
  const double base = stock.failure.empty() ? bench::median(stock.*measure) : 0;
  const Json speedup = own > 0 && base > 0 ? Json(is_rate ? own / base : base / own) : Json{};
  row.push_back(runs.failure.empty() ? fmt::format(fmt::runtime(format), own) : "");
  row.push_back(speedup.is_null() ? "" : fmt::format("{:.2f}x", speedup.get<double>()));
  return speedup;
}

void print_comparison(const CompareOptions& options, const std::vector<ModeRuns>& all,
                      Comparison& comparison) {
  const Timings timings = comparison.timings(all[0]);
  const bool only_timings = differs_only_in(timings, all);
  const bool has_figure = comparison.first_figure().has_value(), is_rate = !options.rate.empty();
  Json modes = Json::array();
  std::vector<Row> rows{{"Mode", "Seconds", "Against off"}};
  if (has_figure)
    rows[0].insert(rows[0].end(), {is_rate ? "Its own rate" : "Its own time", "Against off"});
  rows[0].emplace_back("Results");
  bool agree = true;
  for (const ModeRuns& runs : all) {
    agree &= runs.failure.empty() && !runs.differs();
    Row& row = rows.emplace_back(Row{runs.mode});
    const std::string difference = comparison.difference(runs, timings);
    Json& entry = modes.emplace_back(
        Json{{"mode", runs.mode},
             {"seconds", runs.seconds},
             {"speedup", add_measure(row, "{:.3f}", false, runs, all[0], &ModeRuns::seconds)},
             {"failure", runs.failure},
             {"difference", difference}});
    if (has_figure) {
      entry["figures"] = runs.figures;
      entry["figure_speedup"] = add_measure(row, "{:g}", is_rate, runs, all[0], &ModeRuns::figures);
    }
    row.push_back(!runs.failure.empty() ? "failed with " + runs.failure
                  : !runs.differs()     ? "agree"
                  : only_timings        ? "differ only in the lines below"
                                        : "differ: " + difference);
  }
  auto remarks = remarks_on(all, comparison);
  if (only_timings) {
    remarks.insert(remarks.begin(), remark_on(timings, comparison));
  } else if (all[0].differs()) {
    remarks.emplace(
        remarks.begin(),
        "The results vary under stock LLVM too. --ignore leaves out lines with times, and "
        "--tolerance allows for rounding.");
  }
  if (options.json) {
    print_json({{"agree", agree},
                {"ignore", only_timings ? Json(timings.pattern) : Json{}},
                {"driver", all[1].last.driver},
                {"device", all[1].last.device},
                {"tasks", all[1].last.tasks},
                {"modes", modes},
                {"remarks", remarks}});
  } else {
    print_table(rows);
    if (!remarks.empty()) fmt::print("\n{}\n", join(remarks, "\n"));
  }
  if (!agree) throw CLI::RuntimeError{static_cast<int>(Status::negative)};
}

void compare(const CompareOptions& options, const Command& command, CommandLine line) {
  if (!find_program(command.front())) {
    throw Error{Status::not_found,
                fmt::format("cannot run '{}'; give the path of a built program, such as ./a.out",
                            command.front())};
  }
  // This comes first, since another build's command may take over, and the input may be a pipe.
  const Environment runtime = runtime_for(command, line);
  Comparison comparison{options};
  std::vector<ModeRuns> all{{kModes[0]}, {kModes[1]}, {kModes[2]}};
  // The modes take turns, so that a drift of the machine's speed falls on all alike.
  for (unsigned round = 0; round < options.runs; ++round) {
    for (ModeRuns& runs : all) {
      if (runs.failure.empty()) comparison.run(command, runtime, runs);
    }
  }
  print_comparison(options, all, comparison);
}

}  // namespace

void add_compare(CLI::App& app, CommandLine line) {
  const auto options = std::make_shared<CompareOptions>();
  CLI::App* command =
      app.add_subcommand("compare", "Time a program in each mode, and compare its results");
  command->add_option("--runs", options->runs, "Runs in each mode (default: 3)")
      ->check(CLI::Range(1U, 1000U));
  command->add_option("--ignore", options->ignore, "Leave out lines that match, such as timings")
      ->type_name("REGEX")
      ->allow_extra_args(false);
  auto* const time =
      command->add_option("--time", options->time, "The label of a time that the program prints")
          ->type_name("REGEX");
  command->add_option("--rate", options->rate, "The same for a rate, where more is better")
      ->type_name("REGEX")
      ->excludes(time);
  command->add_option("--tolerance", options->tolerance, "Relative difference allowed in numbers")
      ->check([](const std::string& text) {
        const auto pieces = pieces_of(text);
        const double value = pieces.empty() ? -1 : pieces.front().number.value_or(-1);
        return value >= 0 && value < 1 ? "" : "give a number from 0 to below 1, such as 1e-9";
      });
  command->add_option("--file", options->files, "Also compare this file, which the program writes")
      ->type_name("FILE")
      ->allow_extra_args(false);
  command->add_option("--input", options->input, "Standard input of each run (default: none)")
      ->type_name("FILE");
  command->add_option("--timeout", options->timeout, "Seconds for each run (default: no limit)");
  command->add_flag("--json", options->json, "Print JSON");
  command->prefix_command();
  command->footer(
      "The program follows the options: funnel compare [OPTIONS] -- PROGRAM ARGS\n\n"
      "Examples:\n"
      "  funnel compare -- ./solver --steps 100\n"
      "  funnel compare --time 'Wall clock' -- ./solver\n"
      "  funnel compare --ignore seconds --tolerance 1e-9 --file field.npy -- ./solver");
  command->callback([=] { compare(*options, program_and_arguments(*command, line), line); });
}

}  // namespace funnel::cli
