// `funnel compare`: a program's wall time in each mode, and whether its results agree.
#include <fmt/core.h>
#include <regex.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cctype>
#include <cmath>
#include <memory>

#include "commands.hpp"
#include "installation.hpp"
#include "median.hpp"
#include "other_builds.hpp"
#include "table.hpp"
#include "text.hpp"
#include "trial.hpp"

namespace funnel::cli {
namespace {

struct CompareOptions {
  unsigned runs = 3;
  unsigned timeout = 0;
  double tolerance = 0;
  std::string ignore;
  std::string input;
  std::vector<std::string> files;
  bool json = false;
};

std::vector<std::string> lines_but(const std::string& text, const std::string& pattern) {
  std::vector<std::string> lines = split(text, '\n');
  if (pattern.empty()) return lines;
  regex_t regex{};
  if (regcomp(&regex, pattern.c_str(), REG_EXTENDED | REG_NOSUB) != 0) {
    throw Error{Status::usage,
                fmt::format("--ignore '{}' is not a regular expression of 'grep -E'", pattern)};
  }
  const std::unique_ptr<regex_t, decltype(&regfree)> owner{&regex, regfree};
  std::erase_if(lines, [&](const std::string& line) {
    return regexec(&regex, line.c_str(), 0, nullptr, 0) == 0;
  });
  return lines;
}

std::optional<double> take_number(std::string_view& text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc{} || !std::isfinite(number)) return std::nullopt;
  text = {end, text.end()};
  return number;
}

/// A number, a run of letters, or one other character. Its text is empty at the end of the line.
struct Piece {
  std::string_view text;
  std::optional<double> number;
};

/// Takes the next piece off `line`, with the padding before it.
Piece take_piece(std::string_view& line) {
  line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
  const std::string_view start = line;
  const auto number = take_number(line);
  if (!number && !line.empty()) {
    const auto is_letter = [](unsigned char c) { return std::isalpha(c) != 0; };
    line = {std::max(std::ranges::find_if_not(line, is_letter), line.begin() + 1), line.end()};
  }
  return {{start.begin(), line.begin()}, number};
}

bool lines_agree(std::string_view one, std::string_view other, double tolerance) {
  if (one == other) return true;
  while (!one.empty() || !other.empty()) {
    const Piece a = take_piece(one), b = take_piece(other);
    if (a.text == b.text) continue;
    if (tolerance == 0 || !a.number || !b.number) return false;
    const double x = *a.number, y = *b.number;
    if (std::abs(x - y) > tolerance * std::max(std::abs(x), std::abs(y))) return false;
  }
  return true;
}

/// What a run left behind.
struct Results {
  std::vector<std::string> lines;
  std::vector<std::string> files;
};

/// The first difference; empty if there is none.
std::string difference(const Results& first, const Results& later, const CompareOptions& options) {
  const auto [one, other] = std::ranges::mismatch(
      first.lines, later.lines,
      [&](const auto& x, const auto& y) { return lines_agree(x, y, options.tolerance); });
  if (one != first.lines.end() || other != later.lines.end()) {
    return fmt::format("{} in place of {}",
                       other == later.lines.end() ? "nothing" : fmt::format("{:?}", *other),
                       one == first.lines.end() ? "nothing" : fmt::format("{:?}", *one));
  }
  for (std::size_t index = 0; index < options.files.size(); ++index) {
    if (first.files[index] != later.files[index]) return "other bytes in " + options.files[index];
  }
  return {};
}

struct ModeRuns {
  const char* mode;
  std::vector<double> seconds{};
  Trial last{};
  std::string failure{};
  std::string difference{};
};

class Comparison {
 public:
  Comparison(CompareOptions options, Command command, Environment runtime)
      : options_{std::move(options)},
        command_{std::move(command)},
        input_{options_.input.empty() ? "" : contents_of(options_.input)},
        environment_{std::move(runtime)} {}

  void run(ModeRuns& runs) {
    // A file from the run before must not pass for this one's.
    std::vector<fs::file_time_type> written;
    written.reserve(options_.files.size());
    std::error_code absent;
    for (const auto& file : options_.files) written.push_back(fs::last_write_time(file, absent));
    const std::chrono::seconds limit{options_.timeout != 0 ? options_.timeout : UINT32_MAX};
    runs.last = try_mode(runs.mode, command_, environment_, limit, input_);
    if (!runs.last.ending.succeeded()) {
      runs.failure = runs.last.complaint();
      return;
    }
    Results results{lines_but(runs.last.out, options_.ignore), {}};
    for (std::size_t index = 0; index < options_.files.size(); ++index) {
      const std::string& file = options_.files[index];
      if (fs::last_write_time(file, absent) == written[index]) {
        runs.failure = "it did not write " + file;
        return;
      }
      results.files.push_back(contents_of(file));
    }
    runs.seconds.push_back(runs.last.seconds);
    if (!first_) first_ = results;
    if (runs.difference.empty()) runs.difference = difference(*first_, results, options_);
  }

