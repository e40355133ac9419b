#include "memory/copier.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "support/backoff.hpp"
#include "support/service_thread.hpp"

namespace funnel::memory {
namespace {

constexpr std::size_t kPiece = kMiB;

}  // namespace

std::size_t Copier::most_threads() { return std::clamp(service_processors() * 3 / 4, 1U, 12U); }

/// One piece in flight. A thread has two, and fills one while the device works on the other.
class Copier::Slot {
 public:
  explicit Slot(const driver::Context& context)
      : context_{&context},
        buffer_{context.allocate_pinned(kPiece)},
        stream_{context.create_stream()},
        done_{context.create_event()} {}

  [[nodiscard]] bool busy() const { return piece_.has_value(); }

  void begin(const Piece& piece) {
    const Transfer& transfer = *piece.transfer;
    const std::span bytes{buffer_.get(), piece.size};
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
    if (transfer->direction == Direction::to_host) transfer->land({buffer_.get(), size}, offset);
    transfer->remaining.fetch_sub(size);
  }

 private:
  const driver::Context* context_;
  driver::PinnedMemory buffer_;
  driver::Stream stream_;
  driver::Event done_;
  std::optional<Piece> piece_;
};

void Copier::stop() {
  std::unique_lock guard{mutex_};
  stopping_ = true;
  while (!threads_.empty()) {
    auto threads = std::exchange(threads_, {});
    guard.unlock();
    wanted_.notify_all();
    for (auto& thread : threads) thread.join();
    guard.lock();
  }
  stopping_ = false;
}

void Copier::start(Transfer& transfer) {
  const std::size_t pieces = (transfer.host.size + kPiece - 1) / kPiece;
  transfer.remaining = transfer.host.size;
  if (pieces == 0) return;
  {
    const std::lock_guard guard{mutex_};
    queues_.at(static_cast<std::size_t>(transfer.direction))
        .push_back({&transfer, 0, transfer.host.size});
    queued_pieces_ += pieces;
    while (threads_.size() < std::min(queued_pieces_, most_threads())) {
      threads_.push_back(start_service_thread("funnel-copier", [this] { serve(); }));
    }
  }
  for (std::size_t i = 0; i < std::min(pieces, most_threads()); ++i) wanted_.notify_one();
}

std::optional<Copier::Piece> Copier::next_piece(bool wait) {
  std::unique_lock guard{mutex_};
  if (wait) wanted_.wait(guard, [this] { return queued_pieces_ != 0 || stopping_; });
  if (queued_pieces_ == 0) return std::nullopt;
  if (!queues_.at(turn_ ^ 1U).empty()) turn_ ^= 1U;
  auto& queue = queues_.at(turn_);
  Piece& rest = queue.front();
  const Piece piece{rest.transfer, rest.offset, std::min(rest.size, kPiece)};
  rest.offset += piece.size;
  rest.size -= piece.size;
  if (rest.size == 0) queue.pop_front();
  --queued_pieces_;
  return piece;
}

void Copier::serve() {
  const driver::Context::Current current{*context_};
  std::array slots{Slot{*context_}, Slot{*context_}};
  for (std::size_t next = 0;; next ^= 1U) {
    Slot& earlier = slots.at(next ^ 1U);
    if (const auto piece = next_piece(!earlier.busy())) {
      slots.at(next).begin(*piece);
    } else if (!earlier.busy()) {
      return;
    }
    earlier.finish();
  }
}

}  // namespace funnel::memory
