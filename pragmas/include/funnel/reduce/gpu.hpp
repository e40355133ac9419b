// A reduction's target regions, and the copies of its object on the device.
#pragma once

#include <omp.h>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <funnel/funnel.hpp>
#include <funnel/reduce/device_memory.hpp>
#include <funnel/reduce/model.hpp>
#include <span>
#include <stdexcept>
#include <type_traits>
#include <vector>

namespace funnel::reduce {

/// The threads of a team. In the names of this header, a lane is a thread on the GPU.
inline constexpr std::size_t kTeamLanes = 256;
/// A kernel has 48 KiB without asking, of which LLVM's device runtime takes a little.
inline constexpr std::size_t kTeamSharedBytes = 40960;

/// A thread's view of a copy of the object whose cells lie `stride` apart.
template <Reduction R>
class LaneObject {
 public:
  using Value = Cell<R>;
  static_assert((sizeof(Value) == 4 || sizeof(Value) == 8) && alignof(Value) == sizeof(Value),
                "threads update cells atomically, so give a cell a size and an alignment of 4 or 8 "
                "bytes, or cut the object into tiles with kTileCells");

  LaneObject(Value* cells, std::size_t stride, bool is_private)
      : cells_{cells}, stride_{stride}, is_private_{is_private} {}

  [[gnu::always_inline]] void update(std::size_t cell, Value value) {
    Value* const place = cells_ + cell * stride_;
    if (is_private_) {
      *place = R::Combine::combine(*place, value);
    } else if constexpr (std::is_same_v<typename R::Combine, Sum<Value>> &&
                         std::is_arithmetic_v<Value>) {
      __atomic_fetch_add(place, value, __ATOMIC_RELAXED);
    } else {
      using Word [[gnu::may_alias]] =
          std::conditional_t<sizeof(Value) == 4, std::uint32_t, std::uint64_t>;
      auto* const word = reinterpret_cast<Word*>(place);
      auto seen = __atomic_load_n(word, __ATOMIC_RELAXED);
      while (!__atomic_compare_exchange_n(
          word, &seen,
          std::bit_cast<decltype(seen)>(R::Combine::combine(std::bit_cast<Value>(seen), value)),
          false, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
      }
    }
  }

 private:
  Value* cells_;
  std::size_t stride_;
  bool is_private_;
};

/// The reduction, with its table's copy on the device.
template <Reduction R>
[[gnu::always_inline]] inline R with_table(R reduction, [[maybe_unused]] const std::byte* table) {
  if constexpr (requires { reduction.table; }) {
    reduction.table = {reinterpret_cast<decltype(reduction.table.data())>(table),
                       reduction.table.size()};
  }
  return reduction;
}

/// Each thread takes rows of its own. The team keeps `copies` of the object in shared memory, and
/// adds them to its copy in `objects`. With none, the threads update that directly.
template <Reduction R, typename T>
[[gnu::always_inline]] inline void reduce_in_team(const R reduction, const Rows<T> rows,
                                                  Cell<R>* objects, unsigned copies) {
  const auto thread = static_cast<unsigned>(omp_get_thread_num());
  const auto threads = static_cast<std::size_t>(omp_get_num_threads());
  const auto team = static_cast<std::size_t>(omp_get_team_num());
  const std::size_t step = threads * static_cast<std::size_t>(omp_get_num_teams());
  const std::size_t cells = reduction.cells();
  Cell<R>* const result = objects + team * cells;
  if (copies == 0) {
    LaneObject<R> object{result, 1, false};
    for (std::size_t i = team * threads + thread; i < rows.count; i += step) {
      [[clang::always_inline]] reduction(rows[i], object);
    }
    return;
  }
  auto* const shared = static_cast<Cell<R>*>(llvm_omp_target_dynamic_shared_alloc());
  for (std::size_t i = thread; i < cells * copies; i += threads) shared[i] = R::Combine::identity();
#pragma omp barrier
  LaneObject<R> object{shared + thread % copies, copies, copies == kTeamLanes};
  for (std::size_t i = team * threads + thread; i < rows.count; i += step) {
    [[clang::always_inline]] reduction(rows[i], object);
  }
#pragma omp barrier
  for (std::size_t cell = thread; cell < cells; cell += threads) {
    Cell<R> value = result[cell];
    for (std::size_t copy = 0; copy < copies; ++copy) {
      value = R::Combine::combine(value, shared[cell * copies + copy]);
    }
    result[cell] = value;
  }
}

/// A thread has one tile of one of the `copies` in `objects`, and takes that copy's rows.
template <TiledReduction R, typename T>
[[gnu::always_inline]] inline void reduce_in_lane(const R reduction, const Rows<T> rows,
                                                  Cell<R>* objects, std::size_t copies,
                                                  std::size_t thread) {
  const std::size_t tiles = reduction.cells() / R::kTileCells;
  Cell<R>* const cells = objects + thread / tiles * reduction.cells();
  Tile<R> object{thread % tiles, cells};
  [[maybe_unused]] const std::size_t column = object.tile() * rows.width / tiles;
  for (std::size_t i = thread / tiles; i < rows.count; i += copies) {
#ifdef __NVPTX__
    // Large tiles leave room for too few threads to hide the latency of device memory.
    if (const std::size_t ahead = i + 4 * copies; ahead < rows.count) {
      asm volatile("prefetch.L2 [%0];" : : "l"(&rows[ahead][column]));
    }
#endif
    [[clang::always_inline]] reduction(rows[i], object);
  }
  object.store(cells);
}

/// What a reducer keeps on the device for its reductions.
struct Workspace {
  Workspace(int device, DeviceInfo capacity)
      : capacity{capacity}, reduction{device}, table{device}, objects{device} {}

