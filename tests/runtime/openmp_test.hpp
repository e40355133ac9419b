// The fixture of the tests that run order/ and capture/ between the fakes of fake/.
#pragma once

#include <gtest/gtest.h>

#include <array>
#include <atomic>
#include <chrono>
#include <thread>

#include "../driver/kernels.hpp"
#include "fake/directives.hpp"
#include "fake/process.hpp"
#include "fake/target.hpp"

namespace funnel::test {

using depend::in;
using depend::inout;
using fake::Arguments;
using fake::Region;

/// Holds up a kernel or a thread until the test opens it.
class Latch {
 public:
  void open() { is_open_ = true; }
  [[nodiscard]] bool is_open() const { return is_open_; }

  /// A test that would hang here fails instead.
  void wait() {
    wait_at_most(std::chrono::seconds{30}, [&] { return is_open(); });
    EXPECT_TRUE(is_open_.exchange(true)) << "whatever was to open the latch is waiting for it";
  }

 private:
  std::atomic<bool> is_open_ = false;
};

/// Gives work that fails to wait for the caller the time to get ahead of it.
inline void dawdle() { std::this_thread::sleep_for(std::chrono::milliseconds{3}); }

/// (word, digit, latch): dawdles, or waits at the latch if there is one, and appends a decimal
/// digit to the word. A chain of these spells out its order.
inline const Region kAppend{[](Arguments arguments) {
  if (auto* const latch = arguments.pointer<Latch>(2)) {
    latch->wait();
  } else {
    dawdle();
  }
  Word& word = *arguments.pointer(0);
  word = (10 * word) + arguments.value(1);
}};

/// (to, from): copies a word at once.
inline const Region kCopy{
    [](Arguments arguments) { *arguments.pointer(0) = *arguments.pointer(1); }};

/// (word, term): adds at once.
inline const Region kAdd{[](Arguments arguments) { *arguments.pointer(0) += arguments.value(1); }};

/// (sum, term): adds by way of the buffer of a teams reduction. Two launches that share the buffer
/// at the same time mix up their terms.
inline const Region kReduce{[](Arguments arguments) {
                              *arguments.reduction_buffer() = arguments.value(1);
                              std::this_thread::sleep_for(std::chrono::microseconds{300});
                              *arguments.pointer(0) += *arguments.reduction_buffer();
                            },
                            {.reduction_size = sizeof(Word)}};

/// A struct with a pointer to attach.
struct Holder {
  Word before = 0;
  Word* target = nullptr;
  Word after = 0;
};

/// (holder): appends the digit `before` to the target, and then copies that to `after`.
inline const Region kAppendToTarget{[](Arguments arguments) {
  dawdle();
  Holder& holder = *arguments.pointer<Holder>(0);
  holder.after = *holder.target = (10 * *holder.target) + holder.before;
}};

/// The mapper `map(holder, holder.target[:1])`.
inline void map_holder(llvm::MapperState* state, HostAddress /*base*/, HostAddress begin,
                       std::size_t /*size*/, llvm::MapType type, const llvm::MapName* /*name*/) {
  const Holder& holder = *reinterpret_cast<const Holder*>(begin);
  const std::uint64_t motion = type.bits & (llvm::MapType::kTo | llvm::MapType::kFrom);
  map::push(state, map::alloc(holder));
  map::push(state, map::alloc(holder).with(motion).member_of(0));
  map::push(state, map::alloc(*holder.target).with(motion).behind(holder.target).member_of(0));
}

/// The image has been loaded when a test starts, and the plain target task has had its first run.
/// `--gtest_random_seed=N` gives the emulator another seed.
class OpenMpTest : public testing::Test {
 protected:
  explicit OpenMpTest(fake::ProcessOptions options = {}) : process{seeded(options)} {
    for (int device = 0; device < options.devices; ++device) {
      omp::enter_data({}).on_device(device).nowait();
    }
    omp::taskwait();
    restart_counts();
  }

  /// What has been counted since the test began, or since `restart_counts`.
  [[nodiscard]] std::uint64_t count(Counter counter) {
    return process.count(counter) - counted_before_.at(static_cast<std::size_t>(counter));
  }

