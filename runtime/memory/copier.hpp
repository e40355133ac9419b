// Threads that move pageable memory to and from one device, through pinned buffers of their own.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "driver/context.hpp"
#include "memory/transfer.hpp"
#include "support/locks.hpp"

namespace funnel::memory {

/// One thread's memcpy is far slower than the link, so a transfer is cut into pieces that several
/// threads share. Threads start when they are first needed. Any thread may call any function.
class Copier {
 public:
  explicit Copier(const driver::Context& context);
  ~Copier();
  Copier(const Copier&) = delete;
  Copier& operator=(const Copier&) = delete;

  /// Pins the buffers and makes the streams, unless that has been done. It takes milliseconds and
  /// holds up every launch meanwhile, so it is best done before the program's work begins.
  void prepare();

  /// The transfer must live until its `remaining` is 0. In a process that has only one processor,
  /// the calling thread carries it out at once.
  void start(Transfer& transfer);

  /// Ends the threads when they have nothing left to do. A later transfer starts them again.
  void stop();

  [[nodiscard]] static std::size_t most_threads();

 private:
  struct Piece {
    Transfer* transfer;
    std::size_t offset;
    std::size_t size;
  };

  /// The part of a transfer that no thread has taken yet.
  struct Rest {
    Piece bytes;
    std::size_t piece_size;
  };

  class Slot;

  void serve(std::size_t thread);
  /// Uses that thread's two slots until no piece is left.
  void move_queued_pieces(std::size_t thread);
  [[nodiscard]] std::optional<Piece> take_piece();
  /// Returns false if the thread is to end.
  [[nodiscard]] bool wait_for_work();

  const driver::Context* context_;

  /// It guards the next three members.
  std::mutex threads_mutex_;
  driver::PinnedMemory buffers_{nullptr, nullptr};
  /// Two for each thread.
  std::vector<std::unique_ptr<Slot>> slots_;
  std::vector<std::thread> threads_;

  SpinLock queues_lock_;
  /// By direction. The directions take turns, so that they overlap.
  std::array<std::deque<Rest>, 2> queues_;
  std::size_t turn_ = 0;
  std::atomic<std::size_t> queued_bytes_ = 0;

  std::atomic<bool> stopping_ = false;
  /// Idle threads sleep until this changes.
  std::atomic<std::uint32_t> alarm_ = 0;
};

}  // namespace funnel::memory
