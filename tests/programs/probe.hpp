// A probe is a function that a test runs in a process of its own, as `PROGRAM NAME [WAY...]`.
#pragma once

#include <funnel/funnel.h>

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "case.hpp"

extern "C" void* llvm_omp_target_alloc_host(std::size_t size, int device);
extern "C" void llvm_omp_target_free_host(void* memory, int device);

using Action = std::function<void()>;
using Actions = std::map<std::string, Action>;

inline std::map<std::string, void (*)()> probes;
/// The words after the probe's name. They choose among its variants.
inline std::vector<std::string> probe_ways;

#define PROBE(name)                                                  \
  void name();                                                       \
  const bool name##_is_known = probes.emplace(#name, (name)).second; \
  void name()

inline void run_probe(int argc, char** argv) {
  expect("known probe", argc >= 2 && probes.contains(argv[1]), true);
  probe_ways.assign(argv + 2, argv + argc);
  probes.at(argv[1])();
}

/// A zero in pinned memory, which both the host and kernels can reach.
inline volatile int* new_flag() { return new (funnel_pinned_alloc(sizeof(int))) int{}; }
