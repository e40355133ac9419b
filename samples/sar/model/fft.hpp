// KISS FFT, with a transform in each slot of the CPU's vector registers.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "model/complex.hpp"

namespace funnel::sar {

/// Neither direction divides by the length.
enum class Transform : std::uint8_t { none, forward, inverse };

/// One thread at a time may use it.
class Fft {
 public:
  static constexpr unsigned kWidth = 8;

  /// The values of all slots at one index.
  struct alignas(64) Values {
    [[nodiscard]] Complex get(unsigned slot) const { return {re[slot], im[slot]}; }
    void set(unsigned slot, Complex value) {
      re[slot] = value.re;
      im[slot] = value.im;
    }

    double re[kWidth];
    double im[kWidth];
  };

  Fft(unsigned length, Transform transform);

  [[nodiscard]] std::span<Values> input() { return input_; }
  std::span<const Values> run();

  /// Transforms, in place, lines that follow each other.
  void run(std::span<Complex> lines);

 private:
  std::vector<Values> input_;
  std::vector<Values> output_;
  std::function<void(const Values*, Values*)> run_;
};

}  // namespace funnel::sar
