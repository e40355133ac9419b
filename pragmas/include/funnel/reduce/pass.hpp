// One pass over the rows: the queue, the CPU threads, and the thread that feeds the GPU.
#pragma once

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <exception>
#include <functional>
#include <funnel/reduce/device_memory.hpp>
#include <funnel/reduce/model.hpp>
#include <funnel/reduce/schedule.hpp>
#include <limits>
#include <utility>

namespace funnel::reduce {

struct Chunk {
  std::size_t begin;
  std::size_t count;
};

/// The GPU takes from the front and the CPUs from the back. So the GPU meets the same rows in every
/// pass, and they can stay on it.
class Queue {
 public:
  explicit Queue(std::size_t rows) : remaining_{rows}, back_{rows} {}

  [[nodiscard]] std::size_t remaining() const { return remaining_; }
  [[nodiscard]] std::size_t front() const { return front_; }

  /// For one thread only.
  Chunk take_front(std::size_t most) {
    const std::size_t count = claim(most);
    return {std::exchange(front_, front_ + count), count};
  }

  Chunk take_back(std::size_t most) {
    const std::size_t count = claim(most);
    return {back_.fetch_sub(count) - count, count};
  }

 private:
  std::size_t claim(std::size_t most) {
    std::size_t left = remaining_;
    while (!remaining_.compare_exchange_weak(left, left - std::min(left, most))) {
    }
    return std::min(left, most);
  }

  std::atomic<std::size_t> remaining_;
  std::atomic<std::size_t> back_;
  std::size_t front_ = 0;
};

/// The typed ends of a pass.
struct Sides {
  std::function<void(std::size_t thread, Chunk)> reduce_on_cpu;
  std::function<void(const std::byte* on_device, Chunk)> launch;
  std::function<void()> wait_for_gpu;
  std::function<void()> finish_gpu;
  /// The threads that large uploads keep busy; none for pinned rows.
  int copier_threads = 0;
};

class Pass {
 public:
  /// Without `device_rows`, the CPUs do everything.
  Pass(Rows<std::byte> rows, const Schedule& schedule, Rates& rates, DeviceRows* device_rows,
       Sides sides)
      : rows_{rows},
        schedule_{schedule},
        rates_{&rates},
        device_rows_{device_rows},
        sides_{std::move(sides)},
        queue_{rows.count} {
    const bool is_uniform = schedule.scheme == Scheme::uniform;
    const std::size_t usual = std::size_t{is_uniform ? 4096U : 128U} << 10U;
    const std::size_t bytes = schedule.chunk_bytes != 0
                                  ? schedule.chunk_bytes
                                  : std::min(usual, rows.count * rows.width / 64);
    cpu_chunk_ = std::max<std::size_t>(bytes / rows.width, 1);
    const std::size_t merged = schedule.merged_chunks != 0
                                   ? std::min(schedule.merged_chunks, rows.count)
                                   : std::clamp<std::size_t>(rows.count / cpu_chunk_ / 8, 1, 512);
    gpu_chunk_ = std::min(cpu_chunk_, rows.count) * (is_uniform ? 1 : merged);
  }

  Work run(int threads) {
    threads_ = std::max(threads, 1);
    // The GPU's first chunk is set aside, or the CPUs could finish little data before it starts.
    const Chunk first = device_rows_ != nullptr ? next_gpu_chunk() : Chunk{};
    if (schedule_.scheme == Scheme::gpu) {
      feed(first);
    } else {
#pragma omp parallel num_threads(threads)
      {
        if (omp_get_thread_num() == 0) {
          threads_ = omp_get_num_threads();
          feed(first);
        }
        work(omp_get_thread_num());
      }
    }
    if (error_) std::rethrow_exception(error_);
    if (cpu_rows_ != 0) rates_->thread.add(cpu_rows_, cpu_seconds_);
    if (has_declined_ && ++rates_->declined % kPassesBetweenTrials == 0) {
      rates_->resident = rates_->uploading = {};
    }
    work_.cpu_rows = cpu_rows_;
    return work_;
  }

 private:
  static constexpr std::size_t kPassesBetweenTrials = 32;
  /// Funnel's copier takes pageable uploads from this size on.
  static constexpr std::size_t kBulkBytes = std::size_t{4} << 20U;
  static constexpr int kEveryThread = std::numeric_limits<int>::max();

  [[nodiscard]] double elapsed() const { return omp_get_wtime() - start_; }

