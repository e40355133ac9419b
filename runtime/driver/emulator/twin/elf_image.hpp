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

struct ElfSection {
  std::string_view name;
  Elf64_Shdr header;
};

class ElfImage {
 public:
  /// The bytes need no alignment. They must outlive this object and the names of its symbols.
  explicit ElfImage(std::span<const std::byte> bytes);

  /// By their index.
  [[nodiscard]] std::vector<ElfSection> sections() const;
  [[nodiscard]] std::span<const std::byte> contents(const Elf64_Shdr& section) const;
  /// The table of the given type: SHT_SYMTAB or SHT_DYNSYM.
  [[nodiscard]] std::vector<ElfSymbol> symbols(Elf64_Word type) const;
  [[nodiscard]] std::vector<Located<Elf64_Phdr>> segments() const;
  [[nodiscard]] std::vector<Located<Elf64_Dyn>> dynamic_entries() const;
  /// Those that the dynamic loader applies.
  [[nodiscard]] std::vector<Located<Elf64_Rela>> relocations() const;

 private:
  [[nodiscard]] std::span<const std::byte> slice(std::size_t offset, std::size_t size) const;
  /// A string of the string table with this index.
  [[nodiscard]] std::string_view string(std::size_t table, std::size_t offset) const;
  template <typename Entry>
  [[nodiscard]] std::vector<Located<Entry>> table(std::size_t offset, std::size_t size) const;

  std::span<const std::byte> bytes_;
  Elf64_Ehdr header_;
  std::vector<Located<Elf64_Shdr>> sections_;
};

}  // namespace funnel::emulator
