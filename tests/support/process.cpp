#include "support/process.hpp"

#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <sstream>
#include <system_error>

namespace funnel::test {

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome) {
  return stream << "status " << outcome.status << ", signal " << outcome.signal
                << (outcome.timed_out ? ", timed out" : "") << "\nstdout:\n"
                << outcome.out << "stderr:\n"
                << outcome.err;
}

Outcome run(const std::vector<std::string>& command, const Environment& environment,
            std::chrono::seconds limit) {
  if (!cli::find_program(command.front())) {
    throw std::system_error{ENOENT, std::generic_category(), command.front()};
  }
  cli::Command words;
#ifdef CROSS_EMULATOR
  // A program of a cross build is started through CMake's emulator, such as QEMU.
  if (command.front().starts_with(program(""))) words = {CROSS_EMULATOR};
#endif
  words.insert(words.end(), command.begin(), command.end());
  const auto start = [&] {
    std::vector<std::string> inherited;
    for (char** entry = environ; *entry != nullptr; ++entry) inherited.emplace_back(*entry);
    for (const std::string& entry : inherited) {
      if (entry.starts_with("FUNNEL_")) unsetenv(entry.substr(0, entry.find('=')).c_str());
    }
    return cli::executing(words, environment)();
  };
  cli::Captured captured = cli::capture(start, limit);
  return {captured.ending, std::move(captured.out), std::move(captured.err)};
}

std::string program(const std::string& name) {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path() / name;
}

std::string read_file(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream{path}.rdbuf();
  return text.str();
}

}  // namespace funnel::test