  [[nodiscard]] bool saw_results() const {
    return first_ && (!first_->lines.empty() || !first_->files.empty());
  }

 private:
  CompareOptions options_;
  Command command_;
  std::string input_;
  Environment environment_;
  std::optional<Results> first_;
};

std::vector<std::string> remarks_on(const std::vector<ModeRuns>& all, bool saw_results) {
  const Trial& funneled = all[1].last;
  std::vector<std::string> remarks;
  if (!all[0].difference.empty()) {
    remarks.emplace_back(
        "The results vary under stock LLVM too. --ignore leaves out lines with times, and "
        "--tolerance allows for rounding.");
  }
  if (!all[1].failure.empty()) return remarks;
  if (funneled.driver == "emulator") {
    remarks.emplace_back("Kernels ran on the CPU emulator, so the times say nothing of a GPU.");
  }
  if (funneled.tasks + funneled.blocking_constructs == 0) {
    remarks.emplace_back("No target construct went through Funnel; try 'funnel doctor PROGRAM'.");
  }
  if (!saw_results) remarks.emplace_back("There was no output to compare; --file names a file.");
  return remarks;
}

void compare(const CompareOptions& options, const Command& command, CommandLine line) {
  // These two report a mistake before anything is run.
  lines_but("", options.ignore);
  if (!find_program(command.front())) {
    throw Error{Status::not_found,
                fmt::format("cannot run '{}'; give the path of a built program, such as ./a.out",
                            command.front())};
  }
  Comparison comparison{options, command, runtime_for(command, line)};
  std::vector<ModeRuns> all{{kModes[0]}, {kModes[1]}, {kModes[2]}};
  // The modes take turns, so that a drift of the machine's speed falls on all alike.
  for (unsigned round = 0; round < options.runs; ++round) {
    for (ModeRuns& runs : all) {
      if (runs.failure.empty()) comparison.run(runs);
    }
  }

  Json modes = Json::array();
  std::vector<Row> rows{{"Mode", "Seconds", "Against off", "Results"}};
  bool agree = true;
  for (const ModeRuns& runs : all) {
    agree &= runs.failure.empty() && runs.difference.empty();
    Json& entry = modes.emplace_back(Json{{"mode", runs.mode},
                                          {"seconds", runs.seconds},
                                          {"speedup", nullptr},
                                          {"failure", runs.failure},
                                          {"difference", runs.difference}});
    Row& row = rows.emplace_back(Row{runs.mode, "", "", "failed with " + runs.failure});
    if (!runs.failure.empty()) continue;
    const double seconds = bench::median(runs.seconds);
    row[1] = fmt::format("{:.3f}", seconds);
    row[3] = runs.difference.empty() ? "agree" : "differ: " + runs.difference;
    if (!all[0].failure.empty()) continue;
    const double speedup = bench::median(all[0].seconds) / seconds;
    entry["speedup"] = speedup;
    row[2] = fmt::format("{:.2f}x", speedup);
  }
  const auto remarks = remarks_on(all, comparison.saw_results());
  if (options.json) {
    print_json({{"agree", agree},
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

}  // namespace

void add_compare(CLI::App& app, CommandLine line, Verbatim verbatim) {
  const auto options = std::make_shared<CompareOptions>();
  CLI::App* command =
      app.add_subcommand("compare", "Time a program in each mode, and compare its results");
  command->add_option("--runs", options->runs, "Runs in each mode (default: 3)")
      ->check(CLI::Range(1U, 1000U));
  command->add_option("--ignore", options->ignore, "Leave out lines that match, such as timings")
      ->type_name("REGEX");
  command->add_option("--tolerance", options->tolerance, "Relative difference allowed in numbers")
      ->check([](const std::string& text) {
        std::string_view rest = text;
        const double value = take_number(rest).value_or(-1);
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
      "  funnel compare --ignore seconds --tolerance 1e-9 --file field.npy -- ./solver");
  command->callback([=] { compare(*options, program_and_arguments(*command, verbatim), line); });
}

}  // namespace funnel::cli
