// Each kernel of a long run sees the closure that it was given, though their uploads are joined.
//
// Path: slow_path_tasks == 0, joined_copies >= 1
#include <array>

#include "case.hpp"

namespace {

template <typename Body>
void on_device(Body body) {
#pragma omp target firstprivate(body)
  body();
}

template <std::size_t kCount>
void mix(unsigned long* device_hash, unsigned long& wanted, unsigned long first) {
  std::array<unsigned long, kCount> terms{};
  for (unsigned long& term : terms) wanted = (31 * wanted) + (term = first++);
  on_device([=]() mutable {
    for (unsigned long& term : terms) *device_hash = (31 * *device_hash) + term, term = 0;
  });
}

}  // namespace

int main() {
  unsigned long hash = 0, wanted = 0;
#pragma omp target data map(tofrom : hash)
  {
    auto* const address =
        static_cast<unsigned long*>(omp_get_mapped_ptr(&hash, omp_get_default_device()));
    for (unsigned long step = 0; step < 1500; ++step) {
      mix<1>(address, wanted, step);
      mix<4>(address, wanted, step);
      if (step % 7 == 0) mix<40>(address, wanted, step);
      if (step % 400 == 0) {
#pragma omp target update from(hash)
        expect("on the way", hash == wanted, true);
      }
    }
  }
  expect("at the end", hash == wanted, true);
}
