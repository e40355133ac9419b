// Generalized reductions on CPU threads and a GPU together:
//
//   struct Histogram {
//     using Combine = funnel::Sum<std::uint64_t>;
//     std::size_t cells() const { return 256; }
//     void operator()(funnel::Row<std::uint8_t> row, auto& object) const {
//       object.update(row[0], 1);
//     }
//   };
//   funnel::Reducer reducer{funnel::Rows{bytes.data(), bytes.size()}};
//   const std::vector<std::uint64_t> counts = reducer.run(Histogram{});
#pragma once

#include <omp.h>

#include <algorithm>
#include <cstddef>
#include <funnel/ranks.hpp>
#include <funnel/reduce/cpu.hpp>
#include <funnel/reduce/gpu.hpp>
#include <funnel/reduce/model.hpp>
#include <funnel/reduce/pass.hpp>
#include <funnel/reduce/schedule.hpp>
#include <limits>
#include <map>
#include <optional>
#include <span>
#include <stdexcept>
#include <typeindex>
#include <utility>
#include <vector>

namespace funnel {

/// Runs reductions over one set of rows, one at a time. The rows must outlive it and not change.
template <typename T>
class Reducer {
 public:
  /// At most `device_bytes` of rows are on the default device at a time, and at most three quarters
  /// of its free memory.
  explicit Reducer(Rows<T> rows, std::size_t device_bytes = std::numeric_limits<std::size_t>::max())
      : rows_{rows}, device_bytes_{device_bytes} {
    static_assert(std::is_trivially_copyable_v<T>);
    if (rows.width == 0) throw std::invalid_argument{"a row needs at least one value"};
  }

  /// Passes over all rows, and returns the object. The reduction's function must not throw.
  template <Reduction R>
  [[nodiscard]] std::vector<Cell<R>> run(const R& reduction, const Schedule& schedule = {}) {
    const std::size_t cells = reduction.cells();
    if constexpr (TiledReduction<R>) {
      if (cells % R::kTileCells != 0) {
        throw std::invalid_argument{"a reduction's cells() must be a multiple of its kTileCells"};
      }
    }
    work_ = {};
    std::vector<Cell<R>> result(cells, R::Combine::identity());
    if (cells == 0 || rows_.count == 0) return result;

    const int threads = schedule.scheme == Scheme::gpu ? 0
                        : schedule.threads > 0         ? schedule.threads
                                                       : omp_get_max_threads();
    // The gap keeps two threads' objects out of one pair of cache lines.
    const std::size_t stride = cells + reduce::divide_up(128, sizeof(Cell<R>));
    std::vector<Cell<R>> objects(static_cast<std::size_t>(threads) * stride,
                                 R::Combine::identity());
    reduce::Sides sides;
    sides.reduce_on_cpu = [&](std::size_t thread, reduce::Chunk chunk) {
      reduce::reduce_on_cpu(reduction, rows_.part(chunk.begin, chunk.count),
                            objects.data() + thread * stride);
    };
    std::optional<reduce::GpuPass<R, T>> gpu;
    sides.launch = [&](const std::byte* on_device, reduce::Chunk chunk) {
      if (!gpu) gpu.emplace(reduction, *workspace_);
      gpu->launch({reinterpret_cast<const T*>(on_device), chunk.count, rows_.width,
                   rows_.first + chunk.begin});
    };
    sides.wait_for_gpu = [&] {
      if (gpu) gpu->wait();
    };
    sides.finish_gpu = [&] { result = gpu->finish(); };

    reduce::DeviceRows* const on_device = device_rows(schedule.scheme);
    const std::span values{rows_.values, rows_.count * rows_.width};
    if (on_device != nullptr && !is_pinned(std::as_bytes(values))) {
      sides.copier_threads = static_cast<int>(workspace_->capacity.copier_threads);
    }
    work_ =
        reduce::Pass{as_bytes(), schedule, rates_[{typeid(R), cells}], on_device, std::move(sides)}
            .run(threads);
    for (std::size_t begin = 0; begin < objects.size(); begin += stride) {
      merge<R>(result, {objects.data() + begin, cells});
    }
    return result;
  }

  /// The same over all ranks' rows. Each gets the same bits, since each merges in rank order.
  template <Reduction R>
  [[nodiscard]] std::vector<Cell<R>> run(const R& reduction, const Ranks& ranks,
                                         const Schedule& schedule = {}) {
    std::vector<Cell<R>> all = ranks.all_gather(run(reduction, schedule));
    const std::size_t cells = reduction.cells();
    for (std::size_t begin = cells; begin < all.size(); begin += cells) {
      merge<R>({all.data(), cells}, {all.data() + begin, cells});
    }
    return {all.data(), all.data() + cells};
  }

  /// This process's part in the last pass.
  [[nodiscard]] const Work& work() const { return work_; }

 private:
  [[nodiscard]] Rows<std::byte> as_bytes() const {
    return {reinterpret_cast<const std::byte*>(rows_.values), rows_.count, rows_.row_bytes(),
            rows_.first};
  }

  /// Null if the CPUs work alone.
  reduce::DeviceRows* device_rows(Scheme scheme) {
    if (scheme == Scheme::cpu) return nullptr;
    if (!device_rows_) {
      const int device = omp_get_default_device();
      const std::optional<DeviceInfo> info = device_info(device);
      if (!info) {
        if (scheme != Scheme::gpu) return nullptr;
        throw std::runtime_error{
            "the gpu scheme needs a device, and there is none; choose another scheme, or check "
            "OMP_TARGET_OFFLOAD and OMP_DEFAULT_DEVICE"};
      }
      workspace_.emplace(device, *info);
      device_rows_.emplace(as_bytes(), device, std::min(device_bytes_, info->free_bytes / 4 * 3));
    }
    return &*device_rows_;
  }

  Rows<T> rows_;
  std::size_t device_bytes_;
  std::optional<reduce::Workspace> workspace_;
  std::optional<reduce::DeviceRows> device_rows_;
  std::map<std::pair<std::type_index, std::size_t>, reduce::Rates> rates_;
  Work work_;
};

}  // namespace funnel
