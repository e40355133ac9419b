#pragma once

#include <cmath>

namespace funnel::sar {

/// Unlike `std::complex`, it is loaded in one piece, and a product does not look for infinities.
struct alignas(16) Complex {
  friend Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
  friend Complex operator*(Complex a, double b) { return {a.re * b, a.im * b}; }
  friend Complex operator*(Complex a, Complex b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
  }

  [[nodiscard]] double power() const { return re * re + im * im; }

  double re;
  double im;
};

inline Complex turn(double angle) { return {std::cos(angle), std::sin(angle)}; }

}  // namespace funnel::sar
