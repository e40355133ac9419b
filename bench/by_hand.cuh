// What the workloads that are written by hand in CUDA share.
#pragma once

#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <thread>

#include "timing.hpp"

#define CHECK(call)                                                       \
  do {                                                                    \
    if (const cudaError_t error = (call)) {                               \
      std::fprintf(stderr, "%s: %s\n", #call, cudaGetErrorString(error)); \
      std::exit(1);                                                       \
    }                                                                     \
  } while (0)

/// The median of five runs of `body`, each with a wait for the device.
inline double median_seconds(const std::function<void()>& body, int warm_ups = 1) {
  return funnel::bench::median_seconds({warm_ups, 5}, [&] {
    body();
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaGetLastError());
  });
}

inline void on_eight_threads(const std::function<void(int)>& body) {
  std::jthread threads[8];
  for (int t = 0; t < 8; ++t) threads[t] = std::jthread{body, t};
}
