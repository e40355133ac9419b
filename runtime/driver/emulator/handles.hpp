// Opaque driver handles. None is ever reused, so a destroyed one is always recognised.
#pragma once

#include <atomic>
#include <bit>
#include <cstdint>
#include <unordered_map>
#include <utility>

#include "driver/emulator/refusal.hpp"

namespace funnel::emulator {

template <typename Handle>
[[nodiscard]] Handle new_handle() {
  // Aligned like a pointer, and clear of the small values that name default streams.
  constexpr std::uintptr_t kStep = 64;
  static std::atomic<std::uintptr_t> next{kStep * kStep};
  return std::bit_cast<Handle>(next.fetch_add(kStep, std::memory_order_relaxed));
}

/// The live objects of one kind. A handle that names none is refused with `kUnknown`.
template <typename Handle, typename Object, CUresult kUnknown = CUDA_ERROR_INVALID_HANDLE>
class HandleTable {
 public:
  Handle add(Object object) {
    return objects_.emplace(new_handle<Handle>(), std::move(object)).first->first;
  }

  [[nodiscard]] Object* find(Handle handle) {
    const auto found = objects_.find(handle);
    return found == objects_.end() ? nullptr : &found->second;
  }

  [[nodiscard]] Object& at(Handle handle) {
    Object* const object = find(handle);
    if (object == nullptr) throw Refusal{kUnknown};
    return *object;
  }

  Object take(Handle handle) {
    Object object = std::move(at(handle));
    objects_.erase(handle);
    return object;
  }

  template <typename Predicate>
  void erase_if(Predicate matches) {
    std::erase_if(objects_, [&](auto& entry) { return matches(entry.second); });
  }

  [[nodiscard]] auto begin() { return objects_.begin(); }
  [[nodiscard]] auto end() { return objects_.end(); }

 private:
  std::unordered_map<Handle, Object> objects_;
};

}  // namespace funnel::emulator
