// What the runtime must know of the host's processor, which is x86-64 or AArch64.
#pragma once

#include <elf.h>

#include <cstdint>

#if !defined(__x86_64__) && !defined(__aarch64__)
#error "Funnel runs on x86-64 and AArch64 hosts only"
#endif

namespace funnel::processor {

/// The kinds of ELF relocation that put a symbol's address in a word.
struct Relocations {
  Elf64_Xword jump_slot;
  Elf64_Xword global_data;
  Elf64_Xword absolute;
};

#ifdef __x86_64__

inline constexpr const char* kName = "x86-64";
inline constexpr Elf64_Half kElfMachine = EM_X86_64;
inline constexpr Relocations kRelocations{R_X86_64_JUMP_SLOT, R_X86_64_GLOB_DAT, R_X86_64_64};
/// Linux gives out no higher address unless a program asks for one.
inline constexpr std::uintptr_t kEndOfUserSpace = std::uintptr_t{1} << 47U;

/// Holds a polling thread back for some nanoseconds.
inline void relax() { __builtin_ia32_pause(); }

#else

inline constexpr const char* kName = "AArch64";
inline constexpr Elf64_Half kElfMachine = EM_AARCH64;
inline constexpr Relocations kRelocations{R_AARCH64_JUMP_SLOT, R_AARCH64_GLOB_DAT, R_AARCH64_ABS64};
/// Linux gives out no higher address unless a program asks for one.
inline constexpr std::uintptr_t kEndOfUserSpace = std::uintptr_t{1} << 48U;

/// Holds a polling thread back for some nanoseconds. `yield` would not, on a core with one thread.
inline void relax() { asm volatile("isb" ::: "memory"); }

#endif

/// Whether a relocation of this type fills the slot through which an import is reached.
[[nodiscard]] constexpr bool fills_import_slot(Elf64_Xword type) {
  return type == kRelocations.jump_slot || type == kRelocations.global_data;
}

}  // namespace funnel::processor
