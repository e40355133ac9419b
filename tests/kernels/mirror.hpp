// Arrays that show on which side a call worked, and the ways of making a call.
#pragma once

#include <omp.h>

#include <cstddef>
#include <cstring>
#include <vector>

namespace funnel::test {

enum class Way { serial, parallel, target, target_parallel, host_fallback };
inline constexpr Way kWays[]{Way::serial, Way::parallel, Way::target, Way::target_parallel,
                             Way::host_fallback};

// A macro, because a variant is chosen by the constructs that are written around the call.
// clang-format off
#define FUNNEL_CALL(way, ...)                                                          \
  switch (way) {                                                                       \
    case Way::serial:                                                                  \
      __VA_ARGS__; break;                                                              \
    case Way::parallel:                                                                \
      _Pragma("omp parallel num_threads(2)") _Pragma("omp single")                     \
      __VA_ARGS__; break;                                                              \
    case Way::target:                                                                  \
      _Pragma("omp target")                                                            \
      __VA_ARGS__; break;                                                              \
    case Way::target_parallel:                                                         \
      _Pragma("omp target parallel num_threads(1)")                                    \
      __VA_ARGS__; break;                                                              \
    case Way::host_fallback:                                                           \
      _Pragma("omp parallel num_threads(1)") _Pragma("omp target if(false)")           \
      __VA_ARGS__; break;                                                              \
  }
// clang-format on

/// A mapped array whose values are only on the side where `way` must work. The other side, and a
/// margin at both ends, have all bits set, which is a NaN. `shift` spoils its alignment.
template <typename T>
class Mirror {
 public:
  Mirror(Way way, const std::vector<T>& values, std::size_t shift = 0)
      : on_device_{way != Way::serial && way != Way::host_fallback},
        first_{kMargin + shift},
        count_{values.size()},
        host_{image_of(on_device_ ? values : std::vector<T>{})} {
    [[maybe_unused]] T* const all = host_.data();
#pragma omp target enter data map(to : all[0 : host_.size()])
    const std::vector<T> image = image_of(on_device_ ? std::vector<T>{} : values);
    std::memcpy(all, image.data(), image.size() * sizeof(T));
  }

  ~Mirror() {
    [[maybe_unused]] T* const all = host_.data();
#pragma omp target exit data map(delete : all[0 : host_.size()])
  }

  Mirror(const Mirror&) = delete;
  Mirror& operator=(const Mirror&) = delete;

  T* data() { return host_.data() + first_; }

  /// Whether the working side has exactly these bits, and nothing else has changed.
  [[nodiscard]] bool holds(const std::vector<T>& values) const {
    const int device = omp_get_default_device();
    std::vector<T> copy(host_.size());
    omp_target_memcpy(copy.data(), omp_get_mapped_ptr(host_.data(), device),
                      copy.size() * sizeof(T), 0, 0, omp_get_initial_device(), device);
    return is(on_device_ ? copy : host_, values) && is(on_device_ ? host_ : copy, {});
  }

 private:
  static constexpr std::size_t kMargin = 64;

  [[nodiscard]] std::vector<T> image_of(const std::vector<T>& values) const {
    std::vector<T> image(first_ + count_ + kMargin);
    std::memset(static_cast<void*>(image.data()), 0xff, image.size() * sizeof(T));
    if (!values.empty()) std::memcpy(&image[first_], values.data(), values.size() * sizeof(T));
    return image;
  }

  [[nodiscard]] bool is(const std::vector<T>& side, const std::vector<T>& values) const {
    return std::memcmp(side.data(), image_of(values).data(), side.size() * sizeof(T)) == 0;
  }

  bool on_device_;
  std::size_t first_;
  std::size_t count_;
  std::vector<T> host_;
};

}  // namespace funnel::test
