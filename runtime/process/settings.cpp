#include "process/settings.hpp"

#include <fmt/core.h>

#include <charconv>
#include <filesystem>
#include <initializer_list>
#include <limits>

#include "support/error.hpp"

namespace funnel {
namespace {

struct Reader {
  const Environment& environment;

  [[nodiscard]] std::string_view text(const char* name) const {
    const char* const value = environment(name);
    return value != nullptr ? value : "";
  }

  /// The program may change its folder before it exits, so the name is made absolute.
  [[nodiscard]] std::string file(const char* name) const {
    const auto value = text(name);
    return value.empty() ? "" : std::filesystem::absolute(value).string();
  }

  template <typename Choice>
  [[nodiscard]] std::optional<Choice> choice(const char* name,
                                             std::initializer_list<Choice> choices) const {
    const auto value = text(name);
    if (value.empty()) return std::nullopt;
    std::string valid;
    for (const Choice candidate : choices) {
      if (value == name_of(candidate)) return candidate;
      valid.append(valid.empty() ? "" : ", ").append(name_of(candidate));
    }
    throw Error{fmt::format("{}={} is not known; the valid choices are {}", name, value, valid)};
  }

  [[nodiscard]] std::optional<std::uint64_t> number(
      const char* name, std::uint64_t least,
      std::uint64_t most = std::numeric_limits<std::uint64_t>::max()) const {
    const auto value = text(name);
    if (value.empty()) return std::nullopt;
    std::uint64_t result = 0;
    const auto [end, error] = std::from_chars(value.begin(), value.end(), result);
    if (error != std::errc{} || end != value.end() || result < least || result > most) {
      throw Error{fmt::format("{}={} is not valid; give a whole number from {} to {}", name, value,
                              least, most)};
    }
    return result;
  }
};

}  // namespace

Settings read_settings(const Environment& environment) {
  const Reader read{environment};
  Settings settings;
  settings.mode = read.choice("FUNNEL_MODE", {Mode::per_thread, Mode::master_only, Mode::off})
                      .value_or(settings.mode);
  settings.driver = read.choice("FUNNEL_DRIVER", {DriverKind::nvidia, DriverKind::emulator});
  settings.statistics_file = read.file("FUNNEL_STATS");
  settings.synchronous = read.number("FUNNEL_SYNC", 0, 1) == 1U;
  settings.tunes_reductions = read.number("FUNNEL_TUNE_REDUCTIONS", 0, 1) == 1U;
  settings.early_return =
      read.choice("FUNNEL_EARLY_RETURN",
                  {EarlyReturnSetting::automatic, EarlyReturnSetting::off, EarlyReturnSetting::on})
          .value_or(settings.early_return);
  if (const auto hidden = read.number("FUNNEL_HIDDEN_POINTERS", 0, 1)) {
    settings.hidden_pointers = *hidden == 1;
  }

  auto& observation = settings.observation;
  observation.report = read.text("FUNNEL_REPORT") == "-" ? "-" : read.file("FUNNEL_REPORT");
  observation.report_is_json =
      read.number("FUNNEL_REPORT_JSON", 0, 1).value_or(observation.report.ends_with(".json")) == 1U;
  observation.reports_all = read.number("FUNNEL_REPORT_ALL", 0, 1) == 1U;
  observation.program = read.number("FUNNEL_RUN_PID", 1);
  observation.trace = read.file("FUNNEL_TRACE");
  observation.timeline = read.file("FUNNEL_TIMELINE");
  observation.graph = read.file("FUNNEL_GRAPH");
  observation.skip = read.number("FUNNEL_TRACE_SKIP", 0).value_or(0);
  observation.limit = read.number("FUNNEL_TRACE_LIMIT", 1, 100'000'000).value_or(observation.limit);

  auto& emulator = settings.emulator;
  emulator.seed = read.number("FUNNEL_EMULATOR_SEED", 0);
  emulator.devices = static_cast<int>(read.number("FUNNEL_EMULATOR_DEVICES", 1, 16).value_or(1));
  if (const auto mebibytes = read.number("FUNNEL_EMULATOR_MEMORY", 1, 1U << 20U)) {
    emulator.memory = *mebibytes << 20U;
  }
  emulator.shares_page_tables = read.number("FUNNEL_EMULATOR_ATS", 0, 1) == 1U;
  emulator.fail_call = read.number("FUNNEL_EMULATOR_FAIL_CALL", 1);
  emulator.drop_edge = read.number("FUNNEL_EMULATOR_DROP_EDGE", 1);
  return settings;
}

}  // namespace funnel
