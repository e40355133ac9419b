// Reads the sections and symbols of a 64-bit ELF image in memory.
#pragma once

#include <elf.h>

#include <cstddef>
#include <cstring>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace funnel::llvm {

using Image = std::span<const std::byte>;

/// The image need not be aligned. Whatever lies beyond its end reads as nothing, or as zeros.
class Elf {
 public:
  explicit Elf(Image image) : image_{image}, header_{read<Elf64_Ehdr>(0).value_or(Elf64_Ehdr{})} {}

  template <typename Record>
  [[nodiscard]] std::optional<Record> read(std::size_t offset) const {
    if (offset > image_.size() || image_.size() - offset < sizeof(Record)) return std::nullopt;
    Record record{};
    std::memcpy(&record, image_.data() + offset, sizeof record);
    return record;
  }

  [[nodiscard]] const Elf64_Ehdr& header() const { return header_; }

  [[nodiscard]] Elf64_Shdr section(std::size_t index) const {
    return read<Elf64_Shdr>(header_.e_shoff + (index * sizeof(Elf64_Shdr))).value_or(Elf64_Shdr{});
  }

  /// The first section of this name or type.
  [[nodiscard]] std::optional<Elf64_Shdr> find_section(std::string_view name) const;
  [[nodiscard]] std::optional<Elf64_Shdr> find_section(Elf64_Word type) const;

  /// The contents of a section that is an array.
  template <typename Record>
  [[nodiscard]] std::vector<Record> records(const Elf64_Shdr& table) const {
    std::vector<Record> all;
    for (std::size_t offset = 0; offset < table.sh_size; offset += sizeof(Record)) {
      const auto record = read<Record>(table.sh_offset + offset);
      if (!record) break;
      all.push_back(*record);
    }
    return all;
  }

  struct NamedSymbol : Elf64_Sym {
    std::string_view name;
  };

  /// The symbols of SHT_SYMTAB or of SHT_DYNSYM, by their index.
  [[nodiscard]] std::vector<NamedSymbol> symbols(Elf64_Word table) const;

 private:
  /// A string of the string table with this index.
  [[nodiscard]] std::string_view string(std::size_t table, std::size_t offset) const;

  Image image_;
  Elf64_Ehdr header_;
};

}  // namespace funnel::llvm
