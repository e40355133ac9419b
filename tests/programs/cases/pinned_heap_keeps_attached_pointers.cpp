// libomptarget uploads an attached pointer from a buffer that it frees when the construct returns.
// That holds when `operator new` hands out pinned (or managed) memory too.
// Path: slow_path_tasks == 0, blocking_constructs >= 7
#include <funnel/funnel.h>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <new>

#include "case.hpp"

namespace {

// Blocks of 512 bytes come from a pinned arena once there is one. The newest free block goes first.
constexpr std::size_t kBlock = 512, kBlocks = 4096;
char* arena;
void* free_list;
std::mutex guard;

void give_back(void* block) {
  const std::lock_guard lock{guard};
  std::memcpy(block, &free_list, sizeof free_list);
  free_list = block;
}

}  // namespace

#ifndef __NVPTX__
void* operator new(std::size_t size) {
  const std::lock_guard lock{guard};
  if (size != kBlock || free_list == nullptr) return std::malloc(size);
  void* const block = free_list;
  std::memcpy(&free_list, block, sizeof free_list);
  return block;
}

void operator delete(void* block) noexcept {
  const bool is_ours = arena != nullptr && block >= arena && block < arena + kBlock * kBlocks;
  is_ours ? give_back(block) : std::free(block);
}
void operator delete(void* block, std::size_t) noexcept { operator delete(block); }
#endif

struct Field {
  int* data;
};

/// With a mapper, Funnel cannot tell libomptarget's buffers from the program's data.
struct Mapped {
  int* data;
};
#pragma omp declare mapper(Mapped mapped) map(to : mapped) map(tofrom : mapped.data[ : 8])

int main() {
  arena = static_cast<char*>(funnel_pinned_alloc(kBlock * kBlocks));
  for (std::size_t i = 0; i < kBlocks; ++i) give_back(arena + (i * kBlock));

  // The construct that loads the image waits at each step.
#pragma omp target
  {
  }
  int values[8] = {};
  Field field{values};
  Mapped mapped{values};
  for (int round = 0; round < 3; ++round) {
#pragma omp target map(to : field) map(tofrom : field.data[ : 8])
    field.data[3] += 1;
#pragma omp target map(tofrom : mapped)
    mapped.data[4] += 1;
#pragma omp target nowait depend(inout : values) map(tofrom : mapped)
    mapped.data[5] += 1;
#pragma omp taskwait
  }
  for (const int index : {3, 4, 5}) expect("value", values[index], 3);
}
