// The shared libraries that a program loads, and what they say of its LLVM.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "child.hpp"
#include "files.hpp"
#include "llvm/elf.hpp"

namespace funnel::cli {

struct Library {
  std::string name;
  /// Empty if the loader does not find it.
  fs::path file;
};

using Libraries = std::vector<Library>;

/// Whether the loader that started this command can load the file.
[[nodiscard]] bool is_dynamic_and_native(const llvm::Elf& elf);

/// In the order of loading. The system's loader lists them without running the program, as for ldd.
[[nodiscard]] Libraries libraries_of(const fs::path& program, Environment environment);
/// What any file needs by itself, whatever has been preloaded. Only a program or library has some.
[[nodiscard]] Libraries own_libraries_of(const fs::path& file);

[[nodiscard]] Libraries::const_iterator find_library(const Libraries& libraries,
                                                     std::string_view start);
[[nodiscard]] bool has_funnel(const Libraries& libraries);

/// 19 for libomptarget.so.19.1, and nothing for a library that is no libomptarget.
[[nodiscard]] std::optional<unsigned> llvm_version_of(const Library& library);
/// The version of each libomptarget among them, in order and without repeats.
[[nodiscard]] std::vector<unsigned> llvm_versions_in(const Libraries& libraries);

}  // namespace funnel::cli
