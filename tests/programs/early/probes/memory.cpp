// Probes of memory that the host can see, and of the routines for device memory.
#include <memory>

#include "probes.hpp"

extern "C" {
void* llvm_omp_target_alloc_shared(std::size_t size, int device);
void llvm_omp_target_free_shared(void* memory, int device);
}

namespace {

/// A construct is recorded first, and then runs from its plan.
constexpr int kRounds = 4;

// A kernel could find the address anywhere, so every construct blocks while the memory exists.
void hold_allocation(void* (*allocate)(std::size_t, int), void (*deallocate)(void*, int)) {
  Witness witness;
  void* const memory = allocate(8, 0);
  expect("allocated", memory != nullptr, true);
  witness.expect_blocked("blocked_by_host_memory");
  deallocate(memory, 0);
  witness.expect_early();
}

PROBE(host_allocation) { hold_allocation(llvm_omp_target_alloc_host, llvm_omp_target_free_host); }

PROBE(shared_allocation) {
  hold_allocation(llvm_omp_target_alloc_shared, llvm_omp_target_free_shared);
}

void store_by_pointer(int* to, int value) {
#pragma omp target
  {
    spin(5);
    if (to != nullptr) *to = value;
  }
}

void store_by_device_pointer(int* to, int value) {
#pragma omp target is_device_ptr(to)
  spin(5), *to = value;
}

void store_by_closure(int* to, int value) {
  const auto store = [to](int stored) {
    if (to != nullptr) *to = stored;
  };
#pragma omp target
  spin(5), store(value);
}

void store_by_plain_value(int* to, int value) {
#pragma omp target firstprivate(to)
  spin(5), *to = value;
}

void store_by_pointer_in_data(int* to, int value) {
  struct {
    int* cell;
  } view{to};
#pragma omp target map(to : view)
  spin(5), *view.cell = value;
}

void expect_stores_in(int* cell, void (*store)(int*, int)) {
  for (int round = 1; round <= kRounds; ++round) {
    expect_count("blocked_by_host_memory", 1, [&] { store(cell, round); });
    expect("what the kernel stored", *static_cast<volatile int*>(cell), round);
  }
}

/// The memory is pinned, so that a GPU can reach it.
void expect_stores_on_host(void (*store)(int*, int)) {
  expect_stores_in(static_cast<int*>(funnel_pinned_alloc(sizeof(int))), store);
}

/// Only some GPUs reach this memory, such as Grace Hopper's.
void expect_stores_in_ordinary_memory(void (*store)(int*, int)) {
  static int global = 0;
  int local = 0;
  const auto on_heap = std::make_unique<int>();
  for (int* const cell : {&global, &local, on_heap.get()}) expect_stores_in(cell, store);
}

PROBE(ordinary_memory) {
  expect_stores_in_ordinary_memory(store_by_pointer);
  expect_stores_in_ordinary_memory(store_by_closure);
}

PROBE(hidden_pointers) {
  for (const auto store :
       {store_by_device_pointer, store_by_plain_value, store_by_pointer_in_data}) {
    expect_stores_in_ordinary_memory(store);
  }
  // A construct without a kernel follows no pointer.
  static int data = 0;
  expect_count("early_returns", 1, [] {
#pragma omp target enter data map(to : data)
  });
}

void expect_early_stores(void (*store)(int*, int), int* to) {
  for (int round = 1; round <= kRounds; ++round) {
    expect_count("early_returns", 1, [&] { store(to, round); });
  }
}

// One construct gets each kind of pointer in turn, so a plan made for one kind meets the others.
void pointer_arguments(void (*store)(int*, int)) {
  int mapped = 0;
#pragma omp target data map(from : mapped)
  for (int pass = 0; pass < 2; ++pass) {
    expect_early_stores(store, &mapped);
    expect_stores_on_host(store);
    expect_early_stores(store, nullptr);
    expect_stores_on_host(store);
  }
  expect("what the kernel stored in mapped data", mapped, kRounds);
}

PROBE(unmapped_pointer) { pointer_arguments(store_by_pointer); }
PROBE(unmapped_pointer_first) { expect_stores_on_host(store_by_pointer); }
PROBE(captured_pointer) { pointer_arguments(store_by_closure); }

PROBE(pinned_device_pointer) {
  expect_early_stores(store_by_device_pointer, static_cast<int*>(omp_target_alloc(sizeof(int), 0)));
  expect_stores_on_host(store_by_device_pointer);
}

PROBE(copy_back) {
  for (int round = 1; round <= kRounds; ++round) {
    int value = 0;
    expect_count("blocked_by_copy_back", 1, [&] {
#pragma omp target map(from : value)
      spin(5), value = round;
    });
    expect("value", value, round);
  }
}

PROBE(memory_routines) {
  const int host = omp_get_initial_device(), last = omp_get_num_devices() - 1;
  int here = 0;
  void* const first = omp_target_alloc(sizeof here, 0);
  void* const second = omp_target_alloc(sizeof here, 0);
  void* const far = omp_target_alloc(sizeof here, last);
  Witness witness;
  const auto expect_copy_waits = [&](const char* what, void* to, int to_device, void* from,
                                     int from_device) {
    witness.expect_wait(what, [&] {
      expect(what, omp_target_memcpy(to, from, sizeof here, 0, 0, to_device, from_device), 0);
    });
  };
  expect_copy_waits("an upload", first, 0, &here, host);
  expect_copy_waits("a download", &here, host, first, 0);
  expect_copy_waits("a copy on the device", second, 0, first, 0);
  expect_copy_waits("a copy to the last device", far, last, first, 0);
  witness.expect_wait("a switch to LLVM's own launches", [] {
    funnel_set_mode(FUNNEL_MODE_OFF);
    Witness{}.launch(Kernel::quick);
  });
}

// For a device of 64 MiB, whose pool keeps 2 MiB.
PROBE(freed_memory) {
  static char data[16 << 20];
  Witness witness;
  const auto map = []([[maybe_unused]] int size) {
#pragma omp target enter data map(alloc : data[ : size])
  };
  const auto unmap = []([[maybe_unused]] int size, const char* counter) {
    expect_count(counter, 1, [&] {
#pragma omp target exit data map(delete : data[ : size])
    });
  };
  map(1024);
  witness.expect_no_wait("a small free", [&] { unmap(1024, "early_returns"); });
  map(sizeof data);
  witness.expect_wait("a large free", [&] { unmap(sizeof data, "blocked_by_freed_memory"); });
  witness.expect_early();
}

}  // namespace
