// The kernels of the driver tests: PTX for NVIDIA's driver, and twins for the emulator.
#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <thread>

#include "calls.hpp"
#include "driver/emulator/emulator.hpp"

namespace funnel::test {

using Word = std::uint64_t;

/// Each kernel takes three words.
using Parameters = std::array<Word, 3>;

struct Kernels {
  /// (to, from, addend): *to = *from * 10 + addend. Chained, it spells out the order of launches.
  CUfunction append;
  /// (flag): returns once *flag is not 0.
  CUfunction gate;
  /// (counter): each thread adds 1.
  CUfunction count;
  /// The same, for blocks of at most 64 threads.
  CUfunction bounded;
};

// The gate gives up after five seconds, so that no failure can leave a GPU spinning.
inline constexpr const char* kPtx = R"(
.version 7.0
.target sm_70
.address_size 64
.visible .entry append(.param .u64 to, .param .u64 from, .param .u64 addend) {
  .reg .u64 %r<4>;
  ld.param.u64 %r0, [to];
  ld.param.u64 %r1, [from];
  ld.param.u64 %r2, [addend];
  ld.volatile.u64 %r3, [%r1];
  mad.lo.u64 %r3, %r3, 10, %r2;
  st.volatile.u64 [%r0], %r3;
  ret;
}
.visible .entry gate(.param .u64 flag, .param .u64 unused1, .param .u64 unused2) {
  .reg .u64 %r<4>;
  .reg .pred %closed;
  ld.param.u64 %r0, [flag];
  mov.u64 %r1, %globaltimer;
  add.u64 %r1, %r1, 5000000000;
again:
  ld.volatile.u64 %r2, [%r0];
  mov.u64 %r3, %globaltimer;
  setp.eq.u64 %closed, %r2, 0;
  setp.lt.and.u64 %closed, %r3, %r1, %closed;
  @%closed bra again;
  ret;
}
.visible .entry count(.param .u64 counter, .param .u64 unused1, .param .u64 unused2) {
  .reg .u64 %r0;
  ld.param.u64 %r0, [counter];
  red.add.u64 [%r0], 1;
  ret;
}
.visible .entry bounded(.param .u64 counter, .param .u64 unused1, .param .u64 unused2)
.maxntid 64, 1, 1 {
  .reg .u64 %r0;
  ld.param.u64 %r0, [counter];
  red.add.u64 [%r0], 1;
  ret;
}
)";

inline Parameters unpack(std::span<const std::byte> buffer) {
  Parameters parameters{};
  std::memcpy(parameters.data(), buffer.data(), sizeof parameters);
  return parameters;
}

inline Word& word_at(Word address) { return *std::bit_cast<Word*>(address); }

// Its accesses are atomic, because some tests leave out an edge on purpose.
inline void append_twin(emulator::Geometry, std::span<const std::byte> buffer) {
  const auto [to, from, addend] = unpack(buffer);
  std::atomic_ref{word_at(to)} = std::atomic_ref{word_at(from)} * 10 + addend;
}

inline Kernels register_twins() {
  using Buffer = std::span<const std::byte>;
  const auto gate = [](emulator::Geometry, Buffer buffer) {
    while (std::atomic_ref{word_at(unpack(buffer)[0])} == 0) std::this_thread::yield();
  };
  const auto count = [](emulator::Geometry geometry, Buffer buffer) {
    std::atomic_ref{word_at(unpack(buffer)[0])} += Word{geometry.blocks} * geometry.threads;
  };
  return {emulator::register_twin("append", append_twin), emulator::register_twin("gate", gate),
          emulator::register_twin("count", count),
          emulator::register_twin("bounded", count, {.most_threads = 64})};
}

}  // namespace funnel::test
