// Reads the tables of a 64-bit ELF file. Anything out of bounds is refused as an invalid image.
#pragma once

#include <elf.h>

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

namespace funnel::emulator {

/// A record, and where in the file it lies.
template <typename Entry>
struct Located {
  Entry entry;
  std::size_t offset;
};

struct ElfSymbol : Located<Elf64_Sym> {
  std::string_view name;
  [[nodiscard]] bool is_defined() const { return entry.st_shndx != SHN_UNDEF; }
  [[nodiscard]] bool is_function() const { return ELF64_ST_TYPE(entry.st_info) == STT_FUNC; }
};

class ElfImage {
 public:
  /// The bytes need no alignment. They must outlive this object and the names of its symbols.
  explicit ElfImage(std::span<const std::byte> bytes);

  /// The table of the given type: SHT_SYMTAB or SHT_DYNSYM.
  [[nodiscard]] std::vector<ElfSymbol> symbols(Elf64_Word type) const;
  [[nodiscard]] std::vector<Located<Elf64_Phdr>> segments() const;
  [[nodiscard]] std::vector<Located<Elf64_Dyn>> dynamic_entries() const;
  /// Those that the dynamic loader applies.
  [[nodiscard]] std::vector<Located<Elf64_Rela>> relocations() const;

 private:
  [[nodiscard]] std::span<const std::byte> slice(std::size_t offset, std::size_t size) const;
  template <typename Entry>
  [[nodiscard]] std::vector<Located<Entry>> table(std::size_t offset, std::size_t size) const;

  std::span<const std::byte> bytes_;
  Elf64_Ehdr header_;
  std::vector<Located<Elf64_Shdr>> sections_;
};

}  // namespace funnel::emulator
