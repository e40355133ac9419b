#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace funnel::sar {

/// Keeps arrays on the default device for as long as it lives. Each call gives the device address.
class Mappings {
 public:
  Mappings() = default;
  Mappings(const Mappings&) = delete;
  Mappings& operator=(const Mappings&) = delete;

  ~Mappings() {
    for (const auto bytes : all_) {
      [[maybe_unused]] const std::byte* const data = bytes.data();
#pragma omp target exit data map(release : data[ : bytes.size()])
    }
  }

  template <typename T>
  T* copy(std::span<T> values) {
    [[maybe_unused]] T* const data = values.data();
    T* const there = allocate(values);
#pragma omp target update to(data[ : values.size()])
    return there;
  }

  template <typename T>
  T* allocate(std::span<T> values) {
    T *data = values.data(), *there = nullptr;
#pragma omp target enter data map(alloc : data[ : values.size()])
    all_.push_back(std::as_bytes(values));
    // Unlike omp_get_mapped_ptr, this also answers where target regions fall back to the host.
#pragma omp target data use_device_ptr(data)
    there = data;
    return there;
  }

 private:
  std::vector<std::span<const std::byte>> all_;
};

}  // namespace funnel::sar
