// The target regions of a test, and the device image that they make up.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "driver/emulator/emulator.hpp"
#include "llvm/image.hpp"
#include "llvm/layouts.hpp"

namespace funnel::fake {

/// What a region's kernel is launched with. Its items' parameters are numbered from 0.
class Arguments {
 public:
  Arguments(emulator::Geometry launched, std::span<const std::byte> parameters)
      : geometry{launched},
        slots_{reinterpret_cast<const std::uint64_t*>(parameters.data()),
               parameters.size() / sizeof(std::uint64_t)} {}

  [[nodiscard]] std::uint64_t value(std::size_t index) const { return slots_[index + 1]; }

  template <typename Object = std::uint64_t>
  [[nodiscard]] Object* pointer(std::size_t index) const {
    return reinterpret_cast<Object*>(value(index));
  }

  /// The buffer of a teams reduction, which is the second word of the header.
  [[nodiscard]] std::uint64_t* reduction_buffer() const {
    return reinterpret_cast<std::uint64_t* const*>(slots_[0])[1];
  }

  emulator::Geometry geometry;

 private:
  std::span<const std::uint64_t> slots_;
};

struct RegionTraits {
  /// The size of what a reduction across teams combines; 0 if there is none.
  std::uint32_t reduction_size = 0;
  bool prints = false;
  /// Whether the compiler plugin has found that the result does not depend on the grid.
  bool takes_any_grid = false;
  emulator::Resources resources{};
};

/// Define each region at namespace scope, so that it is known when the image is made.
class Region {
 public:
  /// `Body` is a lambda without captures that takes Arguments. The emulator calls it once for each
  /// launch, and so does a host fallback.
  template <typename Body>
  explicit Region(Body /*body*/, RegionTraits traits = {})
      : Region{traits, [](emulator::Geometry geometry, std::span<const std::byte> parameters) {
                 Body{}(Arguments{geometry, parameters});
               }} {}
  Region(const Region&) = delete;
  Region& operator=(const Region&) = delete;

  [[nodiscard]] llvm::RegionId id() const {
    return llvm::RegionId{reinterpret_cast<HostAddress>(this)};
  }
  [[nodiscard]] static const Region& of(llvm::RegionId id) {
    return *reinterpret_cast<const Region*>(id);
  }

  const std::string name;
  const llvm::KernelEnvironment environment;
  const RegionTraits traits;
  const emulator::Twin body;
  CUfunction function;

 private:
  Region(RegionTraits traits, emulator::Twin twin);
};

/// A cubin without code. It has the symbols, kernel environments and call graph of all regions.
[[nodiscard]] llvm::Image image_of_regions();

/// Returns the emulator's table, changed so that it can load that image and find its kernels.
[[nodiscard]] driver::Table with_regions(const driver::Table& emulated);

}  // namespace funnel::fake
