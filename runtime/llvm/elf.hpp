// Reads a 64-bit ELF image in memory. The runtime, the emulator and the `funnel` command share it.
#pragma once

#include <elf.h>

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace funnel::llvm {

/// It need not be aligned.
using Image = std::span<const std::byte>;

[[nodiscard]] inline std::string_view as_text(Image image) {
  return {reinterpret_cast<const char*>(image.data()), image.size()};
}

/// As much of that part as the image has.
[[nodiscard]] inline Image part_of(Image image, std::size_t offset, std::size_t size = SIZE_MAX) {
  image = image.subspan(std::min(offset, image.size()));
  return image.first(std::min(size, image.size()));
}

template <typename Record>
[[nodiscard]] std::optional<Record> record_in(Image image, std::size_t offset = 0) {
  if (part_of(image, offset).size() < sizeof(Record)) return std::nullopt;
  Record record{};
  std::memcpy(&record, &image[offset], sizeof record);
  return record;
}

template <typename Record>
[[nodiscard]] std::vector<Record> records_in(Image table) {
  std::vector<Record> all(table.size() / sizeof(Record));
  if (!all.empty()) std::memcpy(all.data(), table.data(), all.size() * sizeof(Record));
  return all;
}

/// A view, which the image must outlive. Whatever the image lacks reads as nothing, or as zeros.
class Elf {
 public:
  struct Symbol : Elf64_Sym {
    std::string_view name;

    [[nodiscard]] bool is_defined() const { return st_shndx != SHN_UNDEF; }
    [[nodiscard]] bool is_function() const { return ELF64_ST_TYPE(st_info) == STT_FUNC; }
  };

  explicit Elf(Image image)
      : image_{image}, header_{record_in<Elf64_Ehdr>(image).value_or(Elf64_Ehdr{})} {}

  [[nodiscard]] Image image() const { return image_; }
  [[nodiscard]] const Elf64_Ehdr& header() const { return header_; }

  /// Why the image is not a whole ELF file; empty if it is one.
  [[nodiscard]] std::string_view defect() const {
    if (!as_text(image_).starts_with(ELFMAG "\2")) return "it is not a 64-bit ELF file";
    // A relocatable cubin has types of its own for memory that takes no room in the file.
    const auto is_whole = [this](const Elf64_Shdr& part) {
      return part.sh_type == SHT_NULL || part.sh_type == SHT_NOBITS || part.sh_type >= SHT_LOPROC ||
             contents(part).size() == part.sh_size;
    };
    const auto all = sections();
    const bool has_tables = image_.size() >= sizeof header_ &&
                            segments().size() == header_.e_phnum &&
                            (header_.e_shoff == 0 || (!all.empty() && all.size() == count()));
    return has_tables && std::ranges::all_of(all, is_whole) ? "" : "it is cut short or damaged";
  }

  [[nodiscard]] std::vector<Elf64_Phdr> segments() const {
    return records_in<Elf64_Phdr>(
        part_of(image_, header_.e_phoff, header_.e_phnum * sizeof(Elf64_Phdr)));
  }

  [[nodiscard]] std::vector<Elf64_Shdr> sections() const {
    return records_in<Elf64_Shdr>(part_of(image_, header_.e_shoff, count() * sizeof(Elf64_Shdr)));
  }

  [[nodiscard]] Elf64_Shdr section(std::size_t index) const {
    const std::size_t offset = header_.e_shoff + (index * sizeof(Elf64_Shdr));
    return record_in<Elf64_Shdr>(image_, offset).value_or(Elf64_Shdr{});
  }

  /// The first section of this name or type, or else an empty one.
  [[nodiscard]] Elf64_Shdr find_section(std::string_view name) const {
    return first_section([&](const Elf64_Shdr& section) { return name_of(section) == name; });
  }
  [[nodiscard]] Elf64_Shdr find_section(Elf64_Word type) const {
    return first_section([&](const Elf64_Shdr& section) { return section.sh_type == type; });
  }

  [[nodiscard]] std::string_view name_of(const Elf64_Shdr& part) const {
    return string(header_.e_shstrndx != SHN_XINDEX ? header_.e_shstrndx : section(0).sh_link,
                  part.sh_name);
  }

  [[nodiscard]] Image contents(const Elf64_Shdr& section) const {
    return part_of(image_, section.sh_offset, section.sh_type != SHT_NOBITS ? section.sh_size : 0);
  }
  [[nodiscard]] Image contents(std::string_view name) const { return contents(find_section(name)); }

  /// The contents of a section that is an array.
  template <typename Record>
  [[nodiscard]] std::vector<Record> records(const Elf64_Shdr& table) const {
    return records_in<Record>(contents(table));
  }

  /// The symbols of SHT_SYMTAB or of SHT_DYNSYM, by their index.
  [[nodiscard]] std::vector<Symbol> symbols(Elf64_Word type) const {
    const Elf64_Shdr table = find_section(type);
    std::vector<Symbol> all;
    for (const Elf64_Sym& symbol : records<Elf64_Sym>(table)) {
      all.push_back({symbol, string(table.sh_link, symbol.st_name)});
    }
    return all;
  }

 private:
  /// A number of sections that is too large for the header stands in the first section's.
  [[nodiscard]] std::size_t count() const {
    return header_.e_shnum != 0 || header_.e_shoff == 0 ? header_.e_shnum : section(0).sh_size;
  }

  [[nodiscard]] Elf64_Shdr first_section(const auto& is_wanted) const {
    const auto all = sections();
    const auto found = std::ranges::find_if(all, is_wanted);
    return found != all.end() ? *found : Elf64_Shdr{};
  }

  /// A string of the string table with this index.
  [[nodiscard]] std::string_view string(std::size_t table, std::size_t offset) const {
    const std::string_view rest = as_text(part_of(image_, section(table).sh_offset + offset));
    const std::size_t end = rest.find('\0');
    return rest.substr(0, end != std::string_view::npos ? end : 0);
  }

  Image image_;
  Elf64_Ehdr header_;
};

}  // namespace funnel::llvm
