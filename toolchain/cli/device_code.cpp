#include "device_code.hpp"

#include <cxxabi.h>
#include <fmt/core.h>
#include <lz4.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <set>

#include "commands.hpp"
#include "elf.hpp"
#include "llvm/image.hpp"
#include "llvm/kernel.hpp"
#include "text.hpp"

namespace funnel::cli {
namespace {

constexpr Bytes kOffloadMagic = "\x10\xff\x10\xad";
constexpr Bytes kFatbinMagic = "\x50\xed\x55\xba";

/// Clang wraps each image in one of these, which leads to an OffloadEntry.
struct OffloadHeader {
  std::uint32_t magic, version;
  std::uint64_t size, entry_offset, entry_size;
};

struct OffloadEntry {
  std::uint16_t image_kind, offload_kind;
  std::uint32_t flags;
  std::uint64_t strings_offset, string_count, image_offset, image_size;
};

/// nvcc's container: this, and then `size` bytes of entries, each followed by its image.
struct FatbinHeader {
  std::uint32_t magic;
  std::uint16_t version, header_size;
  std::uint64_t size;
};

struct FatbinEntry {
  static constexpr std::uint16_t kCubin = 2;
  static constexpr std::uint64_t kLz4 = 0x2000, kZstd = 0x8000;

