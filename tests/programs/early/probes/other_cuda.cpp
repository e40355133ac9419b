// Probes of other code that uses the CUDA driver. They never call the driver, so its stand-in
// serves wherever NVIDIA's is not loaded.
#include <sys/times.h>
#include <unistd.h>

#include <atomic>
#include <thread>

#include "probes.hpp"

namespace {

constexpr const char* kDriver = "libcuda.so.1";
constexpr const char* kOtherCuda = "blocked_by_other_cuda";

int exposed[1];

void in_pointer_region(const Action& body) {
  [[maybe_unused]] int* pointer = exposed;
#pragma omp target data map(alloc : exposed) use_device_ptr(pointer)
  body();
}

void in_address_region(const Action& body) {
#pragma omp target data map(alloc : exposed) use_device_addr(exposed)
  body();
}

/// Each gives the program a device address, and then runs `body`.
std::map<std::string, void (*)(const Action& body)> ways_to_addresses() {
  return {{"use_device_ptr", in_pointer_region},
          {"use_device_addr", in_address_region},
          {"omp_get_mapped_ptr",
           [](const Action& body) {
#pragma omp target data map(alloc : exposed)
             {
               expect("mapped", omp_get_mapped_ptr(exposed, 0) != nullptr, true);
               body();
             }
           }},
          {"omp_target_alloc",
           [](const Action& body) {
             expect("allocated", omp_target_alloc(8, 0) != nullptr, true);
             body();
           }},
          {"use_device_ptr-while-off", [](const Action& body) {
             const funnel_mode mode = funnel_get_mode();
             funnel_set_mode(FUNNEL_MODE_OFF);
             in_pointer_region([&] {
               funnel_set_mode(mode);
               body();
             });
           }}};
}

// These users of the driver are Funnel's, the driver's own, or idle.
PROBE(no_other_cuda) {
  Mock{"libfunnel_kernels.so"}.open(kDriver);
  Mock{"libnvidia-mock.so"}.open(kDriver);
  const Mock idle{"libwith_cudart.so"}, mpi{"libmpi_mock.so"};
  Witness witness;
  for (const auto& [name, give] : ways_to_addresses()) give([&] { witness.expect_early(); });
  witness.expect_early();
}

/// The ways in which a library comes to use the driver. `name` is a mock that links nothing, and
/// the names of its variants begin with `prefix`.
Actions ways_to_driver(const std::string& name, const std::string& prefix) {
  return {{"opens-driver", [=] { Mock{name}.open(kDriver); }},
          {"links-driver", [=] { const Mock library{prefix + "with_driver.so"}; }},
          {"opens-cudart", [=] { Mock{name}.call("mock_open_and_start_cudart"); }},
          {"links-cudart", [=] { Mock{prefix + "with_cudart.so"}.call("mock_start_cudart"); }}};
}

// Such code can give kernels memory of its own, so no address needs to be out.
PROBE(program_uses_driver) {
  const Action arrive = ways_to_driver("libplain.so", "lib").at(probe_ways.at(0));
  Witness witness;
  witness.expect_wait("the arrival of other CUDA code", arrive);
  for (int round = 0; round < 2; ++round) witness.expect_blocked(kOtherCuda);
  // The statistics name this reason before one that lies in the construct.
  expect_count(kOtherCuda, 1, [] {
#pragma omp target map(from : exposed)
    exposed[0] = 1;
  });
}

PROBE(mpi_uses_driver) {
  const auto give_address = ways_to_addresses().at(probe_ways.at(1));
  ways_to_driver("libmpi_mock.so", "libmpi_").at(probe_ways.at(0))();
  Witness witness;
  witness.expect_early();
  give_address([&] {
    expect("the kernel has ended before an address is out", witness.has_ended(), true);
    witness.expect_blocked(kOtherCuda);
  });
  // The program may have kept the address.
  witness.expect_blocked(kOtherCuda);
}

PROBE(arrival_within_construct) {
  Witness witness;
  witness.expect_wait("a construct during which other CUDA code arrives", [] {
    expect_count(kOtherCuda, 1,
                 [] { interrupt_construct([] { const Mock library{"libwith_driver.so"}; }); });
  });
}

// Funnel cannot see the end of a dlopen. To it, one that has failed looks like one that is still
// loading, until a second has passed.
PROBE(opening_on_other_thread) {
  Witness witness;
  std::atomic<int> asked = 0, done = 0;
  std::thread opener{[&] {
    while (poll_until([&] { return asked != done; }), asked > 0) {
      expect("a missing library", dlopen(path_of_mock("none").c_str(), RTLD_LAZY) == nullptr, true);
      ++done;
    }
  }};
  witness.earn_early_return();
  // A busy machine may let that second pass, so there are several tries.
  while (funnel_statistic(kOtherCuda) == 0) {
    expect("constructs return early during an opening", ++asked > 5, false);
    poll_until([&] { return asked == done; });
    witness.launch(Kernel::quick);
  }
  asked = -1;
  opener.join();
  // Funnel's second is longer where the time-stamp counter is slow.
  usleep(2'500'000);
  witness.expect_early();
}

// The other thread holds the loader's lock and waits for this one, which must not need that lock.
PROBE(half_loaded_library) {
  static std::atomic<int> pauses = 0, resumed = 0;
  const Mock holder{"libcallback.so"};
  holder.call(
      "mock_set_callback", +[] {
        const int pause = ++pauses;
        poll_until([pause] { return resumed == pause; });
      });
  Witness witness;
  std::atomic<bool> go = false;
  std::thread opener{[&] {
    poll_until([&] { return go.load(); });
    const Mock library{"libinterrupted.so"};
  }};
  witness.earn_early_return();
  go = true;
  for (int pause = 1; pause <= 2; ++pause) {
    poll_until([pause] { return pauses == pause; });
    witness.expect_blocked(kOtherCuda);
    // This is the first call of that hook.
    tms used{};
    times(&used);
    resumed = pause;
  }
  opener.join();
  witness.expect_blocked(kOtherCuda);
}

// Each opening makes Funnel look at the libraries, while the other thread unloads one of them.
PROBE(unloading_on_other_thread) {
  Witness witness;
  std::atomic<bool> is_done = false;
  std::thread opener{[&] {
    for (int round = 0; round < 300; ++round) Mock{"libplain.so"}.close();
    is_done = true;
  }};
  while (!is_done) witness.launch(Kernel::quick);
  opener.join();
  witness.earn_early_return();
  witness.expect_wait("a clock", omp_get_wtime);
}

PROBE(associated_memory) {
  static int first, second;
  Witness witness;
  expect("associate",
         omp_target_associate_ptr(&first, omp_target_alloc(sizeof(int), 0), sizeof(int), 0, 0), 0);
  witness.expect_early();

  auto* const foreign = static_cast<int*>(funnel_pinned_alloc(sizeof(int)));
  *foreign = 0;
  expect("associate", omp_target_associate_ptr(&second, foreign, sizeof(int), 0, 0), 0);
  expect_count(kOtherCuda, 1, [] {
#pragma omp target map(second)
    spin(20), second = 5;
  });
  expect("what the kernel stored", *static_cast<volatile int*>(foreign), 5);
}

PROBE(interop_waits) {
  omp_interop_t object = omp_interop_none;
#pragma omp interop init(targetsync : object)
  Witness witness;
  witness.expect_wait("an interop construct", [&] {
#pragma omp interop use(object)
  });
  witness.expect_wait("an interop construct behind an event", [&] {
    [[maybe_unused]] char order;
    omp_event_handle_t go{};
#pragma omp task detach(go) depend(out : order)
    {
    }
    expect_count("interop_bars", 1, [&] {
#pragma omp interop use(object) nowait depend(in : order)
    });
    omp_fulfill_event(go);
#pragma omp taskwait
  });
  witness.expect_wait_on_other_thread("an interop construct with nowait", [&] {
#pragma omp interop use(object) nowait
#pragma omp taskwait
  });
#pragma omp interop destroy(object)
}

// For FUNNEL_EARLY_RETURN=on.
PROBE(ordered_by_regions) {
  const Mock library{"libwith_driver.so"};
  Witness witness;
  // The end of a region that began while Funnel was off must not upset the count of open ones.
  ways_to_addresses().at("use_device_ptr-while-off")([] {});
  for (const auto in_region : {in_pointer_region, in_address_region, in_pointer_region}) {
    witness.expect_early();
    in_region([&] {
      expect("the kernel has ended within the region", witness.has_ended(), true);
      in_pointer_region([] {});
      witness.expect_blocked(kOtherCuda);
    });
  }
  witness.expect_wait("a clock", omp_get_wtime);
}

}  // namespace
