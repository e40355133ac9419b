// How rows are shared between CPU threads and the GPU.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace funnel {

enum class Scheme : std::uint8_t {
  adaptive,     ///< Chunk sizes follow measured rates, so that both sides finish together.
  uniform,      ///< One chunk size for all.
  non_uniform,  ///< Small chunks for CPU threads, and many of them at once for the GPU.
  cpu,
  gpu,
};

/// In the order of `Scheme`.
inline constexpr std::array<std::string_view, 5> kSchemeNames{"adaptive", "uniform", "non-uniform",
                                                              "cpu", "gpu"};

struct Schedule {
  Scheme scheme = Scheme::adaptive;
  /// For `uniform` and `non_uniform`. 0 is 4 MiB and 128 KiB, or less for little data.
  std::size_t chunk_bytes = 0;
  /// For `non_uniform`: the chunks that the GPU takes at once. 0 is 512, or less for little data.
  std::size_t merged_chunks = 0;
  /// 0 is OpenMP's default. One of them feeds the GPU.
  int threads = 0;
  /// On eight cores or more, these stay free for the threads of Funnel and CUDA while the GPU
  /// works.
  int spare_cores = 1;
};

/// What one pass did. Times are from its start.
struct Work {
  std::size_t cpu_rows = 0;
  std::size_t gpu_rows = 0;
  std::size_t uploaded_rows = 0;
  std::size_t cpu_chunks = 0;
  std::size_t gpu_chunks = 0;
  double cpu_done_seconds = 0;
  double gpu_done_seconds = 0;
};

namespace reduce {

/// Rows a second, over the last 20 ms of work or so.
class Rate {
 public:
  void add(std::size_t rows, double seconds) {
    // The first sample includes loading code and starting threads.
    const double kept = samples_ < 2 ? 0 : std::exp(-seconds / 0.02);
    rows_ = rows_ * kept + static_cast<double>(rows);
    seconds_ = seconds_ * kept + std::max(seconds, 1e-9);
    ++samples_;
    best_ = std::max(best_ * 0.98, per_second());
  }

  /// 0 until there is a sample.
  [[nodiscard]] double per_second() const { return samples_ == 0 ? 0 : rows_ / seconds_; }
  /// Over the last hundred samples or so, which one stall does not spoil.
  [[nodiscard]] double best() const { return best_; }
  [[nodiscard]] bool is_settled() const { return samples_ >= 4; }

 private:
  double rows_ = 0;
  double seconds_ = 0;
  double best_ = 0;
  std::size_t samples_ = 0;
};

/// What a reducer has learnt of one reduction.
struct Rates {
  Rate thread;
  Rate resident;
  Rate uploading;
  /// The passes in which the GPU was not worth the threads that feed it.
  std::size_t declined = 0;
};

/// The GPU's next chunk in the adaptive scheme, or 0 if the CPUs are about to finish anyway. It
/// takes less than its share until the end is near, which leaves room to correct wrong rates.
inline std::size_t adaptive_gpu_chunk(std::size_t remaining, double gpu_rate, double cpu_rate) {
  constexpr double kLaunchSeconds = 50e-6;
  constexpr double kLastChunkSeconds = 500e-6;
  const auto rows = static_cast<double>(remaining);
  if (rows < cpu_rate * kLaunchSeconds) return 0;
  const double share = gpu_rate / (gpu_rate + cpu_rate);
  const bool is_last = rows < (gpu_rate + cpu_rate) * kLastChunkSeconds;
  return static_cast<std::size_t>(std::ceil(rows * share * (is_last ? 1 : 0.5 + 0.45 * share)));
}

/// A thread's next chunk, after `rows` took it `seconds`. No side waits for it longer than that.
inline std::size_t adaptive_cpu_chunk(std::size_t rows, double seconds) {
  constexpr double kChunkSeconds = 80e-6;
  constexpr std::size_t kFewestRows = 16;
  const double growth = std::clamp(kChunkSeconds / std::max(seconds, 1e-9), 0.5, 4.0);
  return std::max(static_cast<std::size_t>(static_cast<double>(rows) * growth), kFewestRows);
}

}  // namespace reduce
}  // namespace funnel
