// Hooks that do something first, and then jump to the function that they stand in for.
#pragma once

#include <atomic>

#include "support/bytes.hpp"
#include "support/loaded_object.hpp"

namespace funnel {

/// The jump leaves the arguments and the return address as they were. So one piece of code serves
/// every signature without floating-point parameters, and dlopen still sees who called it.
struct PassThrough {
  const char* name;
  /// It gets the return address and the first argument.
  void (*before)(HostAddress caller, HostAddress argument);
  /// If it is null at the first call, it becomes the next definition of `name`.
  std::atomic<Symbol> next = nullptr;
};

/// Waits for work that has returned early, if the call is the program's.
void wait_for_early_work(HostAddress caller, HostAddress argument);

}  // namespace funnel

/// Defines the function `symbol`, and a PassThrough for it that is named `hook_<symbol>`.
#define FUNNEL_PASS_THROUGH_AS(symbol, name, before)                         \
  extern "C" {                                                               \
  [[gnu::used]] constinit ::funnel::PassThrough hook_##symbol{name, before}; \
  }                                                                          \
  asm(".pushsection .text\n"                                                 \
      ".globl " #symbol                                                      \
      "\n"                                                                   \
      ".type " #symbol ", @function\n" #symbol                               \
      ":\n"                                                                  \
      ".cfi_startproc\n"                                                     \
      "endbr64\n"                                                            \
      "lea hook_" #symbol                                                    \
      "(%rip), %r11\n"                                                       \
      "jmp pass_through\n"                                                   \
      ".cfi_endproc\n"                                                       \
      ".size " #symbol ", . - " #symbol                                      \
      "\n"                                                                   \
      ".popsection")

#define FUNNEL_PASS_THROUGH(symbol, before) FUNNEL_PASS_THROUGH_AS(symbol, #symbol, before)
