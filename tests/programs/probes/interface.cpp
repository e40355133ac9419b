// Probes of the public headers and of what a kernel sees.
#include <funnel/funnel.hpp>
#include <vector>

#include "chain.hpp"

namespace {

struct Holder {
  long count;
  long* cells;
};

PROBE(modes) {
  long cells[2] = {};
  Holder holder{0, cells};
  funnel::set_mode(funnel::Mode::off);
#pragma omp target enter data map(to : holder, holder.cells[ : 2])
  long rounds = 0;
  for (const auto mode : {funnel::Mode::per_thread, funnel::Mode::off, funnel::Mode::master_only,
                          funnel::Mode::per_thread}) {
    funnel::set_mode(mode);
    expect("mode", funnel::mode() == mode, true);
    const auto before = funnel::statistics().tasks;
    run_chain(50);
    expect("tasks counted", static_cast<long>(funnel::statistics().tasks - before),
           mode == funnel::Mode::off ? 0 : 50);
#pragma omp target map(alloc : holder)
    ++holder.count;
#pragma omp target update from(holder)
    expect("count", holder.count, ++rounds);
    expect("pointer that was attached while off", holder.cells == cells, true);
  }
}

void scale_twice(float* data, long size) {
  for (long i = 0; i < size; ++i) data[i] = static_cast<float>(i % 100);
  for (int round = 0; round < 2; ++round) {
#pragma omp target teams distribute parallel for nowait depend(inout : data[0]) \
    map(tofrom : data[ : size])
    for (long i = 0; i < size; ++i) data[i] *= 2;
  }
#pragma omp taskwait
  for (long i = 0; i < size; ++i) expect("element", static_cast<long>(data[i]), 4 * (i % 100));
}

PROBE(pinned) {
  constexpr long size = 1 << 20;
  static std::vector<float, funnel::PinnedAllocator<float>> outlives_main(size);
  scale_twice(outlives_main.data(), size);
  void* const from_llvm = llvm_omp_target_alloc_host(size * sizeof(float), 0);
  scale_twice(static_cast<float*>(from_llvm), size);
  llvm_omp_target_free_host(from_llvm, 0);
  void* const small = funnel_pinned_alloc(sizeof(float));
  scale_twice(static_cast<float*>(small), 1);
  funnel_pinned_free(small);
  funnel_pinned_free(nullptr);
  expect("too much", funnel_pinned_alloc(std::size_t{1} << 62U) == nullptr, true);
}

PROBE(copies_large_blocks) {
  constexpr std::size_t size = (9 << 20) + 3;
  const int device = omp_get_default_device(), host = omp_get_initial_device();
  std::vector<unsigned char> sent(size), received(size + 1, 7);
  for (std::size_t i = 0; i < size; ++i) sent[i] = static_cast<unsigned char>(i % 251);
  void* const memory = omp_target_alloc(size + 5, device);
  expect("upload", omp_target_memcpy(memory, sent.data(), size, 5, 0, device, host), 0);
  expect("download", omp_target_memcpy(received.data(), memory, size, 0, 5, host, device), 0);
  omp_target_free(memory, device);
  expect("the byte after the end", received.back(), 7);
  received.pop_back();
  expect("bytes", received == sent, true);
}

void report_shape(const char* kernel, long* shape) {
#pragma omp target update from(shape[ : 2])
  std::printf("%s %ld %ld\n", kernel, shape[0], shape[1]);
}

// Prints the grid and block of three kinds of kernel, and a sum that depends on them.
PROBE(geometry) {
  long storage[2] = {};
  long* shape = storage;
  double sum = 0;
#pragma omp target data map(alloc : shape[ : 2]) map(to : sum)
  for (const int limit : {0, 1, 96, 1024}) {
    for (const long trips :
         {1L, 33L, 3200L, 102399L, 102400L, 204801L, 409599L, 409600L, 900001L}) {
#pragma omp target teams distribute parallel for thread_limit(limit == 0 ? 128 : limit)
      for (long i = 0; i < trips; ++i) {
        if (i == 0) shape[0] = omp_get_num_teams(), shape[1] = omp_get_thread_limit();
      }
      report_shape("limited", shape);
#pragma omp target teams distribute num_teams(1 + limit % 7)
      for (long i = 0; i < trips; ++i) {
        if (i == 0) shape[0] = omp_get_num_teams(), shape[1] = omp_get_thread_limit();
      }
      report_shape("teams", shape);
#pragma omp target teams distribute parallel for reduction(+ : sum) map(tofrom : sum)
      for (long i = 0; i < trips; ++i) {
        if (i == 0) shape[0] = omp_get_num_teams(), shape[1] = omp_get_thread_limit();
        sum += 1.0 / static_cast<double>(i + 3);
      }
      report_shape("free", shape);
#pragma omp target update from(sum)
      std::printf("%a\n", sum);
    }
  }
}

PROBE(print) {
  [[maybe_unused]] char order;
  for (int round = 0; round < 40; ++round) {
    for (int step = 0; step < 2; ++step) {
#pragma omp target nowait depend(inout : order)
      printf("device %d.%d\n", round, step);
    }
#pragma omp taskwait
    std::printf("host %d\n", round);
  }
}

}  // namespace
