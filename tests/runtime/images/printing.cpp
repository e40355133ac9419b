// Target regions that print in different ways, or not at all. Only their cubin is ever used.
#undef NDEBUG
#include <cassert>
#include <cstdio>

#pragma omp begin declare target
namespace {

[[gnu::noinline]] void report(int value) { std::printf("reported %d\n", value); }
[[gnu::noinline]] void pass_on(int value) { report(value + 1), report(value + 2); }
[[gnu::noinline]] void announce(int value) { std::printf("announced %d\n", value); }
[[gnu::noinline]] void halve(int& value) { value /= 2; }

}  // namespace
#pragma omp end declare target

using Function = void (*)(int);

extern "C" {

void prints_directly(int value) {
#pragma omp target
  std::printf("%d\n", value);
}

void prints_in_a_callee(int value) {
#pragma omp target
  pass_on(value);
}

// The pointer comes from another kernel, so that the compiler cannot make the call a direct one.
void takes_an_address(Function* function) {
#pragma omp target map(function[ : 1])
  function[0] = announce;
}

void prints_through_a_pointer(Function* function, int value) {
#pragma omp target map(function[ : 1])
  function[0](value);
}

void only_asserts(int value) {
#pragma omp target
  assert(value > 0);
}

void calls_a_quiet_function(int* values) {
#pragma omp target map(values[ : 1])
  halve(values[0]);
}

void only_computes(int* values, int count) {
#pragma omp target teams distribute parallel for map(values[ : count])
  for (int index = 0; index < count; ++index) values[index] += index;
}

}  // extern "C"
