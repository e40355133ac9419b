#include "model/fft.hpp"

#include <pocketfft_hdronly.h>

#include <complex>

namespace funnel::sar {

void transform_lines(std::span<Complex> lines, unsigned length, Transform transform) {
  if (transform == Transform::none) return;
  constexpr std::ptrdiff_t kBytes = sizeof(Complex);
  const pocketfft::stride_t strides{length * kBytes, kBytes};
  auto* const values = reinterpret_cast<std::complex<double>*>(lines.data());
  pocketfft::c2c({lines.size() / length, length}, strides, strides, {1},
                 transform == Transform::forward, values, values, 1.0);
}

}  // namespace funnel::sar
