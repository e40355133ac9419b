// Programs of another LLVM. The build of Funnel for LLVM N has a command named funnel-N, to which
// this one passes its whole command line.
#pragma once

#include "commands.hpp"
#include "libraries.hpp"

namespace funnel::cli {

/// Becomes the command for the LLVM of a program with these libraries, from the same prefix or from
/// PATH. Returns if this is that command, or if there is none.
void hand_over(const Libraries& libraries, CommandLine line);

/// The remedy if there is none.
[[nodiscard]] std::string how_to_get_funnel_for(unsigned version);

/// The variables that put Funnel into the program that `command` starts. For a program of another
/// LLVM this hands over. If it cannot, there are no variables, and it warns unless the program
/// links a Funnel of its own.
[[nodiscard]] Environment runtime_for(const Command& command, CommandLine line);

}  // namespace funnel::cli
