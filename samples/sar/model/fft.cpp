#include "model/fft.hpp"

#include <algorithm>
#include <complex>
#include <concepts>
#include <utility>

namespace funnel::sar {
namespace {

/// What KISS FFT takes for a real number.
struct alignas(Fft::Values) Simd {
  using Vector = double __attribute__((ext_vector_type(Fft::kWidth)));

  Simd(double value = 0) : all(value) {}
  /// For the twiddle factors, which are the same in each slot.
  operator double() const { return all[0]; }

  Simd& operator+=(const Simd& other) { return all += other.all, *this; }
  Simd& operator-=(const Simd& other) { return all -= other.all, *this; }
  Simd& operator*=(const Simd& other) { return all *= other.all, *this; }

  friend Simd operator+(Simd a, const Simd& b) { return a += b; }
  friend Simd operator-(Simd a, const Simd& b) { return a -= b; }
  friend Simd operator-(Simd a) { return a.all = -a.all, a; }
  friend Simd operator*(Simd a, const Simd& b) { return a *= b; }
  friend Simd operator*(Simd a, double b) { return a *= b; }
  friend Simd operator*(std::size_t a, Simd b) { return b *= static_cast<double>(a); }

  Vector all;
};

// The library is recursive, so `target_clones` cannot reach into it. Each instruction set gets a
// copy of its own instead. The standard headers that it includes are all included above.
#ifdef __x86_64__
namespace avx512 {
#pragma clang attribute push(__attribute__((target("avx512f"))), apply_to = function)
#include <kissfft/kissfft.hh>
#pragma clang attribute pop
}  // namespace avx512

namespace avx2 {
#undef KISSFFT_CLASS_HH
#pragma clang attribute push(__attribute__((target("avx2,fma"))), apply_to = function)
#include <kissfft/kissfft.hh>
#pragma clang attribute pop
}  // namespace avx2
#endif

namespace baseline {
#undef KISSFFT_CLASS_HH
#include <kissfft/kissfft.hh>
}  // namespace baseline

template <template <typename> typename Plan>
auto planned(unsigned length, Transform transform) {
  using Number = std::complex<Simd>;
  static_assert(sizeof(Number) == sizeof(Fft::Values) && alignof(Number) == alignof(Fft::Values));
  return [plan = Plan<Simd>{length, transform == Transform::inverse}](const Fft::Values* input,
                                                                      Fft::Values* output) {
    plan.transform(reinterpret_cast<const Number*>(input), reinterpret_cast<Number*>(output));
  };
}

}  // namespace

Fft::Fft(unsigned length, Transform transform) : input_(length) {
  if (transform == Transform::none) return;
  output_.resize(length);
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f")) {
    run_ = planned<avx512::kissfft>(length, transform);
  } else if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    run_ = planned<avx2::kissfft>(length, transform);
  }
#endif
  if (!run_) run_ = planned<baseline::kissfft>(length, transform);
}

std::span<const Fft::Values> Fft::run() {
  if (!run_) return input_;
  run_(input_.data(), output_.data());
  return output_;
}

void Fft::run(std::span<Complex> lines) {
  const std::size_t length = input_.size();
  while (!lines.empty()) {
    const std::size_t count = std::min<std::size_t>(kWidth, lines.size() / length);
    for (unsigned slot = 0; slot < count; ++slot) {
      for (std::size_t i = 0; i < length; ++i) input_[i].set(slot, lines[slot * length + i]);
    }
    const auto output = run();
    for (unsigned slot = 0; slot < count; ++slot) {
      for (std::size_t i = 0; i < length; ++i) lines[slot * length + i] = output[i].get(slot);
    }
    lines = lines.subspan(count * length);
  }
}

}  // namespace funnel::sar
