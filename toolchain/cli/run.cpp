// `funnel run`: becomes the given program, with the runtime preloaded.
#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <memory>
#include <string>
#include <system_error>
#include <vector>

#include "commands.hpp"

namespace funnel::cli {
namespace {

namespace fs = std::filesystem;

fs::path find_runtime() {
  fs::path library =
      fs::canonical("/proc/self/exe").parent_path().parent_path() / "lib/libfunnel.so";
  if (!fs::exists(library)) {
    throw Error{
        Status::failure,
        fmt::format("{} is missing; keep Funnel's bin/ and lib/ side by side", library.string())};
  }
  return library;
}

// The loader splits LD_PRELOAD at spaces and colons, and has no quoting. A folder with those in its
// path is named through a descriptor instead, which the program's children can reach as well.
std::string preloadable_name(const fs::path& library) {
  if (library.string().find_first_of(" :$") == std::string::npos) return library;
  constexpr int above_those_of_scripts = 200;
  const int folder = open(library.parent_path().c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC);
  const int kept = folder < 0 ? -1 : fcntl(folder, F_DUPFD, above_those_of_scripts);
  if (kept < 0) throw std::system_error{errno, std::generic_category(), library.parent_path()};
  return fmt::format("/proc/{}/fd/{}/{}", getpid(), kept, library.filename().string());
}

void append_to_list(const char* variable, const std::string& item) {
  const char* old = std::getenv(variable);
  const bool empty = old == nullptr || *old == '\0';
  setenv(variable, (empty ? item : fmt::format("{}:{}", old, item)).c_str(), 1);
}

[[noreturn]] void become(std::vector<std::string> command) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (auto& argument : command) arguments.push_back(argument.data());
  arguments.push_back(nullptr);
  execvp(arguments.front(), arguments.data());

  const int error = errno;
  const bool missing = error == ENOENT || error == ENOTDIR;
  throw Error{missing ? Status::not_found : Status::not_executable,
              fmt::format("cannot run '{}': {}; {}", command.front(), std::strerror(error),
                          missing ? "give the path of a built program, such as ./a.out"
                                  : "it must be a program with permission to execute")};
}

// The "--" before the program may be left out; one after it belongs to the program.
std::vector<std::string> program_and_arguments(std::vector<std::string> words, Verbatim verbatim) {
  if (!words.empty() && words.front().starts_with('-')) {
    throw Error{Status::usage,
                fmt::format("run has no option '{}'; see 'funnel run --help'", words.front())};
  }
  if (words.empty() && !verbatim.empty()) verbatim = verbatim.subspan(1);
  words.insert(words.end(), verbatim.begin(), verbatim.end());
  if (words.empty()) {
    throw Error{Status::usage, "no program to run; use 'funnel run [--mode M] -- PROGRAM ARGS'"};
  }
  return words;
}

[[noreturn]] void run(const std::string& mode, std::vector<std::string> command) {
  // Last in the list: a sanitizer's runtime insists on being first.
  append_to_list("LD_PRELOAD", preloadable_name(find_runtime()));
  // Debian's clang gives its programs no rpath to libomptarget.
  append_to_list("LD_LIBRARY_PATH", FUNNEL_LLVM_LIBRARY_DIR);
  if (!mode.empty()) setenv("FUNNEL_MODE", mode.c_str(), 1);
  become(std::move(command));
}

}  // namespace

void add_run(CLI::App& app, Verbatim verbatim) {
  const auto mode = std::make_shared<std::string>();
  CLI::App* command =
      app.add_subcommand("run", "Run an already built OpenMP program through Funnel");
  command->add_option("--mode", *mode, "Who submits work (default: FUNNEL_MODE, or per-thread)")
      ->check(CLI::IsMember({"per-thread", "master-only", "off"}));
  command->prefix_command();
  command->footer(
      "The program follows the options: funnel run [--mode M] -- PROGRAM ARGS\n\n"
      "Example:\n  funnel run --mode master-only -- ./solver --steps 100");
  command->callback([=] { run(*mode, program_and_arguments(command->remaining(), verbatim)); });
}

}  // namespace funnel::cli
