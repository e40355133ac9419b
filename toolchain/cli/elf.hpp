// Reading ELF files, programs and cubins alike, that may be cut short or damaged.
#pragma once

#include <elf.h>

#include <cstdint>
#include <stdexcept>
#include <string_view>
#include <vector>

namespace funnel::cli {

using Bytes = std::string_view;

struct Malformed : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline Bytes slice(Bytes bytes, std::uint64_t offset, std::uint64_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) {
    throw Malformed{"it is cut short or damaged"};
  }
  return bytes.substr(offset, size);
}

template <typename Record>
Record record_at(Bytes bytes, std::uint64_t offset) {
  Record record{};
  slice(bytes, offset, sizeof record).copy(reinterpret_cast<char*>(&record), sizeof record);
  return record;
}

inline std::string_view text_at(Bytes table, std::uint64_t offset) {
  const Bytes rest = slice(table, offset, table.size() - offset);
  return rest.substr(0, rest.find('\0'));
}

/// A view: the bytes must outlive it.
class Elf {
 public:
  explicit Elf(Bytes bytes) : bytes_{bytes} {
    if (!bytes.starts_with(ELFMAG "\2")) throw Malformed{"it is not a 64-bit ELF file"};
    header_ = record_at<Elf64_Ehdr>(bytes, 0);
    if (header_.e_shoff == 0) return;
    // Numbers that are too large for the header stand in the first section's.
    const auto first = record_at<Elf64_Shdr>(bytes, header_.e_shoff);
    const std::uint64_t count = header_.e_shnum != 0 ? header_.e_shnum : first.sh_size;
    while (sections_.size() < count) {
      sections_.push_back(
          record_at<Elf64_Shdr>(bytes, header_.e_shoff + sections_.size() * sizeof(Elf64_Shdr)));
    }
    names_ =
        contents(section(header_.e_shstrndx == SHN_XINDEX ? first.sh_link : header_.e_shstrndx));
  }

  [[nodiscard]] const Elf64_Ehdr& header() const { return header_; }

  [[nodiscard]] const Elf64_Shdr& section(std::size_t index) const {
    if (index >= sections_.size()) throw Malformed{"it names a section that it does not have"};
    return sections_[index];
  }

  /// An empty one if there is none of this name.
  [[nodiscard]] Elf64_Shdr section(std::string_view name) const {
    for (const Elf64_Shdr& candidate : sections_) {
      if (text_at(names_, candidate.sh_name) == name) return candidate;
    }
    return {};
  }

  [[nodiscard]] Bytes contents(const Elf64_Shdr& section) const {
    return section.sh_type == SHT_NOBITS ? Bytes{}
                                         : slice(bytes_, section.sh_offset, section.sh_size);
  }
  [[nodiscard]] Bytes contents(std::string_view name) const { return contents(section(name)); }

 private:
  Bytes bytes_;
  Elf64_Ehdr header_{};
  std::vector<Elf64_Shdr> sections_;
  Bytes names_;
};

}  // namespace funnel::cli
