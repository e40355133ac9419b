#include "llvm/binary.hpp"

#include <algorithm>
#include <cstring>

namespace funnel::llvm {
namespace {

constexpr std::int32_t kRequiresEntry = 0x10;
constexpr std::int32_t kUnifiedSharedMemory = 0x8;
constexpr Elf64_Word kOld64BitFlags = 0x500;
constexpr unsigned char kOldAbiVersion = 7;

}  // namespace

DeviceCode::DeviceCode(const Binary& binary) {
  for (const DeviceImage& image :
       std::span{binary.images, static_cast<std::size_t>(binary.image_count)}) {
    images.emplace_back(image.begin, image.end);
  }
  for (const OffloadEntry& entry : std::span{binary.entries_begin, binary.entries_end}) {
    if (!is_openmp(entry)) continue;
    if (entry.size != 0) {
      variables.push_back({entry.address, entry.size});
    } else if (entry.address != 0) {
      regions.push_back({RegionId{entry.address}, entry.name});
    }
    requires_shared_memory |=
        entry.flags == kRequiresEntry && (entry.data & kUnifiedSharedMemory) != 0;
  }
}

Image DeviceCode::image(ImageKind kind) const {
  const auto found = std::ranges::find(images, kind, kind_of);
  return found != images.end() ? *found : Image{};
}

// A repair. libomptarget 19 and 20 would skip a cubin from CUDA 13, and then find no device.
std::vector<std::byte> with_readable_header(Image cubin) {
  std::vector<std::byte> copy(cubin.begin(), cubin.end());
  if (has_new_header(cubin) && !v22::kReadsNewCubinHeader) {
    Elf64_Ehdr header = Elf{cubin}.header();
    header.e_flags = kOld64BitFlags | architecture_of(cubin);
    // One that knows both forms of the flags tells them apart by this byte.
    if (v22::kMayReadNewCubinHeader) header.e_ident[EI_ABIVERSION] = kOldAbiVersion;
    std::memcpy(copy.data(), &header, sizeof header);
  }
  return copy;
}

}  // namespace funnel::llvm