  std::uint16_t kind, version;
  std::uint32_t header_size;
  std::uint64_t padded_size;
  std::uint32_t compressed_size;
  std::array<std::uint32_t, 5> unread;
  std::uint64_t flags, reserved, full_size;
};

llvm::Image as_image(Bytes bytes) { return std::as_bytes(std::span{bytes}); }

void add_image(Bytes image, bool openmp, DeviceCode& code) {
  const llvm::ImageKind kind = llvm::kind_of(as_image(image));
  code.has_bitcode |= kind == llvm::ImageKind::bitcode;
  code.has_emulator_image |= kind == llvm::ImageKind::host;
  if (kind == llvm::ImageKind::cubin) {
    code.cubins.push_back({llvm::architecture_of(as_image(image)), openmp, std::string{image}});
  }
}

std::string unpacked(const FatbinEntry& entry, Bytes stored) {
  if ((entry.flags & (FatbinEntry::kLz4 | FatbinEntry::kZstd)) == 0) return std::string{stored};
  const Bytes packed = slice(stored, 0, entry.compressed_size);
  if (entry.full_size < LZ4_MAX_INPUT_SIZE) {
    std::string image(entry.full_size, '\0');
    const std::size_t size =
        (entry.flags & FatbinEntry::kZstd) != 0
            ? ZSTD_decompress(image.data(), image.size(), packed.data(), packed.size())
            : static_cast<std::size_t>(LZ4_decompress_safe(packed.data(), image.data(),
                                                           static_cast<int>(packed.size()),
                                                           static_cast<int>(image.size())));
    if (size == image.size()) return image;
  }
  throw Malformed{"a compressed cubin in it is damaged"};
}

/// These two return the container's size.
std::uint64_t add_fatbin(Bytes bytes, DeviceCode& code) {
  const auto header = record_at<FatbinHeader>(bytes, 0);
  for (Bytes rest = slice(bytes, header.header_size, header.size); !rest.empty();) {
    const auto entry = record_at<FatbinEntry>(rest, 0);
    if (entry.header_size < sizeof entry) throw Malformed{"a fatbin in it is damaged"};
    const Bytes stored = slice(rest, entry.header_size, entry.padded_size);
    if (entry.kind == FatbinEntry::kCubin) {
      add_image(unpacked(entry, stored), false, code);
    } else {
      code.has_ptx = true;
    }
    rest.remove_prefix(entry.header_size + stored.size());
  }
  return header.header_size + header.size;
}

std::uint64_t add_offload_binary(Bytes bytes, DeviceCode& code) {
  const auto header = record_at<OffloadHeader>(bytes, 0);
  const auto entry = record_at<OffloadEntry>(bytes, header.entry_offset);
  add_image(slice(bytes, entry.image_offset, entry.image_size), true, code);
  return slice(bytes, 0, header.size).size();
}

/// The linker puts those of each object one after another, with padding.
void add_containers(Bytes bytes, DeviceCode& code) {
  while (!bytes.empty()) {
    std::uint64_t size = 1;
    if (bytes.starts_with(kFatbinMagic)) size = add_fatbin(bytes, code);
    if (bytes.starts_with(kOffloadMagic)) size = add_offload_binary(bytes, code);
    bytes.remove_prefix(std::max<std::uint64_t>(size, 1));
  }
}

/// The attributes in a cubin's .nv.info sections that matter here.
enum class Attribute : std::uint8_t {
  most_threads = 0x05,
  required_threads = 0x10,
  registers = 0x2f,
  barriers = 0x4c
};

/// Each has a form, a name and two bytes, which are its value or the size of a value that follows.
std::multimap<Attribute, Bytes> attributes_in(Bytes section) {
  constexpr char kSized = 4;
  std::multimap<Attribute, Bytes> attributes;
  while (!section.empty()) {
    const auto size = record_at<std::uint16_t>(section, 2);
    const bool sized = section[0] == kSized;
    attributes.emplace(static_cast<Attribute>(section[1]),
                       sized ? slice(section, 4, size) : slice(section, 2, 2));
    section.remove_prefix(sized ? 4U + size : 4U);
  }
  return attributes;
}

std::string demangled(const std::string& name) {
  if (!name.starts_with("_Z")) return name;
  const std::unique_ptr<char, decltype(&std::free)> text{
      __cxxabiv1::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free};
  std::string result = text ? text.get() : name;
  constexpr std::string_view kAnonymous = "(anonymous namespace)::";
  for (std::size_t at = 0; (at = result.find(kAnonymous)) != std::string::npos;) {
    result.erase(at, kAnonymous.size());
  }
  if (result.starts_with("void ")) result.erase(0, 5);
  if (result.ends_with(") const")) result.erase(result.size() - 6);
  if (!result.ends_with(')')) return result;
  for (int depth = 0; !result.empty();) {  // without its parameters
    depth += static_cast<int>(result.back() == ')') - static_cast<int>(result.back() == '(');
    result.pop_back();
    if (depth == 0) break;
  }
  return result;
}

/// A target region is __omp_offloading_DEVICE_FILE_FUNCTION_lLINE, and is shown as FUNCTION:LINE.
std::string readable_name(const std::string& symbol) {
  constexpr std::string_view kRegion = "__omp_offloading_";
  const std::size_t start = symbol.find('_', symbol.find('_', kRegion.size()) + 1) + 1;
  const std::size_t line = symbol.rfind("_l");
  if (!symbol.starts_with(kRegion) || line == std::string::npos || line < start) {
    return demangled(symbol);
  }
  return demangled(symbol.substr(start, line - start)) + ":" + symbol.substr(line + 2);
}

Kernel describe_kernel(const Cubin& cubin, const Elf& elf, const std::string& symbol) {
  const Elf64_Shdr text = elf.section(".text." + symbol);
  // Older toolkits keep the registers and barriers in the header of the kernel's code.
  Kernel kernel{.name = readable_name(symbol),
                .threads = 256,
                .registers = static_cast<int>(text.sh_info >> 24U),
                .barriers = static_cast<int>((text.sh_flags >> 20U) & 0x1fU)};
  // From sm_90 on, this section starts with the part that the driver reserves.
  const std::uint64_t shared = elf.section(".nv.shared." + symbol).sh_size;
  const std::uint64_t reserved = cubin.architecture >= 90 && shared >= 1024 ? 1024 : 0;
  kernel.shared_bytes = static_cast<int>(std::min<std::uint64_t>(shared - reserved, 1U << 30U));
  for (const auto& [attribute, value] : attributes_in(elf.contents(".nv.info." + symbol))) {
    if (attribute == Attribute::barriers) kernel.barriers = record_at<std::uint8_t>(value, 0);
    if (attribute != Attribute::most_threads && attribute != Attribute::required_threads) continue;
    const auto [x, y, z] = record_at<std::array<std::uint32_t, 3>>(value, 0);
    kernel.threads = static_cast<int>(std::clamp(x * y * z, 1U, 1024U));
  }
  if (const auto region = llvm::kernel_environment(llvm::Cubin{as_image(cubin.bytes)}, symbol)) {
    kernel.threads = static_cast<int>(llvm::GridRule{*region, 1024}({}).threads);
  }
  return kernel;
}

}  // namespace

bool Cubin::is_from_cuda_13() const {
  if (architecture < 100) return bytes.at(EI_ABIVERSION) >= 8;
  // Blackwell's cubins have had that header from the start, but a note names their toolkit.
  const Bytes note = Elf{bytes}.contents(".note.nv.tkinfo");
  return whole_number(between(note, "release ", ".")).value_or(0) >= 13;
}

std::string DeviceCode::architectures() const {
  std::set<unsigned> numbers;
  for (const Cubin& cubin : cubins) numbers.insert(cubin.architecture);
  std::string text;
  for (const unsigned number : numbers) {
    text += fmt::format("{}sm_{}", text.empty() ? "" : ", ", number);
  }
  return text;
}

void read_device_code(const fs::path& file, DeviceCode& code) {
  const MappedFile mapped{file};
  const Bytes bytes = mapped.bytes();
  try {
    if (bytes.starts_with(kFatbinMagic)) {
      add_containers(bytes, code);
      return;
    }
    const Elf elf{bytes};
    if (elf.header().e_machine == EM_CUDA) add_image(bytes, false, code);
    for (const char* name : {".llvm.offloading", ".nv_fatbin", "__nv_relfatbin"}) {
      add_containers(elf.contents(name), code);
    }
  } catch (const Malformed& error) {
    throw Error{Status::failure,
                fmt::format("cannot read '{}': {}; name a built program, a library or a cubin",
                            file.string(), error.what())};
  }
}

std::vector<Kernel> kernels_in(const Cubin& cubin) {
  constexpr unsigned kEntryPoint = 0x10;
  const Elf elf{cubin.bytes};
  std::map<std::uint32_t, int> registers;
  for (const auto& [attribute, value] : attributes_in(elf.contents(".nv.info"))) {
    if (attribute != Attribute::registers) continue;
    registers[record_at<std::uint32_t>(value, 0)] = record_at<std::uint16_t>(value, 4);
  }
  const Elf64_Shdr table = elf.section(".symtab");
  const Bytes symbols = elf.contents(table), names = elf.contents(elf.section(table.sh_link));
  std::vector<Kernel> kernels;
  for (std::uint32_t index = 0; index < symbols.size() / sizeof(Elf64_Sym); ++index) {
    const auto symbol = record_at<Elf64_Sym>(symbols, index * sizeof(Elf64_Sym));
    if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || (symbol.st_other & kEntryPoint) == 0 ||
        symbol.st_shndx == SHN_UNDEF) {
      continue;
    }
    kernels.push_back(describe_kernel(cubin, elf, std::string{text_at(names, symbol.st_name)}));
    if (registers.contains(index)) kernels.back().registers = registers[index];
  }
  return kernels;
}

}  // namespace funnel::cli
