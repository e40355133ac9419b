#include "llvm/elf.hpp"

namespace funnel::llvm {

std::string_view Elf::string(std::size_t table, std::size_t offset) const {
  std::string_view text{reinterpret_cast<const char*>(image_.data()), image_.size()};
  const std::size_t begin = section(table).sh_offset + offset;
  if (begin >= text.size()) return {};
  text.remove_prefix(begin);
  const std::size_t end = text.find('\0');
  return end != std::string_view::npos ? text.substr(0, end) : std::string_view{};
}

std::optional<Elf64_Shdr> Elf::find_section(std::string_view name) const {
  for (std::size_t index = 0; index < header_.e_shnum; ++index) {
    if (string(header_.e_shstrndx, section(index).sh_name) == name) return section(index);
  }
  return std::nullopt;
}

std::optional<Elf64_Shdr> Elf::find_section(Elf64_Word type) const {
  for (std::size_t index = 0; index < header_.e_shnum; ++index) {
    if (section(index).sh_type == type) return section(index);
  }
  return std::nullopt;
}

std::vector<Elf::NamedSymbol> Elf::symbols(Elf64_Word table) const {
  std::vector<NamedSymbol> all;
  const auto found = find_section(table);
  if (!found) return all;
  for (const Elf64_Sym& symbol : records<Elf64_Sym>(*found)) {
    all.push_back({symbol, string(found->sh_link, symbol.st_name)});
  }
  return all;
}

}  // namespace funnel::llvm
