#include "observe/data_history.hpp"

#include <mutex>
#include <string_view>
#include <utility>

namespace funnel::observe {
namespace {

constexpr std::size_t kMostArrays = 1U << 16U;
/// Hashing takes as long as uploading does, so it stops for an array that keeps changing.
constexpr std::int64_t kMostChanges = 4;

}  // namespace

std::optional<Repetition> DataHistory::add(const DataUse& use) {
  const std::lock_guard guard{mutex_};
  if (arrays_.size() == kMostArrays) arrays_.clear();
  Array& array = arrays_[{use.device, use.range.begin}];
  array.is_downloaded |= use.may_download;
  if (use.maps) ++array.mappings;
  const bool is_fresh = use.maps || array.is_fresh;
  array.is_fresh = is_fresh && !use.uploads;
  bool is_unchanged = false;
  if (use.uploads && !array.is_downloaded && array.changes < kMostChanges) {
    const std::size_t hash = std::hash<std::string_view>{}(
        {reinterpret_cast<const char*>(use.range.data()), use.range.size});
    is_unchanged = std::exchange(array.hash, hash) == hash;
    array.changes += is_unchanged ? -1 : 1;
  }
  if (is_unchanged) return is_fresh ? Repetition::unchanged_mapping : Repetition::unchanged_upload;
  const bool moves_it = use.maps || (use.may_unmap && use.may_download);
  return moves_it && array.mappings > 1 ? std::optional{Repetition::mapping} : std::nullopt;
}

}  // namespace funnel::observe
