// `funnel doctor`: whether this machine, or one program on it, can offload through Funnel.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <memory>

#include "checks.hpp"
#include "commands.hpp"
#include "other_builds.hpp"
#include "table.hpp"

namespace funnel::cli {
namespace {

struct DoctorOptions {
  std::string program;
  bool json = false;
};

Checks check_named_program(const std::string& name, CommandLine line) {
  const fs::path program =
      fs::exists(name) ? fs::absolute(name) : find_program(name).value_or(name);
  hand_over(own_libraries_of(program), line);
  return check_program(program);
}

void doctor(const DoctorOptions& options, CommandLine line) {
  const std::string& name = options.program;
  const Checks checks = name.empty() ? check_machine() : check_named_program(name, line);
  constexpr std::array kWords{"ok", "warning", "failure"};
  Json list = Json::array();
  std::vector<Row> rows{{"Check", "Verdict", "Finding"}};
  for (const Check& check : checks) {
    const char* const word = kWords.at(static_cast<std::size_t>(check.verdict));
    list.push_back({{"check", check.subject},
                    {"verdict", word},
                    {"finding", check.finding},
                    {"remedy", check.remedy}});
    rows.push_back({check.subject, word, check.finding});
    if (!check.remedy.empty()) rows.push_back({"", "", "Remedy: " + check.remedy});
  }
  const bool works = std::ranges::count(checks, Check::Verdict::failure, &Check::verdict) == 0;
  const bool has_gpu = std::ranges::count(checks, "GPU 0", &Check::subject) != 0;
  const bool emulated = !has_gpu || emulator_is_chosen();
  const bool has_no_kernels = checks.back().finding.starts_with(kNoKernels);
  if (options.json) {
    print_json({{"works", works}, {"driver", emulated ? "emulator" : "nvidia"}, {"checks", list}});
  } else {
    print_table(rows);
    fmt::print("\n{} {}\n", name.empty() ? "Funnel" : name,
               has_no_kernels ? "has no kernels, so it has nothing to offload."
               : !works       ? "cannot offload here."
               : emulated     ? "can offload here, but only to the CPU emulator."
                              : "can offload to the GPU here.");
  }
  if (!works) throw CLI::RuntimeError{static_cast<int>(Status::negative)};
}

}  // namespace

void add_doctor(CLI::App& app, CommandLine line) {
  const auto options = std::make_shared<DoctorOptions>();
  CLI::App* command =
      app.add_subcommand("doctor", "Check that this machine, or a program on it, can offload");
  command->add_option("PROGRAM", options->program, "A program or library, which is not run");
  command->add_flag("--json", options->json, "Print JSON");
  command->footer("Examples:\n  funnel doctor\n  funnel doctor ./solver");
  command->callback([=] { doctor(*options, line); });
}

}  // namespace funnel::cli
