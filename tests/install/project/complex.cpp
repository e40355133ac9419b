// Stock clang 19 and 22 cannot compile this as C++20.
#include <complex>

static_assert(std::norm(std::conj(std::complex<double>{3, 4})) == 25);

int main() {
  std::complex<double> z{3, 4};
#pragma omp target map(z)
  z = std::sqrt(z * std::conj(z)) + std::norm(z);
  return std::abs(z - 30.0) < 1e-9 ? 0 : 1;
}
