#include "libraries.hpp"

#include <algorithm>

#include "mapped_file.hpp"
#include "text.hpp"

namespace funnel::cli {
namespace {

constexpr const char* kThisCommand = "/proc/self/exe";

std::string system_loader() {
  const MappedFile command{kThisCommand};
  const std::string_view name = llvm::as_text(llvm::Elf{command.bytes()}.contents(".interp"));
  return std::string{name.substr(0, name.find('\0'))};
}

}  // namespace

bool is_dynamic_and_native(const llvm::Elf& elf) {
  const MappedFile command{kThisCommand};
  return elf.defect().empty() &&
         elf.header().e_machine == llvm::Elf{command.bytes()}.header().e_machine &&
         !elf.contents(".dynamic").empty();
}

Libraries libraries_of(const fs::path& program, Environment environment) {
  environment["LD_TRACE_LOADED_OBJECTS"] = "1";
  // A program's $ORIGIN is the folder of its file, and not that of a link to it.
  const Captured list = capture(executing({system_loader(), fs::canonical(program)}, environment),
                                std::chrono::seconds{30});
  Libraries libraries;
  for (const std::string& line : split(list.out, '\n')) {
    const std::size_t arrow = line.find(" => "), address = line.rfind(" (0x");
    const std::size_t start = arrow != std::string::npos ? arrow + 4 : 1;
    libraries.push_back(
        {fs::path{between(line, "\t", "\n").substr(0, std::min(arrow, address) - 1)}.filename(),
         address != std::string::npos ? line.substr(start, address - start) : ""});
  }
  return libraries;
}

Libraries own_libraries_of(const fs::path& file) {
  try {
    if (!is_dynamic_and_native(llvm::Elf{MappedFile{file}.bytes()})) return {};
  } catch (const Error&) {
    return {};
  }
  return libraries_of(file, {{"LD_PRELOAD", ""}});
}

Libraries::const_iterator find_library(const Libraries& libraries, std::string_view start) {
  return std::ranges::find_if(
      libraries, [&](const Library& library) { return library.name.starts_with(start); });
}

bool has_funnel(const Libraries& libraries) {
  const auto runtime = find_library(libraries, "libfunnel.so");
  return runtime != libraries.end() && !runtime->file.empty();
}

std::optional<unsigned> llvm_version_of(const Library& library) {
  return whole_number(between(library.name, "libomptarget.so.", "."));
}

std::vector<unsigned> llvm_versions_in(const Libraries& libraries) {
  std::vector<unsigned> versions;
  for (const Library& library : libraries) {
    const auto version = llvm_version_of(library);
    if (version && std::ranges::count(versions, *version) == 0) versions.push_back(*version);
  }
  return versions;
}

}  // namespace funnel::cli
