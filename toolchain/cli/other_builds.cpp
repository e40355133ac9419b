#include "other_builds.hpp"

#include <fmt/core.h>

#include <set>

#include "installation.hpp"
#include "libraries.hpp"

namespace funnel::cli {
namespace {

struct OffloadingProgram {
  std::string name;
  unsigned llvm;
  bool links_funnel;
};

/// The program may follow launchers, as in `mpirun -n 8 numactl -l ./solver`. Looking at one takes
/// a process, so a long list of files is not gone through.
std::optional<OffloadingProgram> offloading_program_in(const Command& command) {
  constexpr std::size_t kMostPrograms = 8;
  std::set<fs::path> seen;
  for (const std::string& word : command) {
    const auto file = find_program(word);
    if (!file || !seen.insert(*file).second) continue;
    const Libraries libraries = own_libraries_of(*file);
    if (const auto versions = llvm_versions_in(libraries); !versions.empty()) {
      return OffloadingProgram{word, versions.front(), has_funnel(libraries)};
    }
    if (seen.size() == kMostPrograms) break;
  }
  return std::nullopt;
}

}  // namespace

std::optional<unsigned> llvm_of(const fs::path& file) {
  const auto versions = llvm_versions_in(own_libraries_of(file));
  return versions.empty() ? std::nullopt : std::optional{versions.front()};
}

void hand_over(unsigned version, CommandLine line) {
  const std::string name = fmt::format("funnel-{}", version);
  // A link of that name to the wrong build must not start an endless round.
  if (version == kLlvm || fs::path{line.front()}.filename() == name) return;
  auto other = find_program(prefix() / "bin" / name);
  if (!other) other = find_program(name);
  if (!other) return;
  Command command{line.begin(), line.end()};
  command.front() = *other;
  become(std::move(command));
}

std::string how_to_get_funnel_for(unsigned version) {
  if (version < 19 || version > 22) {
    return "there is a Funnel for LLVM 19 to 22 only, so build the program with funnel-c++";
  }
  return fmt::format(
      "build Funnel with 'toolchain/run build -DFUNNEL_LLVM={0}', and install it in the same "
      "prefix or put its funnel-{0} on PATH",
      version);
}

Environment runtime_for(const Command& command, CommandLine line) {
  const auto program = offloading_program_in(command);
  if (!program || program->llvm == kLlvm) return preloading();
  hand_over(program->llvm, line);
  if (!program->links_funnel) {
    fmt::print(
        stderr,
        "funnel: warning: '{}' runs without Funnel, since it uses LLVM {} and this Funnel is "
        "for LLVM {}; {}\n",
        program->name, program->llvm, kLlvm, how_to_get_funnel_for(program->llvm));
  }
  return {};
}

}  // namespace funnel::cli