  DeviceInfo capacity;
  DeviceBuffer reduction;
  DeviceBuffer table;
  DeviceBuffer objects;
};

/// The GPU's side of one pass. Its copies of the object last from launch to launch.
template <Reduction R, typename T>
class GpuPass {
 public:
  GpuPass(const R& reduction, Workspace& space)
      : space_{&space},
        device_{space.objects.device()},
        cells_{reduction.cells()},
        copies_{copies_for(cells_, space.capacity)} {
    if constexpr (requires { reduction.table; }) {
      space.table.reserve(reduction.table.size_bytes(), "the reduction's table");
      space.table.write(0, std::as_bytes(reduction.table));
    }
    space.reduction.reserve(sizeof(R), "the reduction");
    space.reduction.write(0, std::as_bytes(std::span{&reduction, 1}));
    space.objects.reserve(copies_ * cells_ * sizeof(Cell<R>), "the reduction's object");
    objects_ = reinterpret_cast<Cell<R>*>(space.objects.data());
  }

  /// Queues the work on rows that are in device memory.
  void launch(Rows<T> rows) {
    const auto* const reduction = reinterpret_cast<const R*>(space_->reduction.data());
    const std::byte* const table = space_->table.data();
    const T* const values = rows.values;
    const std::size_t count = rows.count;
    const std::size_t width = rows.width;
    const std::size_t first = rows.first;
    Cell<R>* const objects = objects_;
    const int device = device_;
    // A short chunk would spend longer on the copies of the object than on its rows.
    const std::size_t copies = std::min(copies_, divide_up(count, TiledReduction<R> ? 16 : 512));
    clear(copies);
    if constexpr (TiledReduction<R>) {
      const std::size_t threads = copies * (cells_ / R::kTileCells);
      const auto teams = static_cast<int>(divide_up(threads, kTeamLanes));
#pragma omp target teams distribute parallel for num_teams(teams) thread_limit(kTeamLanes) \
    device(device) is_device_ptr(reduction, table, values, objects) nowait                 \
    depend(inout : objects[0])
      for (std::size_t thread = 0; thread < threads; ++thread) {
        reduce_in_lane(with_table(*reduction, table), Rows<T>{values, count, width, first}, objects,
                       copies, thread);
      }
    } else {
      const auto teams = static_cast<int>(copies);
      const std::size_t bytes = cells_ * sizeof(Cell<R>);
      const auto in_team = static_cast<unsigned>(std::min(kTeamSharedBytes / bytes, kTeamLanes));
      const auto shared_bytes = static_cast<unsigned>(in_team * bytes);
#pragma omp target teams num_teams(teams) thread_limit(kTeamLanes) device(device)      \
    ompx_dyn_cgroup_mem(shared_bytes) is_device_ptr(reduction, table, values, objects) \
    nowait depend(inout : objects[0])
#pragma omp parallel firstprivate(reduction, table, values, count, width, first, objects, in_team)
      reduce_in_team(with_table(*reduction, table), Rows<T>{values, count, width, first}, objects,
                     in_team);
    }
  }

  void wait() const {
    [[maybe_unused]] Cell<R>* const objects = objects_;
#pragma omp taskwait depend(inout : objects[0])
  }

  /// Merges the copies, and brings the object back.
  [[nodiscard]] std::vector<Cell<R>> finish() {
    while (used_ > 1) fold(divide_up(used_, 32));
    wait();
    std::vector<Cell<R>> object(cells_, R::Combine::identity());
    if (used_ != 0) space_->objects.read(std::as_writable_bytes(std::span{object}));
    return object;
  }

 private:
  /// Enough to fill the device, in an eighth of its memory.
  static std::size_t copies_for(std::size_t cells, DeviceInfo capacity) {
    std::size_t copies = capacity.multiprocessors * 12;
    if constexpr (TiledReduction<R>) {
      const std::size_t teams =
          std::clamp<std::size_t>(512 / (R::kTileCells * sizeof(Cell<R>)), 1, 8);
      copies = capacity.multiprocessors * teams * kTeamLanes / (cells / R::kTileCells);
    }
    const std::size_t bytes = std::min<std::size_t>(capacity.free_bytes / 8, 1U << 30U);
    return std::max<std::size_t>(std::min(copies, bytes / (cells * sizeof(Cell<R>))), 1);
  }

  /// Readies the first `copies`.
  void clear(std::size_t copies) {
    if (copies <= used_) return;
    Cell<R>* const objects = objects_;
    const int device = device_;
    const std::size_t begin = used_ * cells_;
    const std::size_t end = copies * cells_;
#pragma omp target teams distribute parallel for device(device) is_device_ptr(objects) nowait \
depend(inout : objects[0])
    for (std::size_t i = begin; i < end; ++i) objects[i] = R::Combine::identity();
    used_ = copies;
  }

  /// Merges the copies in use into the first `copies`.
  void fold(std::size_t copies) {
    Cell<R>* const objects = objects_;
    const int device = device_;
    const std::size_t kept = copies * cells_;
    const std::size_t end = used_ * cells_;
#pragma omp target teams distribute parallel for device(device) is_device_ptr(objects) nowait \
depend(inout : objects[0])
    for (std::size_t i = 0; i < kept; ++i) {
      Cell<R> value = objects[i];
      for (std::size_t other = i + kept; other < end; other += kept) {
        value = R::Combine::combine(value, objects[other]);
      }
      objects[i] = value;
    }
    used_ = copies;
  }

  Workspace* space_;
  int device_;
  std::size_t cells_;
  std::size_t copies_;
  std::size_t used_ = 0;
  Cell<R>* objects_ = nullptr;
};

}  // namespace funnel::reduce
