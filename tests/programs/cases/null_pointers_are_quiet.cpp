// A null pointer, such as the data of an empty vector, may stand wherever a pointer can. It stays
// null, and nothing is printed.
//
// Path: slow_path_tasks == 0, plan_hits >= 9
#include "case.hpp"
#include "error_log.hpp"

namespace {

struct Bag {
  int count;
  int* items;
};
#pragma omp declare mapper(whole : Bag bag) map(bag, bag.items[ : bag.count])

/// Returns how many times the pointer was seen to be null.
int count_nulls(int* absent, int size) {
  int nulls = 0;
  Bag bag{size, absent};
  const auto is_null = [absent] { return absent == nullptr ? 1 : 0; };
#pragma omp target data map(tofrom : nulls) map(to : absent[ : size])
  {
#pragma omp target map(nulls)
    nulls += absent == nullptr ? 1 : 0;
#pragma omp target nowait map(nulls, absent[ : size])
    nulls += absent == nullptr ? 1 : 0;
#pragma omp taskwait
#pragma omp target map(nulls, bag.items[ : size])
    nulls += bag.items == nullptr ? 1 : 0;
#pragma omp target map(nulls) map(mapper(whole), tofrom : bag)
    nulls += bag.items == nullptr ? 1 : 0;
#pragma omp target map(nulls)
    nulls += is_null();
#pragma omp target update to(absent[ : size])
#pragma omp target update from(absent[ : size]) nowait
#pragma omp taskwait
  }
#pragma omp target enter data nowait map(to : bag, bag.items[ : size], absent[ : size])
#pragma omp taskwait
#pragma omp target exit data map(from : bag, bag.items[ : size], absent[ : size])
#pragma omp target enter data map(mapper(whole), to : bag)
#pragma omp target exit data map(mapper(whole), from : bag)
  nulls += bag.items == nullptr ? 1 : 0;
#pragma omp target data map(to : size) use_device_ptr(absent)
  nulls += absent == nullptr ? 1 : 0;

  const int device = omp_get_default_device();
  nulls += omp_get_mapped_ptr(absent, device) == nullptr ? 1 : 0;
  return nulls + (omp_target_is_present(absent, device) == 0 ? 1 : 0);
}

}  // namespace

int main() {
  int nulls = 0;
  const std::string errors = errors_of([&] {
    for (int round = 0; round < 4; ++round) nulls += count_nulls(nullptr, 0);
  });
  expect(("bytes in '" + errors + "'").c_str(), std::ssize(errors), 0);
  expect("null pointers", nulls, 4L * 9);
}
