// Threads that move pageable memory to and from one device, through pinned buffers of their own.
#pragma once

#include <array>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "driver/context.hpp"
#include "memory/transfer.hpp"

namespace funnel::memory {

/// One thread's memcpy is far slower than the link, so a transfer is cut into pieces that several
/// threads share. Threads start when they are first needed.
class Copier {
 public:
  explicit Copier(const driver::Context& context) : context_{&context} {}
  ~Copier() { stop(); }
  Copier(const Copier&) = delete;
  Copier& operator=(const Copier&) = delete;

  /// The transfer must live until its `remaining` is 0.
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
  class Slot;

  void serve();
  [[nodiscard]] std::optional<Piece> next_piece(bool wait);

  const driver::Context* context_;
  std::mutex mutex_;
  std::condition_variable wanted_;
  /// What is left of each transfer, by direction. The directions take turns, so that they overlap.
  std::array<std::deque<Piece>, 2> queues_;
  std::size_t turn_ = 0;
  std::size_t queued_pieces_ = 0;
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace funnel::memory
