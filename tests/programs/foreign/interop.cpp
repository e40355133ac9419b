#include <cuda_runtime_api.h>

#include <atomic>
#include <cmath>
#include <cstring>
#include <funnel/funnel.hpp>
#include <memory>
#include <span>

#include "foreign.hpp"

#ifdef HAS_CUFFT
#include <cufft.h>
#endif

namespace {

cudaStream_t stream_of(omp_interop_t object) {
  return static_cast<cudaStream_t>(omp_get_interop_ptr(object, omp_ipr_targetsync, nullptr));
}

template <typename T>
T* device_address(T* host) {
  return static_cast<T*>(omp_get_mapped_ptr(host, omp_get_default_device()));
}

PROBE(properties) {
  const int last = omp_get_num_devices() - 1;
  omp_interop_t object = omp_interop_none, other = omp_interop_none;
#pragma omp interop init(targetsync : object) device(last)
#pragma omp interop init(target, targetsync : other) device(last)
  int code = 99;
  const auto number = [&](auto property) { return omp_get_interop_int(object, property, &code); };
  const auto pointer = [&](auto property) { return omp_get_interop_ptr(object, property, &code); };
  const auto text = [&](auto property) { return omp_get_interop_str(object, property, &code); };
  expect("runtime", number(omp_ipr_fr_id), omp_ifr_cuda);
  expect("its code", code, omp_irc_success);
  expect("its name", std::strcmp(text(omp_ipr_fr_name), "cuda"), 0);
  expect("vendor", number(omp_ipr_vendor), 11);
  expect("its name", std::strcmp(text(omp_ipr_vendor_name), "nvidia"), 0);
  expect("device number", number(omp_ipr_device_num), last);
  expect("device", number(omp_ipr_device), last);
  expect("context", pointer(omp_ipr_device_context) != nullptr, true);
  expect("one context",
         pointer(omp_ipr_device_context) ==
             omp_get_interop_ptr(other, omp_ipr_device_context, nullptr),
         true);
  expect("streams", stream_of(object) && stream_of(other) && stream_of(object) != stream_of(other),
         true);

  const auto code_after = [&](auto /*answer*/) { return code; };
  expect("platform", code_after(pointer(omp_ipr_platform)), omp_irc_no_value);
  expect("a pointer", code_after(number(omp_ipr_targetsync)), omp_irc_type_ptr);
  expect("a string", code_after(pointer(omp_ipr_fr_name)), omp_irc_type_str);
  expect("an integer", code_after(text(omp_ipr_vendor)), omp_irc_type_int);
  expect("unknown", code_after(number(static_cast<omp_interop_property_t>(5))),
         omp_irc_out_of_range);
  expect("name", std::strcmp(omp_get_interop_name(object, omp_ipr_targetsync), "targetsync"), 0);
  expect("type", std::strcmp(omp_get_interop_type_desc(object, omp_ipr_device_num), "int"), 0);
  expect("text", std::strcmp(omp_get_interop_rc_desc(object, omp_irc_success), "success"), 0);
  expect("extra properties", omp_get_num_interop_properties(object), 0);
#pragma omp interop destroy(object) device(last)
#pragma omp interop destroy(other) device(last)
  expect("destroyed", object == omp_interop_none, true);
}

// The host has no interop. Its constructs still order their neighbours.
PROBE(none) {
  int value = 0, link = 0, code = 0;
  omp_interop_t object = &value;
  const int host = omp_get_initial_device();
#pragma omp target nowait depend(out : value) map(from : value)
  value = 7;
#pragma omp interop init(targetsync : object) device(host) nowait depend(in : value) \
    depend(out : link)
  expect("object", object == omp_interop_none, true);
  expect("stream", omp_get_interop_ptr(object, omp_ipr_targetsync, &code) == nullptr, true);
  expect("code", code, omp_irc_empty);
#pragma omp interop use(object) device(host) depend(in : link)
  expect("value", value, 7);
#pragma omp interop destroy(object) device(host)
}

// Only the object's stream orders these launches.
PROBE(stream_order) {
  Tracked tracked;
  unsigned* const x = tracked.data();
  for (unsigned round = 0; round < 20; ++round) {
    omp_interop_t object = omp_interop_none;
    tracked.step_by_pragma(round);
#pragma omp interop init(targetsync : object) nowait depend(inout : x[0])
    for (unsigned step = 0; step < 3; ++step) {
      funnel::launch(object, triple, kGrid, kLength, funnel::mapped(x, kLength),
                     tracked.step(step));
    }
#pragma omp interop destroy(object) nowait depend(inout : x[0])
  }
  tracked.unmap_and_check();
}

// The kernel ends only when the thread has passed all three constructs.
PROBE(no_host_wait) {
  volatile int* const flag = new_flag();
  Tracked tracked;
  [[maybe_unused]] unsigned* const x = tracked.data();
  for (int round = 0; round < 4; ++round) {
    omp_interop_t object = omp_interop_none;
#pragma omp target nowait depend(inout : x[0]) is_device_ptr(flag)
    while (*flag < round) {
    }
#pragma omp interop init(targetsync : object) nowait depend(inout : x[0])
#pragma omp interop use(object) nowait depend(inout : x[0])
#pragma omp interop destroy(object) nowait depend(inout : x[0])
    tracked.step_by_pragma(1);
    *flag = round;
#pragma omp taskwait
  }
  tracked.unmap_and_check();
}

/// The stream's work follows a host task, which `is_detached` or not.
template <typename Work>
void behind_host_task(bool is_detached, Work on_stream) {
  Tracked tracked;
  unsigned* const x = tracked.data();
  omp_interop_t object = omp_interop_none;
#pragma omp interop init(targetsync : object)
  on_stream(object, tracked);
#pragma omp interop use(object) depend(inout : x[0])
  const auto on_host = [x] {
    spin(2);
#pragma omp target teams distribute parallel for
    for (int i = 0; i < kLength; ++i) x[i] = 3 * x[i] + 5;
  };
  on_host();
  tracked.step(5);
#pragma omp parallel num_threads(2)
#pragma omp single
  {
    omp_event_handle_t event{};
    tracked.step(5);
    if (is_detached) {
#pragma omp task depend(inout : x[0]) detach(event)
      spin(0);
    } else {
#pragma omp task depend(inout : x[0])
      on_host();
    }
#pragma omp interop use(object) nowait depend(inout : x[0])
    on_stream(object, tracked);
#pragma omp interop destroy(object) nowait depend(inout : x[0])
    tracked.step_by_pragma(1);
    if (is_detached) {
      on_host();
      omp_fulfill_event(event);
    }
  }
  tracked.unmap_and_check();
}

// The first object's work ends only after that of a later one, which may have its address.
PROBE(successive_objects) {
  auto* const flag = static_cast<int*>(funnel_pinned_alloc(sizeof(int)));
  Tracked tracked;
  for (const int start : {1, 0}) {
    std::atomic_ref{* flag} = start;
    omp_interop_t object = omp_interop_none;
#pragma omp interop init(targetsync : object)
    funnel::launch(object, await, {1, 1}, funnel::on_device(flag));
#pragma omp interop destroy(object) nowait
#pragma omp interop init(targetsync : object)
    tracked.step_by_launch(1, object);
#pragma omp interop destroy(object)
    std::atomic_ref{* flag} = 1;
#pragma omp taskwait
  }
  tracked.unmap_and_check();
}

void on_host_memory(omp_interop_t object, Tracked& tracked) {
  if (funnel::driver_kind() == funnel::DriverKind::emulator) {
    funnel::launch(object, triple, kGrid, kLength, funnel::on_device(tracked.data()),
                   tracked.step(2));
    return;
  }
  tracked.step(2);
  const cudaHostFn_t step = [](void* data) {
    for (unsigned& value : std::span{static_cast<unsigned*>(data), kLength}) value = 3 * value + 2;
  };
  expect("host function", cudaLaunchHostFunc(stream_of(object), step, tracked.data()), cudaSuccess);
}

// Stream work changes pageable memory, between a copy back and an upload of it.
PROBE(host_memory) {
  Tracked tracked;
  [[maybe_unused]] unsigned* const x = tracked.data();
  [[maybe_unused]] char link = 0;
  omp_interop_t object = omp_interop_none;
#pragma omp interop init(targetsync : object)
  for (unsigned round = 0; round < 20; ++round) {
    tracked.step_by_pragma(round);
#pragma omp target update from(x[ : kLength]) nowait depend(inout : x[0], link)
#pragma omp interop use(object) nowait depend(inout : link)
    on_host_memory(object, tracked);
#pragma omp interop use(object) nowait depend(inout : link)
    if (round % 2 == 0) {
#pragma omp target nowait depend(inout : link)
      {
      }
    }
#pragma omp target update to(x[ : kLength]) nowait depend(inout : x[0], link)
  }
#pragma omp interop destroy(object)
  tracked.unmap_and_check();
}

PROBE(strided) {
  Tracked tracked;
  [[maybe_unused]] unsigned* const x = tracked.data();
  omp_interop_t object = omp_interop_none;
#pragma omp interop init(targetsync : object)
  for (int round = 0; round < 10; ++round) {
    on_host_memory(object, tracked);
#pragma omp interop use(object) nowait depend(inout : x[0])
    [[maybe_unused]] auto* const rows = reinterpret_cast<unsigned(*)[2]>(x);
#pragma omp target update to(rows[0 : kLength / 2][0 : 1]) nowait depend(inout : x[0])
#pragma omp taskwait
    unsigned first = 0;
#pragma omp target map(from : first)
    first = x[0];
    expect("uploaded", first, tracked.want);
  }
#pragma omp interop destroy(object)
}

// The driver's frees wait for every stream, and this one waits for the thread that frees.
void free_behind_bar(std::size_t second_size) {
  [[maybe_unused]] char link = 0;
  const auto large = std::make_unique_for_overwrite<char[]>(200 << 20);
  char* const data = large.get();
  const auto map_large = [&](std::size_t size) {
#pragma omp target map(alloc : data[ : size])
    data[0] = 1;
  };
  map_large(1);
  void* const pinned = funnel_pinned_alloc(64);
  void* const llvms = llvm_omp_target_alloc_host(64, omp_get_default_device());
  void* const on_device = omp_target_alloc(1 << 20, omp_get_default_device());
  omp_interop_t object = omp_interop_none;
#pragma omp interop init(targetsync : object)
#pragma omp parallel num_threads(2)
#pragma omp single
  {
    omp_event_handle_t event{};
#pragma omp task depend(out : link) detach(event)
    spin(0);
#pragma omp interop destroy(object) nowait depend(in : link)
    map_large(100 << 20);
    map_large(second_size);
    funnel_pinned_free(pinned);
    llvm_omp_target_free_host(llvms, omp_get_default_device());
    omp_target_free(on_device, omp_get_default_device());
    omp_fulfill_event(event);
  }
}

PROBE(frees_behind_bar) { free_behind_bar(1); }
PROBE(full_behind_bar) { free_behind_bar(200 << 20); }

void by_launch(omp_interop_t object, Tracked& tracked) {
  funnel::launch(object, triple, kGrid, kLength, funnel::mapped(tracked.data(), kLength),
                 tracked.step(2));
}

PROBE(behind_task) { behind_host_task(false, by_launch); }
PROBE(behind_event) { behind_host_task(true, by_launch); }

void by_cudart(omp_interop_t object, Tracked& tracked) {
  triple_on(stream_of(object), kLength, device_address(tracked.data()), tracked.step(2));
}

PROBE(cudart) {
  Tracked tracked;
  [[maybe_unused]] unsigned* const x = tracked.data();
  omp_interop_t object = omp_interop_none;
#pragma omp interop init(targetsync : object)
  for (unsigned round = 0; round < 200; ++round) {
    for (unsigned step = 0; step <= round % 4; ++step) tracked.step_by_pragma(round);
#pragma omp interop use(object) nowait depend(inout : x[0])
    by_cudart(object, tracked);
#pragma omp interop use(object) nowait depend(inout : x[0])
  }
  // The stream follows the whole of a predecessor, its copy back too.
#pragma omp target update from(x[ : kLength]) nowait depend(inout : x[0])
#pragma omp interop use(object) nowait depend(inout : x[0])
  expect("synchronised", cudaStreamSynchronize(stream_of(object)), cudaSuccess);
  tracked.check_host();

  by_cudart(object, tracked);
#pragma omp interop use(object)
  expect("idle after a blocking use", cudaStreamQuery(stream_of(object)), cudaSuccess);
  by_cudart(object, tracked);
#pragma omp interop destroy(object) nowait
#pragma omp taskwait
  tracked.unmap_and_check();
  behind_host_task(false, by_cudart);
  behind_host_task(true, by_cudart);
}

// A wave of each frequency in turn has all of its spectrum at that frequency.
PROBE(cufft) {
#ifdef HAS_CUFFT
  constexpr int size = 256;
  std::vector<cufftDoubleComplex> signal(size);
  std::vector<double> peaks(size);
  cufftDoubleComplex* const x = signal.data();
  double* const peak = peaks.data();
  omp_interop_t object = omp_interop_none;
#pragma omp interop init(targetsync : object)
  cufftHandle plan = 0;
  expect("plan", cufftPlan1d(&plan, size, CUFFT_Z2Z, 1), CUFFT_SUCCESS);
  expect("stream", cufftSetStream(plan, stream_of(object)), CUFFT_SUCCESS);
  std::vector<cufftDoubleComplex> roots(size);
  cufftDoubleComplex* const root = roots.data();
  for (int i = 0; i < size; ++i) {
    root[i] = {std::cos(2 * M_PI * i / size), std::sin(2 * M_PI * i / size)};
  }
#pragma omp target data map(to : root[ : size]) map(alloc : x[ : size]) map(from : peak[ : size])
  {
    for (int frequency = 0; frequency < size; ++frequency) {
#pragma omp target teams distribute parallel for nowait depend(inout : x[0])
      for (int i = 0; i < size; ++i) x[i] = root[i * frequency % size];
#pragma omp interop use(object) nowait depend(inout : x[0])
      cufftDoubleComplex* const there = device_address(x);
      expect("transform", cufftExecZ2Z(plan, there, there, CUFFT_FORWARD), CUFFT_SUCCESS);
#pragma omp interop use(object) nowait depend(inout : x[0])
#pragma omp target nowait depend(in : x[0])
      peak[frequency] = x[frequency].x;
    }
#pragma omp taskwait
  }
  for (const double value : peaks) expect("peak", std::lround(value), size);
  cufftDestroy(plan);
#pragma omp interop destroy(object)
#else
  std::exit(77);
#endif
}

}  // namespace
