// Probes in which OpenMP shares a GPU with CUDA's runtime. They need NVIDIA's driver.
#include <cuda_runtime_api.h>
#include <unistd.h>

#include "foreign.hpp"

namespace {

constexpr std::size_t kGibibyte = std::size_t{1} << 30U;

std::size_t free_on_device() {
  std::size_t available = 0;
  std::size_t total = 0;
  expect("cudaMemGetInfo", cudaMemGetInfo(&available, &total), cudaSuccess);
  return available;
}

bool take_from_cuda(std::size_t bytes) {
  void* memory = nullptr;
  return cudaMalloc(&memory, bytes) == cudaSuccess;
}

PROBE(unmapping_beside_kernel) {
  for (const int count : {100, 1 << 16}) {
    std::vector<unsigned> first(count, 1), second(count, 2), result(count);
    unsigned *input = first.data(), *other = second.data(), *output = nullptr;
    expect("cudaMalloc", cudaMalloc(reinterpret_cast<void**>(&output), count * sizeof *output), 0);
    for (int round = 0; round < 3; ++round) {
#pragma omp target data map(to : input[ : count]) use_device_ptr(input)
      copy_late(count, output, input);
#pragma omp target teams distribute parallel for map(tofrom : other[ : count])
      for (int i = 0; i < count; ++i) other[i] += 1;
      cudaMemcpy(result.data(), output, count * sizeof *output, cudaMemcpyDeviceToHost);
      expect("values of the first mapping", std::ranges::count(result, 1U), count);
    }
  }
}

// Loading takes device memory, so it must come before the free memory is measured.
void load_device_code() {
#pragma omp target
  {
  }
}

void free_most_of_what_is_left() {
  load_device_code();
  expect("the ballast", take_from_cuda(free_on_device() - (5 * kGibibyte)), true);
  for (int round = 0; round < 3; ++round) omp_target_free(omp_target_alloc(4 * kGibibyte, 0), 0);
}

PROBE(freed_memory_serves_malloc) {
  free_most_of_what_is_left();
  expect("cudaMalloc", take_from_cuda(4 * kGibibyte), true);
}

// The array is freed by a task, so the pool still has it when the kernel needs its stacks.
PROBE(freed_memory_serves_stacks) {
  load_device_code();
  int index = getpid() % 7, found = -1;
  [[maybe_unused]] char* const array = static_cast<char*>(std::malloc(4 * kGibibyte));
  expect("the ballast", take_from_cuda(free_on_device() - (9 * kGibibyte / 2)), true);
#pragma omp target enter data nowait depend(inout : found) map(alloc : array[ : 4 * kGibibyte])
#pragma omp target exit data nowait depend(inout : found) map(release : array[ : 4 * kGibibyte])
#pragma omp target teams distribute parallel for nowait depend(inout : found) map(tofrom : found)
  for (int i = 0; i < 64; ++i) {
    volatile int table[2048];
    for (int j = 0; j < 2048; ++j) table[j] = j;
    if (i == 5) found = table[index];
  }
#pragma omp taskwait
  std::free(array);
  expect("the kernel's result", found, index);
}

void burst(long* cells, int width, int length) {
  for (int task = 0; task < width; ++task) {
#pragma omp target nowait depend(inout : cells[task])
    for (volatile int i = 0; i < length; i = i + 1) cells[task] += i & 1;
  }
#pragma omp taskwait
}

PROBE(full_device) {
  static long all[128];
#pragma omp target data map(tofrom : all)
  {
    burst(all, 1, 0);
    expect("the ballast", take_from_cuda(free_on_device() - (64 << 20)), true);
    while (take_from_cuda(2 << 20)) {
    }
    for (int round = 0; round < 4; ++round) {
      for (const int width : {5, 128, 77}) burst(all, width, 20'000);
    }
  }
  expect("the first cell", all[0], 12L * 10'000);
}

PROBE(capture_beside_tasks) {
  long value = 0;
  void* buffer = nullptr;
  cudaStream_t stream = nullptr;
  expect("cudaMalloc", cudaMalloc(&buffer, 256), cudaSuccess);
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
#pragma omp target data map(to : value)
  for (int round = 0; round < 6; ++round) {
#pragma omp target nowait depend(inout : value) map(alloc : value)
    for (volatile int i = 0; i < 300'000; i = i + 1) value += i & 1;
#pragma omp target update from(value) nowait depend(inout : value)
    cudaGraph_t graph = nullptr;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    cudaMemsetAsync(buffer, 0, 256, stream);
    usleep(500);
#pragma omp taskwait
    expect("the capture", cudaStreamEndCapture(stream, &graph), cudaSuccess);
  }
  expect("value", value, 6L * 150'000);
}

}  // namespace
