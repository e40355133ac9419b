// A reducer's memory on the device: the rows that stay there, and buffers for those that stream.
#pragma once

#include <omp.h>

#include <algorithm>
#include <cstddef>
#include <funnel/reduce/model.hpp>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>

namespace funnel::reduce {

class DeviceBuffer {
 public:
  explicit DeviceBuffer(int device) : memory_{nullptr, Free{device}} {}

  [[nodiscard]] int device() const { return memory_.get_deleter().device; }
  [[nodiscard]] std::byte* data() const { return memory_.get(); }

  /// What it held is lost if it has to grow.
  [[nodiscard]] bool try_reserve(std::size_t size) {
    if (size <= size_) return true;
    memory_.reset();
    memory_.reset(static_cast<std::byte*>(omp_target_alloc(size, device())));
    size_ = memory_ ? size : 0;
    return size_ != 0;
  }

  void reserve(std::size_t size, const char* what) {
    if (try_reserve(size)) return;
    throw std::runtime_error{"the GPU has no room for the " + std::to_string(size) + " bytes of " +
                             what + "; keep fewer rows on it, or reduce on the CPUs alone"};
  }

  void write(std::size_t offset, std::span<const std::byte> bytes) const {
    if (bytes.empty()) return;
    check(omp_target_memcpy(data(), bytes.data(), bytes.size(), offset, 0, device(),
                            omp_get_initial_device()));
  }

  void read(std::span<std::byte> bytes) const {
    check(omp_target_memcpy(bytes.data(), data(), bytes.size(), 0, 0, omp_get_initial_device(),
                            device()));
  }

 private:
  struct Free {
    int device;
    void operator()(std::byte* memory) const { omp_target_free(memory, device); }
  };

  static void check(int status) {
    if (status == 0) return;
    throw std::runtime_error{"a copy between host and GPU failed; check the GPU with nvidia-smi"};
  }

  std::unique_ptr<std::byte, Free> memory_;
  std::size_t size_ = 0;
};

/// The GPU takes rows from the front. They are uploaded when it first takes them, and as many as
/// fit stay for later passes. The others take turns in two buffers.
class DeviceRows {
 public:
  DeviceRows(Rows<std::byte> host, int device, std::size_t most_bytes)
      : host_{host}, memory_{device} {
    // Another process may take memory meanwhile.
    for (std::size_t rows = std::max<std::size_t>(most_bytes / host.width, 2);; rows /= 2) {
      const bool fits = rows >= host.count;
      chunk_ = std::max<std::size_t>(std::min(kMostUpload / host.width, fits ? rows : rows / 8), 1);
      room_ = fits ? host.count : rows - 2 * chunk_;
      const std::size_t size = std::min(rows, host.count) * host.width;
      if (rows < 4) memory_.reserve(size, "a few rows");
      if (memory_.try_reserve(size)) return;
    }
  }

  [[nodiscard]] bool holds(std::size_t row) const { return row < held_; }
  [[nodiscard]] bool would_keep(std::size_t row) const { return row < room_; }

  /// The most rows that one chunk from `row` on can have.
  [[nodiscard]] std::size_t longest_chunk(std::size_t row) const {
    if (holds(row)) return held_ - row;
    return would_keep(row) ? std::min(chunk_, room_ - row) : chunk_;
  }

  /// The device address of a chunk. It leaves the chunk before it intact, so that a kernel can
  /// still be reading that.
  [[nodiscard]] const std::byte* fetch(std::size_t row, std::size_t count) {
    std::size_t place = row;
    if (!would_keep(row)) {
      place = room_ + (uses_second_ ? chunk_ : 0);
      uses_second_ = !uses_second_;
    }
    if (!holds(row)) {
      memory_.write(place * host_.width, {host_[row].values, count * host_.width});
      if (would_keep(row)) held_ = row + count;
    }
    return memory_.data() + place * host_.width;
  }

 private:
  static constexpr std::size_t kMostUpload = std::size_t{64} << 20U;

  Rows<std::byte> host_;
  DeviceBuffer memory_;
  std::size_t chunk_ = 0;
  std::size_t room_ = 0;
  std::size_t held_ = 0;
  bool uses_second_ = false;
};

}  // namespace funnel::reduce