  void restart_counts() {
    for (std::size_t index = 0; index < counted_before_.size(); ++index) {
      counted_before_.at(index) = process.count(static_cast<Counter>(index));
    }
  }

  /// How many constructs reach libomptarget during `action`.
  std::size_t constructs_in(const omp::Body& action) {
    const std::size_t before = libomptarget.constructs();
    action();
    return libomptarget.constructs() - before;
  }

  /// Sends the thread's commands off, and opens the latch once any that fail to wait have run.
  void open_latch_late() {
    process.threads->current().flush();
    dawdle();
    latch.open();
  }

  /// Lets the held tasks run, and waits for them.
  void finish_tasks() {
    latch.open();
    omp::taskwait();
  }

  /// Runs `body` on a thread whose tasks stay queued until `latch` is opened.
  [[nodiscard]] std::jthread queue_on_another_thread(const omp::Body& body) {
    std::jthread thread{[this, body] {
      body();
      process.threads->current().flush();
      second_latch.open();
      omp::taskwait();
    }};
    second_latch.wait();
    return thread;
  }

  /// Opens the latch after a while, for a test whose own thread is to wait until then.
  [[nodiscard]] std::jthread open_latch_soon() {
    return std::jthread{[this] {
      for (int times = 0; times < 10; ++times) dawdle();
      latch.open();
    }};
  }

  /// A target region that appends a digit to the item's word.
  [[nodiscard]] static omp::Directive append(const map::Item& item, Word digit,
                                             const Latch* latch = nullptr) {
    return omp::target(kAppend, {item, map::value(digit), map::value(host_address(latch))});
  }

  /// The same as a task that maps the word `tofrom`, and has it as an `inout` dependence.
  static void append_task(Word& word, Word digit, const Latch* latch = nullptr) {
    append(map::tofrom(word), digit, latch).nowait({depend::inout(word)});
  }

  /// Thread 0 of a team of two runs the body. Thread 1 runs no task until the latch is opened.
  static void with_other_thread_at(Latch& held_by, const omp::Body& body) {
    omp::parallel(2, [&] { fake::libomp::thread_number() == 0 ? body() : held_by.wait(); });
  }

  /// A zero in pinned memory, which the emulator frees when it is started again.
  template <typename Object = Word>
  [[nodiscard]] Object& pinned() {
    return *new (answer_of(libomptarget.driver().mem_host_alloc, sizeof(Object), 0)) Object{};
  }

  /// Where a word is on the device. libomptarget may not have been told of its mapping yet.
  [[nodiscard]] CUdeviceptr device_address(const Word& word) {
    const HostAddress address = host_address(&word);
    capture::Mappings& mappings = process.platform->target(0)->mappings;
    const std::lock_guard guard{mappings.lock};
    const capture::Mapping* const mapping = mappings.find({address, sizeof word});
    return mapping != nullptr && mapping->is_deferred ? mapping->address_of(address)
                                                      : libomptarget.mapped_address(address, 0);
  }

  /// The device's copy of a mapped word, once all queued work has finished.
  [[nodiscard]] Word on_device(const Word& word) {
    process.pump.drain();
    return word_at(device_address(word));
  }

  // These outlive the process, and so any work that a failed test leaves behind.
  Latch latch;
  Latch second_latch;
  Word x = 0;
  Word y = 0;
  Word z = 0;

  fake::Process process;
  fake::Libomptarget& libomptarget = *process.libomptarget;

 private:
  [[nodiscard]] static fake::ProcessOptions seeded(fake::ProcessOptions options) {
    options.seed += static_cast<std::uint64_t>(GTEST_FLAG_GET(random_seed));
    return options;
  }

  std::array<std::uint64_t, kCounterNames.size()> counted_before_{};
};

/// The same fixture in a process with other options.
template <typename Fixture, fake::ProcessOptions kOptions>
struct With : Fixture {
  With() : Fixture{kOptions} {}
};

}  // namespace funnel::test
