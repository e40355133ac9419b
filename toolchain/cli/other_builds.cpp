#include "other_builds.hpp"

#include <fmt/core.h>

#include <set>

#include "installation.hpp"

namespace funnel::cli {

void hand_over(const Libraries& libraries, CommandLine line) {
  const std::vector<unsigned> versions = llvm_versions_in(libraries);
  if (versions.empty() || versions.front() == kLlvm) return;
  const std::string name = fmt::format("funnel-{}", versions.front());
  // A link of that name to the wrong build must not start an endless round.
  if (fs::path{line.front()}.filename() == name) return;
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
  // The program may follow launchers, as in `mpirun -n 8 numactl -l ./solver`. Looking at one takes
  // a process, so a long list of files is not gone through.
  constexpr std::size_t kMostPrograms = 8;
  std::set<fs::path> seen;
  for (const std::string& word : command) {
    const auto file = find_program(word);
    if (!file || seen.size() == kMostPrograms || !seen.insert(*file).second) continue;
    const Libraries libraries = own_libraries_of(*file);
    const std::vector<unsigned> versions = llvm_versions_in(libraries);
    if (versions.empty()) continue;
    if (versions.front() == kLlvm) break;
    hand_over(libraries, line);
    if (has_funnel(libraries)) return {};
    fmt::print(
        stderr,
        "funnel: warning: '{}' runs without Funnel, since it uses LLVM {} and this Funnel is "
        "for LLVM {}; {}\n",
        word, versions.front(), kLlvm, how_to_get_funnel_for(versions.front()));
    return {};
  }
  return preloading();
}

}  // namespace funnel::cli
