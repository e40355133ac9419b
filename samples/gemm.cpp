// A target kernel, a cuBLAS product and another target kernel, in a loop with no host wait.
//
//   sample-gemm [SIZE [STEPS]]
#include <cublas_v2.h>
#include <omp.h>

#include <cstdio>
#include <cstdlib>
#include <funnel/funnel.hpp>
#include <vector>

namespace {

using Matrix = std::vector<double>;

// Whole numbers below this keep every product exact, in any order of summing.
constexpr int kModulus = 101;

void require(bool holds, const char* otherwise) {
  if (holds) return;
  std::fprintf(stderr, "sample-gemm: %s\n", otherwise);
  std::exit(2);
}

void step_on_cpu(Matrix& state, const Matrix& factor, std::size_t n, int step) {
  Matrix product(n * n);
  for (std::size_t column = 0; column < n; ++column) {
    for (std::size_t k = 0; k < n; ++k) {
      for (std::size_t row = 0; row < n; ++row) {
        product[column * n + row] += (state[k * n + row] + step % 7) * factor[column * n + k];
      }
    }
  }
  for (std::size_t i = 0; i < n * n; ++i) state[i] = static_cast<int>(product[i]) % kModulus;
}

/// Returns the seconds that a step took, once the first `warm_up` were over.
double steps_on_gpu(Matrix& state, const Matrix& factor, int n, int warm_up, int steps) {
  const int size = n * n;
  Matrix left(state.size()), product(state.size());
  double *x = state.data(), *a = left.data(), *c = product.data();
  const double* b = factor.data();
  const double one = 1, zero = 0;

  omp_interop_t object = omp_interop_none;
#pragma omp interop init(targetsync : object)
  auto* const stream =
      static_cast<cudaStream_t>(omp_get_interop_ptr(object, omp_ipr_targetsync, nullptr));
  cublasHandle_t blas = nullptr;
  require(cudaSetDevice(omp_get_default_device()) == cudaSuccess &&
              cublasCreate(&blas) == CUBLAS_STATUS_SUCCESS &&
              cublasSetStream(blas, stream) == CUBLAS_STATUS_SUCCESS,
          "cuBLAS does not start");
  // Stock LLVM 19 does not order a task after the stream, so the thread must wait for it. Stock
  // LLVM 22 aborts at `interop use` and `interop destroy`.
  const bool is_stock = funnel::mode() == funnel::Mode::off;
  const auto meet_stream = [&] {
    if (is_stock) {
#pragma omp taskwait depend(in : a[0]) depend(out : c[0])
      cudaStreamSynchronize(stream);
    } else {
#pragma omp interop use(object) nowait depend(in : a[0]) depend(out : c[0])
    }
  };

  double seconds = 0;
#pragma omp target data map(tofrom : x[ : size]) map(to : b[ : size]) \
    map(alloc : a[ : size], c[ : size])
  {
    const auto there = [](const double* host) {
      return static_cast<double*>(omp_get_mapped_ptr(host, omp_get_default_device()));
    };
    double *a_there = there(a), *b_there = there(b), *c_there = there(c);
    for (int step = 0; step < warm_up + steps; ++step) {
      if (step == warm_up) {
#pragma omp taskwait
        seconds = -omp_get_wtime();
      }
#pragma omp target teams distribute parallel for nowait depend(in : x[0]) depend(out : a[0])
      for (int i = 0; i < size; ++i) a[i] = x[i] + step % 7;

      meet_stream();
      require(cublasDgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, a_there, n, b_there, n,
                          &zero, c_there, n) == CUBLAS_STATUS_SUCCESS,
              "cublasDgemm failed");
      meet_stream();

#pragma omp target teams distribute parallel for nowait depend(in : c[0]) depend(out : x[0])
      for (int i = 0; i < size; ++i) x[i] = static_cast<int>(c[i]) % kModulus;
    }
#pragma omp taskwait
    seconds += omp_get_wtime();
  }
  cublasDestroy(blas);
  if (!is_stock) {
#pragma omp interop destroy(object)
  }
  return seconds / steps;
}

}  // namespace

int main(int argc, char** argv) {
  const int n = argc > 1 ? std::atoi(argv[1]) : 64;
  const int steps = argc > 2 ? std::atoi(argv[2]) : 2000;
  require(argc <= 3 && n >= 1 && n <= 4096 && steps >= 1 && steps <= 100'000'000,
          "usage: sample-gemm [SIZE from 1 to 4096 [STEPS from 1]]");
  require(omp_get_num_devices() > 0 && funnel::driver_kind() == funnel::DriverKind::nvidia,
          "cuBLAS needs an NVIDIA GPU, and does not run on the emulator");

  const auto order = static_cast<std::size_t>(n);
  Matrix state(order * order), factor(state.size());
  for (std::size_t i = 0; i < state.size(); ++i) {
    state[i] = static_cast<double>(i % kModulus);
    factor[i] = static_cast<double>(i * i % 13);
  }
  const int warm_up = 1 + steps / 10;
  Matrix want = state;
  for (int step = 0; step < warm_up + steps; ++step) step_on_cpu(want, factor, order, step);

  const double seconds = steps_on_gpu(state, factor, n, warm_up, steps);
  std::printf("gemm %.3f us/step %s\n", seconds * 1e6, state == want ? "ok" : "WRONG");
  return state == want ? 0 : 1;
}
