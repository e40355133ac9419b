#include "abi/image.hpp"

#include <elf.h>

#include <cstring>
#include <string>

namespace funnel::abi {
namespace {

constexpr unsigned char kNewAbiVersion = 8;
constexpr Elf64_Word kOld64BitFlags = 0x500;

template <typename Record>
std::optional<Record> read(Image image, std::size_t offset) {
  if (offset > image.size() || image.size() - offset < sizeof(Record)) return std::nullopt;
  Record record{};
  std::memcpy(&record, image.data() + offset, sizeof record);
  return record;
}

Elf64_Ehdr header_of(Image image) { return read<Elf64_Ehdr>(image, 0).value_or(Elf64_Ehdr{}); }

Elf64_Shdr section(Image image, std::size_t index) {
  return read<Elf64_Shdr>(image, header_of(image).e_shoff + (index * sizeof(Elf64_Shdr)))
      .value_or(Elf64_Shdr{});
}

bool has_text(Image image, std::size_t offset, std::string_view text) {
  return offset <= image.size() && image.size() - offset >= text.size() &&
         std::memcmp(image.data() + offset, text.data(), text.size()) == 0;
}

/// Where in the image a variable's initial value is.
std::optional<std::size_t> find_variable(Image image, const std::string& name) {
  const std::string_view terminated{name.c_str(), name.size() + 1};
  for (std::size_t index = 0; index < header_of(image).e_shnum; ++index) {
    const auto table = section(image, index);
    if (table.sh_type != SHT_SYMTAB) continue;
    const auto names = section(image, table.sh_link).sh_offset;
    for (std::size_t offset = 0; offset < table.sh_size; offset += sizeof(Elf64_Sym)) {
      const auto symbol = read<Elf64_Sym>(image, table.sh_offset + offset);
      if (!symbol || !has_text(image, names + symbol->st_name, terminated)) continue;
      const auto home = section(image, symbol->st_shndx);
      if (home.sh_type == SHT_NOBITS || home.sh_type == SHT_NULL) return std::nullopt;
      return home.sh_offset + symbol->st_value - home.sh_addr;
    }
  }
  return std::nullopt;
}

}  // namespace

ImageKind kind_of(Image image) {
  if (has_text(image, 0, "BC\xc0\xde")) return ImageKind::bitcode;
  if (!has_text(image, 0, ELFMAG)) return ImageKind::other;
  const auto machine = header_of(image).e_machine;
  if (machine == EM_CUDA) return ImageKind::cubin;
  return machine == EM_X86_64 ? ImageKind::host : ImageKind::other;
}

unsigned architecture_of(Image cubin) {
  const auto header = header_of(cubin);
  const bool moved = header.e_ident[EI_ABIVERSION] >= kNewAbiVersion;
  return (moved ? header.e_flags >> 8U : header.e_flags) & 0xffU;
}

std::vector<std::byte> with_old_header(Image cubin) {
  std::vector<std::byte> copy(cubin.begin(), cubin.end());
  auto header = header_of(cubin);
  if (header.e_ident[EI_ABIVERSION] >= kNewAbiVersion) {
    header.e_flags = kOld64BitFlags | architecture_of(cubin);
    std::memcpy(copy.data(), &header, sizeof header);
  }
  return copy;
}

std::optional<KernelEnvironment> kernel_environment(Image cubin, std::string_view kernel) {
  const auto offset = find_variable(cubin, std::string{kernel} + "_kernel_environment");
  return offset ? read<KernelEnvironment>(cubin, *offset) : std::nullopt;
}

}  // namespace funnel::abi
