#include "driver/emulator/twin/elf_image.hpp"

#include <cstring>

#include "driver/emulator/refusal.hpp"

namespace funnel::emulator {

std::span<const std::byte> ElfImage::slice(std::size_t offset, std::size_t size) const {
  require(offset <= bytes_.size() && size <= bytes_.size() - offset, CUDA_ERROR_INVALID_IMAGE);
  return bytes_.subspan(offset, size);
}

template <typename Entry>
std::vector<Located<Entry>> ElfImage::table(std::size_t offset, std::size_t size) const {
  const auto bytes = slice(offset, size);
  std::vector<Located<Entry>> records(size / sizeof(Entry));
  for (std::size_t i = 0; i < records.size(); ++i) {
    std::memcpy(&records[i].entry, &bytes[i * sizeof(Entry)], sizeof(Entry));
    records[i].offset = offset + i * sizeof(Entry);
  }
  return records;
}

ElfImage::ElfImage(std::span<const std::byte> bytes)
    : bytes_{bytes}, header_{table<Elf64_Ehdr>(0, sizeof(Elf64_Ehdr)).front().entry} {
  require(
      std::memcmp(header_.e_ident, ELFMAG, SELFMAG) == 0 && header_.e_ident[EI_CLASS] == ELFCLASS64,
      CUDA_ERROR_INVALID_IMAGE);
  sections_ = table<Elf64_Shdr>(header_.e_shoff, header_.e_shnum * sizeof(Elf64_Shdr));
}

std::span<const std::byte> ElfImage::contents(const Elf64_Shdr& section) const {
  return slice(section.sh_offset, section.sh_size);
}

std::string_view ElfImage::string(std::size_t table, std::size_t offset) const {
  require(table < sections_.size(), CUDA_ERROR_INVALID_IMAGE);
  const auto bytes = contents(sections_[table].entry);
  require(offset < bytes.size(), CUDA_ERROR_INVALID_IMAGE);
  const std::string_view rest{reinterpret_cast<const char*>(&bytes[offset]), bytes.size() - offset};
  return rest.substr(0, rest.find('\0'));
}

std::vector<ElfSection> ElfImage::sections() const {
  std::vector<ElfSection> named;
  named.reserve(sections_.size());
  for (const auto& [section, offset] : sections_) {
    named.push_back({string(header_.e_shstrndx, section.sh_name), section});
  }
  return named;
}

std::vector<ElfSymbol> ElfImage::symbols(Elf64_Word type) const {
  std::vector<ElfSymbol> symbols;
  for (const auto& [section, offset] : sections_) {
    if (section.sh_type != type) continue;
    for (const auto& symbol : table<Elf64_Sym>(section.sh_offset, section.sh_size)) {
      symbols.push_back({symbol, string(section.sh_link, symbol.entry.st_name)});
    }
  }
  return symbols;
}

std::vector<Located<Elf64_Phdr>> ElfImage::segments() const {
  return table<Elf64_Phdr>(header_.e_phoff, header_.e_phnum * sizeof(Elf64_Phdr));
}

std::vector<Located<Elf64_Dyn>> ElfImage::dynamic_entries() const {
  for (const auto& [section, offset] : sections_) {
    if (section.sh_type == SHT_DYNAMIC) return table<Elf64_Dyn>(section.sh_offset, section.sh_size);
  }
  return {};
}

std::vector<Located<Elf64_Rela>> ElfImage::relocations() const {
  std::vector<Located<Elf64_Rela>> all;
  for (const auto& [section, offset] : sections_) {
    if (section.sh_type != SHT_RELA || (section.sh_flags & SHF_ALLOC) == 0) continue;
    const auto records = table<Elf64_Rela>(section.sh_offset, section.sh_size);
    all.insert(all.end(), records.begin(), records.end());
  }
  return all;
}

}  // namespace funnel::emulator
