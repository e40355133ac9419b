#include "driver/emulator/twin/cubin.hpp"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "llvm/kernel_info.hpp"

namespace funnel::emulator {
namespace {

using AttributeKind = llvm::Attribute::Kind;

/// The bank of constant memory that holds the program's variables. Others hold kernels' parameters
/// and the compiler's own tables.
constexpr std::string_view kConstantSection = ".nv.constant3";

/// The stack size of a kernel that recurses.
constexpr std::uint32_t kUnknownStackSize = 0xFFFFFFFF;

void read_kernel(llvm::Image section, Resources& kernel) {
  for (const auto& [kind, words] : llvm::attributes_in(section)) {
    if (kind == AttributeKind::most_threads) {
      kernel.most_threads = std::min(words[0] * words[1] * words[2], kMaxBlockThreads);
    } else if (kind == AttributeKind::parameter) {
      const std::size_t number = words[1] & 0xffffU;
      kernel.parameters.resize(std::max(kernel.parameters.size(), number + 1));
      kernel.parameters[number] = {words[1] >> 16U, words[2] >> 18U};
    }
  }
}

}  // namespace

Cubin read_cubin(std::span<const std::byte> image) {
  const llvm::Elf elf{image};
  if (!elf.defect().empty()) return {};
  const auto symbols = elf.symbols(SHT_SYMTAB);
  Cubin cubin;
  for (const llvm::Elf::Symbol& symbol : symbols) {
    if (llvm::is_kernel(symbol)) {
      cubin.kernels[std::string{symbol.name}].awaits_predecessor =
          llvm::has_dependency_wait(elf.contents(elf.section(symbol.st_shndx)));
    }
    if (!symbol.is_defined() || symbol.is_function() || symbol.name.empty()) continue;
    const bool is_constant = elf.name_of(elf.section(symbol.st_shndx)) == kConstantSection;
    cubin.variables.emplace(symbol.name, Cubin::Variable{symbol.st_size, is_constant});
  }
  for (const auto& [kind, words] : llvm::attributes_in(elf.contents(".nv.info"))) {
    if (kind != AttributeKind::frame_size && kind != AttributeKind::min_stack_size) continue;
    if (words[0] >= symbols.size() || words[1] == kUnknownStackSize) continue;
    std::size_t& bytes = cubin.kernels[std::string{symbols[words[0]].name}].frame_bytes;
    bytes = std::max<std::size_t>(bytes, words[1]);
  }
  for (const Elf64_Shdr& section : elf.sections()) {
    constexpr std::string_view kPrefix = ".nv.info.";
    if (const std::string_view name = elf.name_of(section); name.starts_with(kPrefix)) {
      read_kernel(elf.contents(section), cubin.kernels[std::string{name.substr(kPrefix.size())}]);
    }
  }
  return cubin;
}

}  // namespace funnel::emulator
