// Programs of another LLVM. The build of Funnel for LLVM N has a command named funnel-N, to which
// this one passes its whole command line.
#pragma once

#include <optional>
#include <string>

#include "child.hpp"
#include "commands.hpp"
#include "files.hpp"

namespace funnel::cli {

/// The version of the libomptarget that a program or library needs. Any other file has none.
[[nodiscard]] std::optional<unsigned> llvm_of(const fs::path& file);

/// Becomes the command for that version, from the same prefix or from PATH. Returns if this is that
/// command, or if there is none.
void hand_over(unsigned version, CommandLine line);

/// The remedy if there is none.
[[nodiscard]] std::string how_to_get_funnel_for(unsigned version);

/// The variables that put Funnel into the program that `command` starts. For a program of another
/// LLVM this hands over. If it cannot, there are no variables, and it warns unless the program
/// links a Funnel of its own.
[[nodiscard]] Environment runtime_for(const Command& command, CommandLine line);

}  // namespace funnel::cli
