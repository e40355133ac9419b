#include "driver/emulator/twin/cubin.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <vector>

#include "driver/emulator/refusal.hpp"
#include "driver/emulator/twin/elf_image.hpp"

namespace funnel::emulator {
namespace {

/// The section .nv.info is a list of attributes, and so is each kernel's .nv.info.NAME. NVIDIA's
/// cuobjdump prints their kinds as EIATTR_FRAME_SIZE and so on.
struct Attribute {
  enum class Kind : std::uint8_t {
    /// The most threads of a block in each dimension, from PTX's .maxntid. Only their product
    /// counts.
    kMaxThreads = 0x05,
    /// A function's symbol, and the bytes of its own frame.
    kFrameSize = 0x11,
    /// A kernel's symbol, and the bytes of its deepest chain of calls.
    kMinStackSize = 0x12,
    /// One parameter. The second word has its number and its offset, and the third its size.
    kParameter = 0x17,
  };

  Kind kind;
  std::vector<std::uint32_t> words;
};

/// The bank of constant memory that holds the program's variables. Others hold kernels' parameters
/// and the compiler's own tables.
constexpr std::string_view kConstantSection = ".nv.constant3";

/// The stack size of a kernel that recurses.
constexpr std::uint32_t kUnknownStackSize = 0xFFFFFFFF;

/// Leaves out the attributes whose whole value is in their header.
std::vector<Attribute> read_attributes(std::span<const std::byte> section) {
  constexpr std::uint8_t kHasPayload = 4;
  struct Header {
    std::uint8_t format;
    Attribute::Kind kind;
    std::uint16_t size;
  };
  std::vector<Attribute> attributes;
  while (section.size() >= sizeof(Header)) {
    Header header{};
    std::memcpy(&header, section.data(), sizeof header);
    section = section.subspan(sizeof header);
    if (header.format != kHasPayload) continue;
    require(header.size <= section.size(), CUDA_ERROR_INVALID_IMAGE);
    std::vector<std::uint32_t> words(header.size / sizeof(std::uint32_t));
    const auto bytes = std::as_writable_bytes(std::span{words});
    std::ranges::copy(section.first(bytes.size()), bytes.begin());
    attributes.push_back({header.kind, std::move(words)});
    section = section.subspan(header.size);
  }
  return attributes;
}

void read_stack_sizes(std::span<const std::byte> section, const std::vector<ElfSymbol>& symbols,
                      Cubin& cubin) {
  using enum Attribute::Kind;
  for (const auto& [kind, words] : read_attributes(section)) {
    if (kind != kFrameSize && kind != kMinStackSize) continue;
    require(words.size() == 2 && words[0] < symbols.size(), CUDA_ERROR_INVALID_IMAGE);
    if (words[1] == kUnknownStackSize) continue;
    std::size_t& bytes = cubin.kernels[std::string{symbols[words[0]].name}].frame_bytes;
    bytes = std::max<std::size_t>(bytes, words[1]);
  }
}

void read_kernel(std::span<const std::byte> section, Resources& kernel) {
  using enum Attribute::Kind;
  for (const auto& [kind, words] : read_attributes(section)) {
    if (kind != kMaxThreads && kind != kParameter) continue;
    require(words.size() == 3, CUDA_ERROR_INVALID_IMAGE);
    if (kind == kMaxThreads) {
      kernel.most_threads = std::min(words[0] * words[1] * words[2], kMaxBlockThreads);
    } else {
      const std::size_t number = words[1] & 0xffffU;
      kernel.parameters.resize(std::max(kernel.parameters.size(), number + 1));
      kernel.parameters[number] = {words[1] >> 16U, words[2] >> 18U};
    }
  }
}

Cubin read_elf_cubin(const ElfImage& elf) {
  const std::vector<ElfSection> sections = elf.sections();
  const std::vector<ElfSymbol> symbols = elf.symbols(SHT_SYMTAB);
  Cubin cubin;
  for (const ElfSymbol& symbol : symbols) {
    if (!symbol.is_defined() || symbol.is_function() || symbol.name.empty()) continue;
    const std::size_t home = symbol.entry.st_shndx;
    const bool is_constant = home < sections.size() && sections[home].name == kConstantSection;
    cubin.variables.emplace(symbol.name, Cubin::Variable{symbol.entry.st_size, is_constant});
  }
  for (const auto& [name, header] : sections) {
    if (name == ".nv.info") read_stack_sizes(elf.contents(header), symbols, cubin);
    if (constexpr std::string_view kPrefix = ".nv.info."; name.starts_with(kPrefix)) {
      read_kernel(elf.contents(header), cubin.kernels[std::string{name.substr(kPrefix.size())}]);
    }
  }
  return cubin;
}

}  // namespace

Cubin read_cubin(std::span<const std::byte> image) {
  try {
    return read_elf_cubin(ElfImage{image});
  } catch (const Refusal&) {
    return {};
  }
}

}  // namespace funnel::emulator
