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
  char** const dashes = std::find(argv, argv + argc, std::string_view{"--"});
  funnel::cli::add_run(app, {dashes, argv + argc});
  try {
    app.parse(static_cast<int>(dashes - argv), argv);
    if (!app.get_subcommands().empty()) return 0;
    fmt::print(stderr, "{}", app.help());
    return static_cast<int>(Status::usage);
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
