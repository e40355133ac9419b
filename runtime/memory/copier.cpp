#include "memory/copier.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "support/backoff.hpp"
#include "support/service_thread.hpp"

namespace funnel::memory {
namespace {

constexpr std::size_t kLargestPiece = kMiB;
/// Below this, a piece's driver calls take longer than its memcpy.
constexpr std::size_t kSmallestPiece = 128 * kKiB;
/// From this size on, the driver copies pageable memory faster than a single thread of the copier.
constexpr std::size_t kQuickerByDriver = 8 * kMiB;
/// Waking a thread takes as long as a piece does, and copies tend to come in runs. So a thread
/// stays awake this long after its last piece.
constexpr std::chrono::microseconds kStaysAwake{400};

/// Every thread should get a piece, and a thread that is alone should get several, so that its
/// memcpy overlaps the transfer.
std::size_t piece_size_for(std::size_t size) {
  const std::size_t pieces = std::max<std::size_t>(Copier::most_threads(), 4);
  const std::size_t share = (size + pieces - 1) / pieces;
  constexpr std::size_t kPage = 4 * kKiB;
  return std::clamp((share + kPage - 1) / kPage * kPage, kSmallestPiece, kLargestPiece);
}

}  // namespace

std::size_t Copier::most_threads() { return std::clamp(service_processors() * 3 / 4, 1U, 12U); }

/// One piece in flight. A thread has two, and fills one while the device works on the other.
class Copier::Slot {
 public:
  Slot(const driver::Context& context, std::byte* buffer)
      : context_{&context},
        buffer_{buffer},
        stream_{context.create_stream_or_default()},
        done_{context.create_event()} {}

  [[nodiscard]] bool busy() const { return piece_.has_value(); }

  void begin(const Piece& piece) {
    const Transfer& transfer = *piece.transfer;
    const std::span bytes{buffer_, piece.size};
    const driver::Tagging tagging{transfer.tag};
    if (transfer.direction == Direction::to_device) {
      std::memcpy(bytes.data(), transfer.host.data() + piece.offset, piece.size);
      context_->upload(transfer.device + piece.offset, bytes, stream_.get());
    } else {
      context_->download(bytes, transfer.device + piece.offset, stream_.get());
    }
    context_->record(done_.get(), stream_.get());
    piece_ = piece;
  }

  void finish() {
    if (!piece_) return;
    const auto [transfer, offset, size] = *piece_;
    piece_.reset();
    wait_until([this] { return context_->reached(done_.get()); });
    if (transfer->direction == Direction::to_host) transfer->land({buffer_, size}, offset);
    transfer->remaining.fetch_sub(size);
  }

  /// Has the driver copy all of it from or to the pageable memory, and waits for that.
  void leave_to_driver(Transfer& transfer) {
    const driver::Context::Current current{*context_};
    const driver::Tagging tagging{transfer.tag};
    const std::span bytes{transfer.host.data(), transfer.host.size};
    if (transfer.direction == Direction::to_device) {
      context_->upload(transfer.device, bytes, stream_.get());
    } else {
      context_->download(bytes, transfer.device, stream_.get());
    }
    context_->synchronize(stream_.get());
    transfer.remaining = 0;
  }

 private:
  const driver::Context* context_;
  std::byte* buffer_;
  driver::Stream stream_;
  driver::Event done_;
  std::optional<Piece> piece_;
};

Copier::Copier(const driver::Context& context) : context_{&context} {}

Copier::~Copier() { stop(); }

void Copier::prepare() {
  const std::lock_guard guard{threads_mutex_};
  if (!slots_.empty()) return;
  const driver::Context::Current current{*context_};
  const std::size_t count = 2 * most_threads();
  buffers_ = context_->allocate_pinned(count * kLargestPiece);
  while (slots_.size() < count) {
    slots_.push_back(
        std::make_unique<Slot>(*context_, buffers_.get() + (slots_.size() * kLargestPiece)));
  }
}

void Copier::stop() {
  const std::lock_guard guard{threads_mutex_};
  stopping_ = true;
  ++alarm_;
  alarm_.notify_all();
  for (auto& thread : std::exchange(threads_, {})) thread.join();
  stopping_ = false;
}

void Copier::start(Transfer& transfer) {
  const std::size_t size = transfer.host.size;
  transfer.remaining = size;
  if (size == 0) return;
  follow_binding_now_and_then();
  prepare();
  const std::lock_guard guard{threads_mutex_};
  // On a single processor, another thread could only take turns with those that poll for it.
  const bool is_alone = threads_.empty() && service_processors() == 1;
  if (is_alone && size >= kQuickerByDriver && transfer.holes.empty()) {
    slots_.front()->leave_to_driver(transfer);
    return;
  }
  {
    const std::lock_guard queueing{queues_lock_};
    queues_.at(static_cast<std::size_t>(transfer.direction))
        .push_back({{&transfer, 0, size}, piece_size_for(size)});
    queued_bytes_ += size;
  }
  if (is_alone) {
    move_queued_pieces(0);
    return;
  }
  const std::size_t wanted =
      std::min({(queued_bytes_ / kSmallestPiece) + 1, most_threads(), slots_.size() / 2});
  ++alarm_;
  alarm_.notify_all();
  while (threads_.size() < wanted) {
    threads_.push_back(
        start_service_thread(Service::copier, [this, thread = threads_.size()] { serve(thread); }));
  }
}

std::optional<Copier::Piece> Copier::take_piece() {
  if (queued_bytes_ == 0) return std::nullopt;
  const std::lock_guard guard{queues_lock_};
  if (queued_bytes_ == 0) return std::nullopt;
  if (!queues_.at(turn_ ^ 1U).empty()) turn_ ^= 1U;
  auto& queue = queues_.at(turn_);
  auto& [rest, piece_size] = queue.front();
  // While many transfers are waiting, every thread has work, and larger pieces take fewer calls.
  piece_size = std::max(piece_size, piece_size_for(queued_bytes_));
  const Piece piece{rest.transfer, rest.offset, std::min(rest.size, piece_size)};
  rest.offset += piece.size;
  rest.size -= piece.size;
  if (rest.size == 0) queue.pop_front();
  queued_bytes_ -= piece.size;
  return piece;
}

bool Copier::wait_for_work() {
  const auto idle_since = Ticks::now();
  for (std::uint32_t seen = alarm_; queued_bytes_ == 0; seen = alarm_) {
    if (stopping_) return false;
    // A thread without a core to itself would only take time from the others.
    if (service_processors() > 2 && Ticks::now() - idle_since < kStaysAwake) {
      give_way();
    } else {
      alarm_.wait(seen);
    }
  }
  return true;
}

void Copier::move_queued_pieces(std::size_t thread) {
  const driver::Context::Current current{*context_};
  Slot* next = slots_[2 * thread].get();
  Slot* earlier = slots_[(2 * thread) + 1].get();
  do {
    if (const auto piece = take_piece()) next->begin(*piece);
    earlier->finish();
    std::swap(next, earlier);
  } while (earlier->busy() || queued_bytes_ != 0);
}

void Copier::serve(std::size_t thread) {
  const driver::Context::Current current{*context_};
  while (wait_for_work()) move_queued_pieces(thread);
}

}  // namespace funnel::memory
