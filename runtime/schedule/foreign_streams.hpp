// The streams that interop objects lend to the program.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <set>

#include "driver/context.hpp"

namespace funnel::schedule {

class ForeignStream {
 public:
  ForeignStream(const driver::Context& context, driver::Priority priority);

  [[nodiscard]] const driver::Context& context() const { return *context_; }
  [[nodiscard]] CUstream handle() const { return stream_.get(); }
  [[nodiscard]] driver::Priority priority() const { return priority_; }

  /// For dependences on the stream. No variable has this address, and no other stream ever.
  [[nodiscard]] std::uintptr_t address() const { return address_; }

  /// An event after the stream's work so far.
  [[nodiscard]] driver::Event mark() const;

  struct Bar {
    driver::Event earlier_work;
    std::uint32_t number;
  };

  /// A bar makes a stream wait for the host, without holding a host thread. It is a device-side
  /// wait for a counter in pinned memory, which `lift` raises. Later work on the stream starts when
  /// this bar, and all before it, have been lifted.
  ///
  /// While a bar stands, every call that waits for the whole device waits for it too: freeing
  /// memory and loading a kernel do. So whoever is to lift it must make no such call first.
  [[nodiscard]] Bar bar();
  void lift(const Bar& bar);
  /// Whether the stream waits for the host. No lane may then wait for the stream.
  [[nodiscard]] bool is_barred() const { return lifted_ != bars_; }
  [[nodiscard]] bool was_ever_barred() const { return bars_ != 0; }

 private:
  [[nodiscard]] std::atomic<std::uint32_t>& counter() const;

  const driver::Context* context_;
  driver::Priority priority_;
  driver::Stream stream_;
  std::uintptr_t address_;
  /// A thread may wait in the driver for this very stream while it bars it, so lifting has its own.
  std::mutex barring_;
  std::mutex lifting_;
  std::set<std::uint32_t> lifted_early_;
  /// Where the device reads `lifted_`.
  driver::PinnedMemory counter_{nullptr, nullptr};
  std::atomic<std::uint32_t> bars_ = 0;
  std::atomic<std::uint32_t> lifted_ = 0;
};

/// Creating a stream takes as long as ten launches, so those of destroyed objects are kept.
class ForeignStreams {
 public:
  explicit ForeignStreams(const driver::Context& context) : context_{&context} {}

  /// The stream comes back with its last owner, which makes no CUDA call.
  [[nodiscard]] std::shared_ptr<ForeignStream> take(driver::Priority priority);

 private:
  [[nodiscard]] std::unique_ptr<ForeignStream> take_returned(driver::Priority priority);

  const driver::Context* context_;
  std::mutex mutex_;
  /// The oldest first. They may still have work.
  std::deque<std::unique_ptr<ForeignStream>> returned_;
};

}  // namespace funnel::schedule
