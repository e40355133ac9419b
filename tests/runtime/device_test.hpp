// The fixture of the runtime's tests: one emulated device, a pump, and commands to give them.
#pragma once

#include <gtest/gtest.h>

#include <cstring>
#include <deque>
#include <initializer_list>
#include <optional>
#include <set>
#include <vector>

#include "../driver/kernels.hpp"
#include "schedule/extent.hpp"
#include "spy.hpp"

namespace funnel::test {

using memory::Direction;
using memory::Route;
using schedule::Lane;
using schedule::Point;

template <typename Object>
CUdeviceptr address_of(const Object& object) {
  return reinterpret_cast<CUdeviceptr>(&object);
}

/// Reads a word that a kernel may be writing.
inline Word peek(Word& word) { return std::atomic_ref{word}; }

using Serials = std::set<Serial>;

inline Serials serials_of(const schedule::Points& points) {
  Serials serials;
  for (const Point point : points) serials.insert(point.serial);
  return serials;
}

/// The emulator's kernels reach any memory, so most tests give them words on the host.
class DeviceTest : public testing::Test {
 public:
  ~DeviceTest() override {
    for (Word& flag : gates_) open(flag);
    if (drains) pump.drain();
    pump.stop();
    emulator::stop();
  }

 protected:
  static constexpr std::size_t kDeviceMemory = 256 * kMiB;

  /// Without a seed the emulator runs the oldest work first.
  explicit DeviceTest(std::optional<std::uint64_t> seed = std::nullopt)
      : spy{emulator::start({.seed = seed, .memory = kDeviceMemory})} {}

  [[nodiscard]] schedule::KernelLaunch launch_of(CUfunction function, Parameters words) {
    return {{function, {}, {words.begin(), words.end()}}, &kernel, &estimate};
  }

  /// to = from * 10 + digit
  [[nodiscard]] schedule::KernelLaunch append(Word& to, const Word& from, Word digit) {
    return launch_of(kernels.append, {address_of(to), address_of(from), digit});
  }

  /// Kernels that wait at it end when it is opened.
  [[nodiscard]] Word& closed_gate() { return gates_.emplace_back(); }
  [[nodiscard]] schedule::KernelLaunch wait_at(Word& gate) {
    return launch_of(kernels.gate, {address_of(gate), 0, 0});
  }
  static void open(Word& gate) { std::atomic_ref{gate} = 1; }

  [[nodiscard]] schedule::TransferCommand transfer(Direction direction, Route route,
                                                   std::span<const std::byte> host,
                                                   CUdeviceptr there) {
    auto command = std::make_shared<memory::Transfer>();
    command->direction = direction;
    command->route = route;
    command->host = HostRange::of(host);
    command->device = there;
    if (route == Route::staged) command->staging = device.staging.take(host.size());
    if (route == Route::staged && direction == Direction::to_device) {
      std::memcpy(command->staging.get(), host.data(), host.size());
    }
    return command;
  }

  [[nodiscard]] schedule::TransferCommand transfer(Direction direction, Route route, Word& host,
                                                   const Word& there) {
    return transfer(direction, route, std::as_bytes(std::span{&host, 1}), address_of(there));
  }

  /// A zero in the device's own memory.
  [[nodiscard]] Word& device_word() {
    return word_at(device.memory.allocate(sizeof(Word)).address) = 0;
  }

  /// Queues a command, and sends it on its way in a batch of its own.
  static Point send(Lane& to, schedule::Command command, std::initializer_list<Point> after = {}) {
    const Point point = to.enqueue(std::move(command), after);
    to.flush();
    return point;
  }

  static void wait_for(Point point) { schedule::wait_for({&point, 1}); }

  /// Runs one more kernel to its end, so that older work which nothing holds back has had its turn.
  void let_free_work_run(Lane& on) { wait_for(send(on, append(spare_, spare_, 0))); }

  Spy spy;
  const Kernels kernels = register_twins();
  schedule::Kernel kernel{"test"};
  schedule::Estimate estimate;
  std::vector<Word> cells = std::vector<Word>(8192);
  schedule::Pump pump;
  schedule::Device device{spy.table, 0, pump};
  const driver::Context::Current current{device.context};
  /// False in a test that leaves work behind which will never run.
  bool drains = true;

 private:
  std::deque<Word> gates_;
  Word spare_ = 0;
};

}  // namespace funnel::test
