// A target construct, as the hooks decode it for the rest of the runtime.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <ranges>
#include <span>
#include <string_view>

#include "llvm/layouts.hpp"
#include "support/bytes.hpp"

namespace funnel::llvm {

/// One thing that a construct maps, updates or passes to its kernel.
///
///     kind          base                          range
///     value         the value                     unused
///     section       where the array would begin   the memory
///     pointee       the address of the pointer    the memory
///     strided       where the array would begin   unusable; only libomptarget reads the strides
///     private_copy  where the array would begin   the variable
///     capture       the address of the pointer    what it points to
///     attachment    the address of the pointer    where its target begins, and the pointer's size
struct MapItem : MapType {
  HostAddress base;
  HostRange range;
  bool has_mapper;

  /// Whether the item takes part in the device's table of mapped data.
  [[nodiscard]] bool is_mapped() const {
    return kind() == ItemKind::section || kind() == ItemKind::pointee ||
           kind() == ItemKind::strided;
  }

  /// Where the array would begin. For a pointee, this reads the program's pointer.
  [[nodiscard]] HostAddress array() const { return kind() == ItemKind::pointee ? pointer() : base; }

  /// Reads the program's pointer at `base`.
  [[nodiscard]] HostAddress pointer() const {
    HostAddress value = 0;
    std::memcpy(&value, HostRange{base}.data(), sizeof value);
    return value;
  }

  /// Whether it is an array or a struct whose value the kernel's private copy starts with.
  [[nodiscard]] bool is_firstprivate() const { return kind() == ItemKind::private_copy && is_to(); }
};

/// A view of clang's arrays as typed items. It allocates nothing, and is valid while the hook runs.
class MapItems {
 public:
  class Iterator {
   public:
    using value_type = MapItem;
    using difference_type = std::ptrdiff_t;

    Iterator() = default;
    Iterator(const MapItems& items, std::size_t index) : items_{&items}, index_{index} {}

    MapItem operator*() const { return (*items_)[index_]; }
    Iterator& operator++() { return ++index_, *this; }
    Iterator operator++(int) { return {*items_, index_++}; }
    bool operator==(const Iterator&) const = default;

   private:
    const MapItems* items_ = nullptr;
    std::size_t index_ = 0;
  };

  explicit MapItems(const MapArrays& arrays) : arrays_{arrays} {}

  [[nodiscard]] std::size_t size() const { return arrays_.count; }
  [[nodiscard]] Iterator begin() const { return {*this, 0}; }
  [[nodiscard]] Iterator end() const { return {*this, size()}; }

  [[nodiscard]] MapItem operator[](std::size_t index) const {
    return {arrays_.types[index],
            arrays_.bases[index],
            {arrays_.begins[index], arrays_.sizes[index]},
            arrays_.mappers != nullptr && arrays_.mappers[index] != nullptr};
  }

  /// The item as its clause writes it, such as "a[0:n]". Empty if clang has not kept that.
  [[nodiscard]] std::string_view name(std::size_t index) const;

  /// The part of the items that is the same in every run of a construct.
  [[nodiscard]] std::span<const MapType> types() const { return {arrays_.types, arrays_.count}; }

  /// For the folder of LLVM's version, which hands them back to libomptarget.
  [[nodiscard]] const MapArrays& arrays() const { return arrays_; }

 private:
  MapArrays arrays_;
};
static_assert(std::ranges::forward_range<MapItems>);

/// Whether an attachment is carried out even if its pointer and its target were both mapped before.
[[nodiscard]] bool attaches_always(const MapItem& attachment);

/// Whether libomptarget leaves out the whole upload of an `always` item that has an attached
/// pointer in it. Otherwise the upload overwrites the pointer. Nothing if that is not known.
using v22::kSparesAttachedPointers;

/// Where libomptarget puts the first byte of a new mapping, counted from the start of its block. A
/// part of a struct keeps its alignment, up to kMostStructAlignment.
[[nodiscard]] std::size_t padding_before(const MapItems& items, std::size_t index);
inline constexpr std::size_t kMostStructAlignment = 16;

/// The start and the end of a `target data` region are `enter` and `exit`.
enum class ConstructKind : std::uint8_t { kernel, enter, exit, update };

struct Construct {
  ConstructKind kind;
  const Site* site;
  DeviceNumber device;
  bool nowait;
  MapItems items;
  /// Whether the items say all that the construct does. A mapper is the program's own code, and
  /// only libomptarget understands strides and the kernels of an older clang.
  bool is_self_contained;

  // The rest is for kernels.
  RegionId region{};
  GridRequest grid{};
  KernelCall call{};
  /// Whether the compiler got an item wrong, so that a RepairedConstruct must run in its place.
  bool needs_repair = false;

  /// Whether the construct can map data, and so attach pointers.
  [[nodiscard]] bool enters() const {
    return kind == ConstructKind::kernel || kind == ConstructKind::enter;
  }

  /// The text of the site, which names the pragma's place; null if there is none.
  [[nodiscard]] const char* place() const { return site != nullptr ? site->text : nullptr; }
};

[[nodiscard]] GridRequest decode_grid(KernelCall call);

/// These two throw an Error if the construct has a map type or a version that this build does not
/// know. Code that gets a Construct can therefore rely on having seen all that it means.
[[nodiscard]] Construct decode_kernel(const Site* site, DeviceNumber device, RegionId region,
                                      KernelCall call);
[[nodiscard]] Construct decode_data(ConstructKind kind, const Site* site, DeviceNumber device,
                                    const MapArrays& arrays, bool nowait);

}  // namespace funnel::llvm
