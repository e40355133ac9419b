// `devices` prints how many devices there are, and then runs a region on each.
// `devices FUNCTION NUMBER` gives a device number to a function of Funnel's, and prints whether
// that has found a device.
#include <funnel/funnel.h>

#include <funnel/funnel.hpp>
#include <funnel/lane.hpp>
#include <string>
#include <string_view>

#include "case.hpp"

namespace {

void visit_devices() {
  const int count = omp_get_num_devices();
  std::printf("%d open\n", count);
  std::fflush(stdout);
  for (int device = 0; device < count; ++device) {
    int value = 1;
    for (int round = 0; round < 2; ++round) {
#pragma omp target device(device) map(tofrom : value)
      value += omp_is_initial_device() != 0 ? 0 : 1;
    }
    expect("value", value, 3);
    expect("a lane", funnel::lane(device) != omp_interop_none, true);
  }
  expect("a lane on the host", funnel::lane(count) != omp_interop_none, false);
  std::printf("%s\n", funnel::device_name().c_str());
}

bool finds_device(std::string_view function, int number) {
  if (function == "lane") return funnel::lane(number) != omp_interop_none;
  if (function == "funnel_lane") return funnel_lane(number) != nullptr;
  if (function == "funnel_lane_stream") return funnel_lane_stream(number) != nullptr;
  omp_set_default_device(number);
  if (function == "default_lane") return funnel::lane() != omp_interop_none;
  expect("a known function", function == "funnel_pinned_alloc", true);
  auto* const memory = static_cast<std::byte*>(funnel_pinned_alloc(1));
  const bool is_pinned = funnel::is_pinned({memory, 1});
  funnel_pinned_free(memory);
  return is_pinned;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc == 3) {
    std::puts(finds_device(argv[1], std::stoi(argv[2])) ? "device" : "host");
  } else {
    visit_devices();
  }
}
