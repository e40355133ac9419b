// The one stream for a device's large uploads from pinned memory.
#pragma once

#include <cstddef>
#include <mutex>
#include <span>

#include "driver/context.hpp"
#include "support/bytes.hpp"

namespace funnel::schedule {

/// Streams share a few hardware queues, each of which runs in order. Uploads on many streams end in
/// another order than they were submitted, so a kernel whose data is late blocks those behind it,
/// and the copies back start late. On one stream they end in order, and the link is shared anyway.
class UploadStream {
 public:
  static constexpr std::size_t kSmallest = 512 * kKiB;

  explicit UploadStream(const driver::Context& context) : context_{&context} {}

  /// Uploads at once, and makes `follower` wait for that. If the device was too full for the
  /// stream, `follower` does the upload itself.
  void upload(CUdeviceptr to, std::span<const std::byte> from, CUstream follower) {
    const std::lock_guard guard{mutex_};
    if (!done_) {
      stream_ = context_->try_create_stream();
      done_ = context_->create_event();
    }
    if (!stream_) {
      context_->upload(to, from, follower);
      return;
    }
    context_->upload(to, from, stream_.get());
    context_->record(done_.get(), stream_.get());
    context_->wait(follower, done_.get());
  }

 private:
  const driver::Context* context_;
  std::mutex mutex_;
  driver::Stream stream_{nullptr, nullptr};
  driver::Event done_{nullptr, nullptr};
};

}  // namespace funnel::schedule