  void work(int thread) {
    const bool is_fixed =
        schedule_.scheme == Scheme::uniform || schedule_.scheme == Scheme::non_uniform;
    std::size_t size = is_fixed ? cpu_chunk_ : adaptive_cpu_chunk(0, 1);
    std::size_t chunks = 0;
    double done = 0;
    for (;; ++chunks) {
      for (int limit = workers_; thread > limit; limit = workers_) workers_.wait(limit);
      const Chunk chunk = queue_.take_back(size);
      if (chunk.count == 0) break;
      const double begun = elapsed();
      sides_.reduce_on_cpu(static_cast<std::size_t>(thread), chunk);
      done = elapsed();
      cpu_seconds_ += done - begun;
      cpu_rows_ += chunk.count;
      if (!is_fixed) size = adaptive_cpu_chunk(chunk.count, done - begun);
    }
#pragma omp critical(funnel_reduce_work)
    {
      work_.cpu_chunks += chunks;
      work_.cpu_done_seconds = std::max(work_.cpu_done_seconds, done);
    }
  }

  /// Threads 1 to `count` reduce, and the others sleep.
  void allow_workers(int count) {
    if (workers_.exchange(count) < count) workers_.notify_all();
  }

  /// The threads that can reduce beside the feeder without taking the cores that the GPU needs.
  [[nodiscard]] int workers_beside(std::size_t uploaded_rows) const {
    if (sides_.copier_threads != 0 && uploaded_rows * rows_.width >= kBulkBytes) {
      return std::clamp(cores_ - 1 - sides_.copier_threads, 0, threads_ - 1);
    }
    return cores_ < 8 ? threads_ - 1
                      : std::clamp(cores_ - 1 - schedule_.spare_cores, 0, threads_ - 1);
  }

  [[nodiscard]] std::size_t adaptive_size(std::size_t longest) {
    const bool uploads = !device_rows_->holds(queue_.front());
    const Rate& gpu = uploads ? rates_->uploading : rates_->resident;
    const std::size_t remaining = queue_.remaining();
    const double per_thread =
        cpu_seconds_ > 1e-3 || (cpu_rows_ != 0 && !rates_->thread.is_settled())
            ? static_cast<double>(cpu_rows_) / cpu_seconds_
            : rates_->thread.per_second();
    if (gpu.per_second() == 0 || per_thread == 0) {
      return std::min(divide_up(remaining, 8), divide_up(4 * kBulkBytes, rows_.width));
    }
    const int workers = workers_beside(uploads ? std::min(longest, remaining) : 0);
    // An upload that stays pays in later passes.
    const bool invests = uploads && device_rows_->would_keep(queue_.front());
    if (!invests && gpu.is_settled() &&
        gpu.best() < per_thread * (std::min(threads_, cores_) - workers)) {
      has_declined_ = true;
      return 0;
    }
    return adaptive_gpu_chunk(remaining, gpu.per_second(), per_thread * workers);
  }

  [[nodiscard]] Chunk next_gpu_chunk() {
    const bool uploads = !device_rows_->holds(queue_.front());
    const std::size_t longest = device_rows_->longest_chunk(queue_.front());
    const std::size_t wanted = schedule_.scheme == Scheme::gpu        ? longest
                               : schedule_.scheme == Scheme::adaptive ? adaptive_size(longest)
                                                                      : gpu_chunk_;
    const Chunk chunk = queue_.take_front(std::min(wanted, longest));
    if (chunk.count != 0) allow_workers(workers_beside(uploads ? chunk.count : 0));
    return chunk;
  }

  /// An upload overlaps the kernel before it. After a kernel on resident rows the feeder waits, so
  /// that it sizes the next chunk by what is left then.
  void feed(Chunk chunk) noexcept {
    try {
      for (; chunk.count != 0; chunk = next_gpu_chunk()) {
        const double begun = elapsed();
        const bool uploads = !device_rows_->holds(chunk.begin);
        const std::byte* const on_device = device_rows_->fetch(chunk.begin, chunk.count);
        if (uploads) sides_.wait_for_gpu();
        sides_.launch(on_device, chunk);
        if (!uploads) sides_.wait_for_gpu();
        (uploads ? rates_->uploading : rates_->resident).add(chunk.count, elapsed() - begun);
        work_.gpu_rows += chunk.count;
        work_.uploaded_rows += uploads ? chunk.count : 0;
        ++work_.gpu_chunks;
      }
      allow_workers(kEveryThread);
      if (work_.gpu_chunks == 0) return;
      sides_.finish_gpu();
      work_.gpu_done_seconds = elapsed();
    } catch (...) {
      error_ = std::current_exception();
      queue_.take_front(rows_.count);
      allow_workers(kEveryThread);
      sides_.wait_for_gpu();
    }
  }

  Rows<std::byte> rows_;
  Schedule schedule_;
  Rates* rates_;
  DeviceRows* device_rows_;
  Sides sides_;
  std::size_t cpu_chunk_ = 0;
  std::size_t gpu_chunk_ = 0;
  int cores_ = omp_get_num_procs();
  int threads_ = 1;
  double start_ = omp_get_wtime();
  bool has_declined_ = false;
  std::exception_ptr error_;
  Work work_;

  Queue queue_;
  std::atomic<int> workers_ = kEveryThread;
  std::atomic<std::size_t> cpu_rows_ = 0;
  std::atomic<double> cpu_seconds_ = 0;
};

}  // namespace funnel::reduce
