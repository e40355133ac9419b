#include <fmt/core.h>

#include <bit>

#include "llvm/construct.hpp"
#include "llvm/place.hpp"
#include "llvm/v19/lambda_repair.hpp"
#include "support/environment.hpp"
#include "support/error.hpp"

namespace funnel::llvm {
namespace {

/// The team count of a `target` without `teams`.
constexpr std::int32_t kNoTeams = -1;

[[noreturn]] void refuse(const Site* site, const std::string& what) {
  const std::string place = Place::of(site != nullptr ? site->text : nullptr).text();
  throw Error{
      fmt::format("the target construct{0}{1} has {2}, which clang {3} does not produce; compile "
                  "it with clang {3}, or run with FUNNEL_MODE=off",
                  place.empty() ? "" : " at ", place, what, kVersion)};
}

[[noreturn, gnu::noinline]] void refuse_type(const Site* site, MapType type) {
  refuse(site, fmt::format("the map type {:#x}", type.bits & ~MapType::kKnown));
}

/// What any of a construct's items has.
struct Summary {
  MapType all;
  bool has_mapper;

  /// Whether the items are all that the construct does.
  [[nodiscard]] bool is_self_contained() const { return !has_mapper && !all.has_strides(); }
};

Summary check_items(const Site* site, const MapArrays& arrays) {
  MapType all{0};
  bool has_mapper = false;
  for (const MapItem item : MapItems{arrays}) {
    all.bits |= item.bits;
    has_mapper |= item.has_mapper;
    // libomptarget 22 also takes these for a private pointer, and for Fortran's descriptors.
    if (item.any(v22::kAttach) &&
        (item.any(MapType::kPrivate) || item.range.size != sizeof(HostAddress))) [[unlikely]] {
      refuse(site, "an attachment of more than a mapped pointer");
    }
  }
  if (all.any(~MapType::kKnown)) [[unlikely]] {
    refuse_type(site, all);
  }
  return {all, has_mapper};
}

/// Whether a plan could launch the kernel as libomptarget does.
bool is_ordinary(const KernelArguments& arguments) {
  return arguments.version == KernelArguments::kVersion &&
         (!v22::kMayLaunchInThreeDimensions || arguments.is_flat()) &&
         (!v22::kMayRaiseMemoryLimit || arguments.dynamic_memory < v22::kLargeDynamicMemory);
}

}  // namespace

bool attaches_always(const MapItem& attachment) {
  // A plan is right for any value of this if it takes the variable to be true.
  static const bool is_forced =
      environment_variable("LIBOMPTARGET_TREAT_ATTACH_AUTO_AS_ALWAYS") != nullptr;
  return is_forced || attachment.is_always();
}

std::size_t padding_before(const MapItems& items, std::size_t index) {
  const MapItem item = items[index];
  if (item.is_member() || index + 1 == items.size() || !items[index + 1].is_member() ||
      items[index + 1].parent() != index) {
    return 0;
  }
  return item.range.begin % (std::size_t{1} << std::countr_zero(item.base | kMostStructAlignment));
}

GridRequest decode_grid(KernelCall call) {
  const KernelArguments& arguments = *call.arguments;
  // The first version of the struct ends before the grid.
  if (arguments.version < KernelArguments::kOldestVersion) return {};
  return {call.teams == kNoTeams ? 1 : arguments.teams[0], arguments.thread_limit[0],
          arguments.trip_count, arguments.dynamic_memory};
}

Construct decode_kernel(const Site* site, DeviceNumber device, RegionId region, KernelCall call) {
  const KernelArguments& arguments = *call.arguments;
  if (arguments.version < KernelArguments::kOldestVersion ||
      arguments.version > KernelArguments::kVersion) [[unlikely]] {
    refuse(site, fmt::format("kernel arguments of version {}", arguments.version));
  }
  const MapItems items{arguments.arrays()};
  const Summary summary = check_items(site, items.arrays());
  return {
      ConstructKind::kernel,
      site,
      device,
      arguments.nowait(),
      items,
      summary.is_self_contained() && is_ordinary(arguments),
      region,
      decode_grid(call),
      call,
      summary.all.kind() == ItemKind::capture && has_faulty_lambda(MapItems{arguments.arrays()})};
}

Construct decode_data(ConstructKind kind, const Site* site, DeviceNumber device,
                      const MapArrays& arrays, bool nowait) {
  return {
      kind, site, device, nowait, MapItems{arrays}, check_items(site, arrays).is_self_contained()};
}

// A name is the text ";item;file;line;column;;".
std::string_view MapItems::name(std::size_t index) const {
  if (arrays_.names == nullptr || arrays_.names[index] == nullptr) return {};
  const std::string_view text = reinterpret_cast<const char*>(arrays_.names[index]);
  const std::string_view item = text.starts_with(';') ? text.substr(1, text.find(';', 1) - 1) : "";
  return item != "unknown" ? item : "";
}

}  // namespace funnel::llvm
