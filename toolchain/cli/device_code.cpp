#include "device_code.hpp"

#include <fmt/format.h>
#include <lz4.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "llvm/image.hpp"
#include "llvm/kernel.hpp"
#include "llvm/kernel_info.hpp"
#include "llvm/place.hpp"
#include "mapped_file.hpp"
#include "text.hpp"

namespace funnel::cli {
namespace {

using llvm::as_text;
using llvm::Image;

constexpr std::string_view kOffloadMagic = "\x10\xff\x10\xad";
constexpr std::string_view kFatbinMagic = "\x50\xed\x55\xba";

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

Image slice(Image bytes, std::uint64_t offset, std::uint64_t size) {
  const Image part = llvm::part_of(bytes, offset, size);
  if (part.size() != size) throw std::runtime_error{"it is cut short or damaged"};
  return part;
}

template <typename Record>
Record record_at(Image bytes, std::uint64_t offset) {
  return *llvm::record_in<Record>(slice(bytes, offset, sizeof(Record)));
}

void add_cubin(std::string bytes, DeviceCode& code) {
  Cubin& cubin = code.cubins.emplace_back(Cubin{0, std::move(bytes)});
  if (!llvm::Elf{cubin.image()}.defect().empty())
    throw std::runtime_error{"a cubin in it is damaged"};
  cubin.architecture = llvm::architecture_of(cubin.image());
  code.has_regions |= !llvm::regions_in(cubin.image()).empty();
}

std::string unpacked(const FatbinEntry& entry, Image stored) {
  const bool is_packed = (entry.flags & (FatbinEntry::kLz4 | FatbinEntry::kZstd)) != 0;
  if (!is_packed) return std::string{as_text(stored)};
  const std::string_view packed = as_text(slice(stored, 0, entry.compressed_size));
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
  throw std::runtime_error{"a compressed cubin in it is damaged"};
}

/// Calls `read` for each container. The linker puts those of each object one after another, with
/// padding. `read` returns the container's size.
void for_each_container(Image bytes, std::string_view magic, const auto& read) {
  for (std::size_t start = 0; (start = as_text(bytes).find(magic)) != std::string_view::npos;) {
    bytes = bytes.subspan(start);
    bytes = bytes.subspan(slice(bytes, 0, std::max<std::uint64_t>(read(bytes), 1)).size());
  }
}

void add_fatbins(Image section, DeviceCode& code) {
  for_each_container(section, kFatbinMagic, [&](Image bytes) {
    const auto header = record_at<FatbinHeader>(bytes, 0);
    for (Image rest = slice(bytes, header.header_size, header.size); !rest.empty();) {
      const auto entry = record_at<FatbinEntry>(rest, 0);
      if (entry.header_size < sizeof entry) throw std::runtime_error{"a fatbin in it is damaged"};
      const Image stored = slice(rest, entry.header_size, entry.padded_size);
      if (entry.kind == FatbinEntry::kCubin) {
        add_cubin(unpacked(entry, stored), code);
      } else {
        code.has_ptx = true;
      }
      rest = llvm::part_of(rest, entry.header_size + stored.size());
    }
    return header.header_size + header.size;
  });
}

void add_openmp_images(Image section, DeviceCode& code) {
  Image twin;
  for_each_container(section, kOffloadMagic, [&](Image bytes) {
    const auto header = record_at<OffloadHeader>(bytes, 0);
    const auto entry = record_at<OffloadEntry>(bytes, header.entry_offset);
    const Image image = slice(bytes, entry.image_offset, entry.image_size);
    const llvm::ImageKind kind = llvm::kind_of(image);
    if (kind == llvm::ImageKind::host) twin = image;
    if (kind == llvm::ImageKind::cubin) add_cubin(std::string{as_text(image)}, code);
    if (kind == llvm::ImageKind::bitcode) {
      code.has_bitcode = true;
      // Bitcode has the names of its symbols as plain text.
      code.has_regions |= as_text(image).find(llvm::kRegionPrefix) != std::string_view::npos;
    }
    return header.size;
  });
  code.has_openmp_image = code.has_bitcode || !code.cubins.empty();
  code.can_be_emulated = !twin.empty() && !code.cubins.empty() &&
                         llvm::has_all_regions(twin, code.cubins.front().image());
}

Kernel describe_kernel(const Cubin& cubin, const llvm::Elf& elf, const std::string& symbol) {
  using enum llvm::Attribute::Kind;
  const Elf64_Shdr text = elf.find_section(".text." + symbol);
  // Older toolkits keep the registers and barriers in the header of the kernel's code.
  Kernel kernel{.name = llvm::short_kernel_name(symbol),
                .threads = 256,
                .registers = static_cast<int>(text.sh_info >> 24U),
                .barriers = static_cast<int>((text.sh_flags >> 20U) & 0x1fU)};
  // From sm_90 on, this section starts with the part that the driver reserves.
  const std::uint64_t shared = elf.find_section(".nv.shared." + symbol).sh_size;
  const std::uint64_t reserved = cubin.architecture >= 90 && shared >= 1024 ? 1024 : 0;
  kernel.shared_bytes = static_cast<int>(std::min<std::uint64_t>(shared - reserved, 1U << 30U));
  for (const auto& [kind, words] : llvm::attributes_in(elf.contents(".nv.info." + symbol))) {
    if (kind == barriers) kernel.barriers = static_cast<std::uint8_t>(words[0]);
    if (kind != most_threads && kind != required_threads) continue;
    kernel.threads = static_cast<int>(std::clamp(words[0] * words[1] * words[2], 1U, 1024U));
  }
  if (const auto region = llvm::kernel_environment(llvm::Cubin{cubin.image()}, symbol)) {
    kernel.threads = static_cast<int>(llvm::GridRule{*region, 1024}({}).threads);
  }
  return kernel;
}

}  // namespace

bool Cubin::has_kernels() const {
  return std::ranges::any_of(llvm::Elf{image()}.symbols(SHT_SYMTAB), [](const auto& symbol) {
    return llvm::is_kernel(symbol) && !symbol.name.starts_with("nvptx$device$");
  });
}

bool Cubin::is_from_cuda_13() const {
  if (architecture < 100) return llvm::has_new_header(image());
  // Blackwell's cubins have had that header from the start, but a note names their toolkit.
  const std::string_view note = as_text(llvm::Elf{image()}.contents(".note.nv.tkinfo"));
  return whole_number(between(note, "release ", ".")).value_or(0) >= 13;
}

DeviceCode device_code_of(const fs::path& file, CudaKernels cuda) {
  const MappedFile mapped{file};
  DeviceCode code{file};
  try {
    if (as_text(mapped.bytes()).starts_with(kFatbinMagic)) {
      add_fatbins(mapped.bytes(), code);
      return code;
    }
    const llvm::Elf elf{mapped.bytes()};
    if (const auto defect = elf.defect(); !defect.empty())
      throw std::runtime_error{std::string{defect}};
    add_openmp_images(elf.contents(".llvm.offloading"), code);
    if (elf.header().e_machine == EM_CUDA) add_cubin(std::string{as_text(elf.image())}, code);
    for (const char* name : {".nv_fatbin", "__nv_relfatbin"}) {
      code.has_cuda |= !elf.contents(name).empty();
      if (cuda == CudaKernels::read) add_fatbins(elf.contents(name), code);
    }
    return code;
  } catch (const std::runtime_error& error) {
    throw unreadable(file,
                     fmt::format("{}; name a built program, a library or a cubin", error.what()));
  }
}

std::vector<DeviceCode> device_code_of(const Libraries& libraries) {
  std::vector<DeviceCode> all;
  for (const Library& library : libraries) {
    if (!fs::is_regular_file(library.file)) continue;
    all.push_back(device_code_of(library.file, CudaKernels::skipped));
  }
  return all;
}

std::string architectures_of(const std::vector<Cubin>& cubins) {
  std::set<unsigned> numbers;
  for (const Cubin& cubin : cubins) numbers.insert(cubin.architecture);
  return fmt::format("sm_{}", fmt::join(numbers, ", sm_"));
}

NoKernels why_no_kernels(const DeviceCode& program) {
  constexpr const char* kOrLater = "; if it loads its kernels later, name their library";
  if (program.has_openmp_image) {
    return {"it was built for offloading, but with no target region",
            std::string{"have the build choose the sources with 'omp target', and define the "
                        "macros that guard them"} +
                kOrLater};
  }
  return {"it was compiled or linked without offloading to NVIDIA GPUs",
          std::string{"build it with funnel-c++, funnel-cc or funnel-flang"} + kOrLater};
}

std::vector<Kernel> kernels_in(const Cubin& cubin) {
  const llvm::Elf elf{cubin.image()};
  std::map<std::size_t, int> registers;
  for (const auto& [kind, words] : llvm::attributes_in(elf.contents(".nv.info"))) {
    if (kind != llvm::Attribute::Kind::registers) continue;
    registers[words[0]] = static_cast<std::uint16_t>(words[1]);
  }
  const auto symbols = elf.symbols(SHT_SYMTAB);
  std::vector<Kernel> kernels;
  for (std::size_t index = 0; index < symbols.size(); ++index) {
    if (!llvm::is_kernel(symbols[index])) continue;
    kernels.push_back(describe_kernel(cubin, elf, std::string{symbols[index].name}));
    if (registers.contains(index)) kernels.back().registers = registers[index];
  }
  return kernels;
}

}  // namespace funnel::cli
