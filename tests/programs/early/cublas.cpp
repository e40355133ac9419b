// The program `probe-early-cublas NAME` calls cuBLAS on the default stream between blocking
// kernels. It relies on each construct's having finished when it returns, as it would under LLVM
// alone.
#include <cublas_v2.h>

#include "witness.hpp"

namespace {

constexpr int kLength = 1000;
/// The kernels give each cell its index, plus a value that is the same for each.
double x[kLength];

void fill_slowly(double value) {
#pragma omp target teams distribute parallel for map(x)
  for (int i = 0; i < kLength; ++i) spin(5), x[i] = value + i;
}

void expect_sum(cublasHandle_t handle, const double* on_device, long each, long factor = 1) {
  double sum = 0;
  expect("cublasDasum", cublasDasum(handle, kLength, on_device, 1, &sum), CUBLAS_STATUS_SUCCESS);
  expect("the sum of what the kernel wrote", static_cast<long>(sum),
         factor * (each * kLength + kLength * (kLength - 1L) / 2));
}

void double_and_wait(cublasHandle_t handle, double* on_device, long each) {
  const double factor = 2;
  expect("cublasDscal", cublasDscal(handle, kLength, &factor, on_device, 1), CUBLAS_STATUS_SUCCESS);
  // This waits for the default stream, which LLVM's streams do not follow either.
  expect_sum(handle, on_device, each, 2);
}

void expect_cells(long each) {
  long right = 0;
#pragma omp target teams distribute parallel for map(x) reduction(+ : right)
  for (int i = 0; i < kLength; ++i) right += x[i] == static_cast<double>(each + 2L * i);
  expect("cells that cuBLAS has doubled", right, kLength);
}

/// `with_address` calls its argument with the device address of x.
void alternate(const std::function<void(const std::function<void(double*)>&)>& with_address) {
  // This kernel may return early, since cuBLAS has not started yet.
  fill_slowly(1);
  cublasHandle_t handle = nullptr;
  expect("cublasCreate", cublasCreate(&handle), CUBLAS_STATUS_SUCCESS);
  with_address([&](double* address) { expect_sum(handle, address, 1); });
  for (long round = 2; round < 12; ++round) {
    fill_slowly(static_cast<double>(round));
    with_address([&](double* address) { expect_sum(handle, address, round); });
    fill_slowly(static_cast<double>(round + 1));
    with_address([&](double* address) { double_and_wait(handle, address, round + 1); });
    expect_cells(2 * (round + 1));
  }
  cublasDestroy(handle);
}

PROBE(by_region) {
  alternate([](const auto& use) {
    double* address = x;
#pragma omp target data use_device_ptr(address)
    use(address);
  });
}

PROBE(by_kept_address) {
  auto* const address = static_cast<double*>(omp_get_mapped_ptr(x, 0));
  alternate([address](const auto& use) { use(address); });
}

}  // namespace

int main(int argc, char** argv) {
#pragma omp target data map(alloc : x)
  run_probe(argc, argv);
}
