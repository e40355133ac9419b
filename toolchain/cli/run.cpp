// `funnel run`: becomes the given program, with the runtime preloaded.
#include <fmt/core.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <memory>

#include "child.hpp"
#include "commands.hpp"
#include "installation.hpp"
#include "mps.hpp"
#include "other_builds.hpp"
#include "ranks.hpp"

namespace funnel::cli {
namespace {

struct RunOptions {
  Environment settings;
  bool mps = false;
  bool all_gpus = false;
};

[[noreturn]] void run(const RunOptions& options, Command command, CommandLine line) {
  if (options.settings.contains("FUNNEL_REPORT_JSON") &&
      !options.settings.contains("FUNNEL_REPORT")) {
    throw CLI::RequiresError{"--json", "--report or --report-all"};
  }
  const Environment runtime = runtime_for(command, line);
  // First, so that the daemon serves the GPUs of all ranks.
  if (options.mps) set_variables(join_mps());
  if (!options.all_gpus) set_variables(device_of_this_rank());
  set_variables(runtime);
  set_variables(options.settings);
  // By this the runtime tells a program without OpenMP from the tools that a script starts.
  if (options.settings.contains("FUNNEL_REPORT"))
    set_variables({{"FUNNEL_RUN_PID", std::to_string(getpid())}});
  become(std::move(command));
}

}  // namespace

// The "--" before the program may be left out; one after it belongs to the program.
Command program_and_arguments(const CLI::App& command, CommandLine line) {
  Command words = command.remaining();
  if (!words.empty() && words.front().starts_with('-')) {
    throw Error{Status::usage, fmt::format("{0} has no option '{1}'; see 'funnel {0} --help'",
                                           command.get_name(), words.front())};
  }
  auto verbatim = std::ranges::find(line, std::string_view{"--"});
  if (words.empty() && verbatim != line.end()) ++verbatim;
  words.insert(words.end(), verbatim, line.end());
  if (words.empty()) {
    throw Error{Status::usage,
                fmt::format("no program to run; use 'funnel {} [OPTIONS] -- PROGRAM ARGS'",
                            command.get_name())};
  }
  return words;
}

void add_run(CLI::App& app, CommandLine line) {
  const auto options = std::make_shared<RunOptions>();
  CLI::App* command =
      app.add_subcommand("run", "Run an already built OpenMP program through Funnel");
  command
      ->add_option_function<std::string>(
          "--mode", [=](const std::string& mode) { options->settings["FUNNEL_MODE"] = mode; },
          "Who submits work (default: FUNNEL_MODE, or per-thread)")
      ->check(CLI::IsMember({"per-thread", "master-only", "off"}));
  command->add_flag("--mps", options->mps,
                    "Let processes share the GPU at the same time, through NVIDIA's MPS");
  command->add_flag("--all-gpus", options->all_gpus,
                    "Leave an MPI rank all GPUs, instead of giving it one");
  command->add_flag_callback(
      "--report", [=] { options->settings["FUNNEL_REPORT"] = "-"; },
      "Print where the time went, on standard error");
  command->add_flag_callback(
      "--report-all",
      [=] { options->settings.insert({{"FUNNEL_REPORT", "-"}, {"FUNNEL_REPORT_ALL", "1"}}); },
      "As --report, but list every pragma, reason and piece of advice, not only the first screen");
  command->add_flag_callback(
      "--json", [=] { options->settings["FUNNEL_REPORT_JSON"] = "1"; }, "Print the report as JSON");
  const auto add_file = [&](const char* option, const char* name, const char* help) {
    // The program, or a launcher in between, may change its folder.
    const auto set = [=](const std::string& file) {
      if (file.empty()) throw CLI::ValidationError{option, "needs the name of a file"};
      options->settings[name] = fs::absolute(file);
    };
    command->add_option_function<std::string>(option, set, help)->type_name("FILE");
  };
  add_file("--trace", "FUNNEL_TRACE", "Write a trace for Perfetto or Chrome, as JSON");
  add_file("--timeline", "FUNNEL_TIMELINE", "Draw the timeline, as SVG");
  add_file("--graph", "FUNNEL_GRAPH", "Write the task graph, for Graphviz");
  command->prefix_command();
  command->footer(
      "The program follows the options: funnel run [OPTIONS] -- PROGRAM ARGS\n\n"
      "Examples:\n"
      "  funnel run --mode master-only -- ./solver --steps 100\n"
      "  funnel run --report --trace solver.json -- ./solver\n"
      "  mpirun -n 8 funnel run --mps -- ./solver");
  command->callback([=] { run(*options, program_and_arguments(*command, line), line); });
}

}  // namespace funnel::cli
