// What a device image says about its kernels. The emulator and the `funnel` command share this.
#pragma once

#include <array>
#include <cstdint>
#include <set>

#include "llvm/elf.hpp"

namespace funnel::llvm {

/// Clang names a target region's kernel __omp_offloading_DEVICE_INODE_FUNCTION_lLINE.
inline constexpr std::string_view kRegionPrefix = "__omp_offloading_";

/// Whether a symbol of a cubin is one of its kernels.
[[nodiscard]] inline bool is_kernel(const Elf::Symbol& symbol) {
  constexpr unsigned kEntryPoint = 0x10;
  return symbol.is_defined() && symbol.is_function() && (symbol.st_other & kEntryPoint) != 0;
}

/// The names of the target regions' kernels in a cubin.
[[nodiscard]] inline std::set<std::string_view> regions_in(Image cubin) {
  std::set<std::string_view> names;
  for (const Elf::Symbol& symbol : Elf{cubin}.symbols(SHT_SYMTAB)) {
    if (is_kernel(symbol) && symbol.name.starts_with(kRegionPrefix)) names.insert(symbol.name);
  }
  return names;
}

/// Whether the emulator's image has each of them. It does not if only some of a program's files
/// were compiled with that image.
[[nodiscard]] inline bool has_all_regions(Image twin, Image cubin) {
  auto missing = regions_in(cubin);
  for (const Elf::Symbol& symbol : Elf{twin}.symbols(SHT_DYNSYM)) missing.erase(symbol.name);
  return missing.empty();
}

/// Whether the code has the instruction of PTX's `griddepcontrol.wait`. Instructions have 16 bytes,
/// and from sm_90 to sm_120 the lowest 12 bits say which one it is.
[[nodiscard]] inline bool has_dependency_wait(Image code) {
  return std::ranges::any_of(
      records_in<std::array<std::uint16_t, 8>>(code),
      [](const auto& instruction) { return (instruction[0] & 0xfffU) == 0x82e; });
}

/// A cubin's section .nv.info is a list of these, and so is each kernel's .nv.info.NAME. NVIDIA's
/// cuobjdump prints their kinds as EIATTR_FRAME_SIZE and so on.
struct Attribute {
  enum class Kind : std::uint8_t {
    /// The most threads of a block in each dimension, from PTX's .maxntid. Only their product
    /// counts.
    most_threads = 0x05,
    /// The same from .reqntid.
    required_threads = 0x10,
    /// A function's symbol, and the bytes of its own frame.
    frame_size = 0x11,
    /// A kernel's symbol, and the bytes of its deepest chain of calls.
    min_stack_size = 0x12,
    /// One parameter. The second word has its number and its offset, and the third its size.
    parameter = 0x17,
    /// A function's symbol, and the registers of a thread.
    registers = 0x2f,
    /// How many a block uses, in the lowest byte.
    barriers = 0x4c
  };

  Kind kind;
  /// The start of its value, filled up with zeros.
  std::array<std::uint32_t, 3> words;
};

[[nodiscard]] inline std::vector<Attribute> attributes_in(Image section) {
  constexpr std::uint8_t kSized = 4;
  struct Header {
    std::uint8_t format;
    Attribute::Kind kind;
    /// The whole value, or in the format kSized the size of the value that follows.
    std::uint16_t number;
  };
  std::vector<Attribute> attributes;
  while (const auto header = record_in<Header>(section)) {
    const bool is_sized = header->format == kSized;
    const Image value = is_sized
                            ? part_of(section, sizeof(Header), header->number)
                            : part_of(section, offsetof(Header, number), sizeof header->number);
    auto& words = attributes.emplace_back(Attribute{header->kind, {}}).words;
    std::ranges::copy(part_of(value, 0, sizeof words),
                      std::as_writable_bytes(std::span{words}).begin());
    section = section.subspan(sizeof(Header) + (is_sized ? value.size() : 0));
  }
  return attributes;
}

}  // namespace funnel::llvm
