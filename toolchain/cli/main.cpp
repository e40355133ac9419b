#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>
#include <string_view>

#include "commands.hpp"

int main(int argc, char** argv) {
  using funnel::cli::Status;
  CLI::App app{"Orders OpenMP target tasks on CUDA streams and graphs.", "funnel"};
  app.set_version_flag("--version", "funnel " FUNNEL_VERSION);
  app.require_subcommand(0, 1);
  const funnel::cli::CommandLine line{argv, argv + argc};
  funnel::cli::add_run(app, line);
  funnel::cli::add_doctor(app, line);
  funnel::cli::add_compare(app, line);
  funnel::cli::add_fit(app);
  app.footer(
      "Examples:\n"
      "  funnel doctor ./solver              can it offload here?\n"
      "  funnel run --report -- ./solver     where does its time go?\n"
      "  funnel compare -- ./solver          what does Funnel gain?\n"
      "  funnel fit ./solver                 how many of its blocks fit on an SM?");
  // CLI11 must not see a program's arguments, since it rewrites some values.
  char** const dashes = std::find(argv, argv + argc, std::string_view{"--"});
  const bool takes_program =
      argc > 1 && (argv[1] == std::string_view{"run"} || argv[1] == std::string_view{"compare"});
  try {
    app.parse(takes_program ? static_cast<int>(dashes - argv) : argc, argv);
    if (!app.get_subcommands().empty()) return 0;
    fmt::print(stderr, "{}", app.help());
    return static_cast<int>(Status::usage);
  } catch (const CLI::RuntimeError& answer) {
    return answer.get_exit_code();
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : static_cast<int>(Status::usage);
  } catch (const funnel::cli::Error& error) {
    fmt::print(stderr, "funnel: {}\n", error.what());
    return static_cast<int>(error.status());
  } catch (const std::exception& error) {
    fmt::print(stderr, "funnel: {}\n", error.what());
    return static_cast<int>(Status::failure);
  }
}
