// The functions of <funnel/lane.hpp>.
#include <funnel/lane.hpp>

#include <algorithm>
#include <new>

#include "order/launches.hpp"
#include "process/binaries.hpp"
#include "process/process.hpp"
#include "process/runtime.hpp"

namespace funnel {
namespace {

using order::Interop;

/// The object that stands for `handle` in Funnel; null for the host. While Funnel is off, the
/// program's objects are libomptarget's.
Interop* own_object(omp_interop_t handle) {
  if (handle == omp_interop_none) return nullptr;
  if (Interop* const interop = Interop::from(handle)) return interop;
  return Interop::from(
      lane(static_cast<int>(omp_get_interop_int(handle, omp_ipr_device_num, nullptr))));
}

/// Without Funnel's ordering, only waiting keeps a kernel in order with the object's stream.
void launch_in_stream_order(Runtime& runtime, omp_interop_t handle, Interop& interop,
                            const LaunchRequest& request) {
  if (auto* const stream = omp_get_interop_ptr(handle, omp_ipr_targetsync, nullptr)) {
    interop.device().context.synchronize(static_cast<CUstream>(stream));
  }
  order::launch_and_wait(runtime.threads.current(), interop, request);
}

/// Where Funnel has left the devices to LLVM, a twin would work on the host's copy of mapped data.
void refuse_data_on_llvms_device(const LaunchRequest& request) {
  const int device = process::stock().default_device();
  if (device < 0 || device >= process::stock().device_count()) return;
  for (const Operand& operand : request.operands) {
    const auto address = reinterpret_cast<HostAddress>(operand.address);
    if (!operand.translated_at || process::stock().is_present(address, device) == 0) continue;
    throw Error{
        "a handwritten kernel cannot reach mapped data while Funnel is switched off; mend the "
        "cause that is named above"};
  }
}

}  // namespace

omp_interop_t lane() { return lane(process::stock().default_device()); }

omp_interop_t lane(int device) {
  process::initialise();
  process::check_device_number(device);
  Runtime* const runtime = process::runtime();
  if (runtime == nullptr || device < 0) return omp_interop_none;
  return guarded([&]() -> omp_interop_t {
    order::HostThread& self = runtime->threads.current();
    const schedule::Lane* const own = self.offloader.lane_on(device);
    if (own == nullptr) return omp_interop_none;
    auto& objects = self.lane_objects;
    const auto index = static_cast<std::size_t>(device);
    if (objects.size() <= index) objects.resize(index + 1);
    if (!objects[index]) {
      objects[index] = std::make_unique<Interop>(own->device(), device, Interop::Owner::lane);
    }
    return objects[index].get();
  });
}

void submit(omp_interop_t interop, const LaunchRequest& request) {
  process::initialise();
  guarded([&] {
    Interop* const own = own_object(interop);
    Runtime* const runtime = process::runtime();
    if (runtime == nullptr && !process::usable()) refuse_data_on_llvms_device(request);
    if (own == nullptr || runtime == nullptr) {
      order::submit_twin(request, process::watching());
    } else if (process::active() != nullptr && own == interop) {
      order::submit_launch(runtime->threads.current(), *own, request);
    } else if (own == interop && own->owner() == Interop::Owner::lane) {
      order::submit_waiting_launch(runtime->threads, *own, request);
    } else {
      launch_in_stream_order(*runtime, interop, *own, request);
    }
  });
}

std::shared_ptr<std::byte> allocate_scratch(omp_interop_t interop, std::size_t size) {
  size = std::max<std::size_t>(size, 1);
  const Interop* const own = own_object(interop);
  Runtime* const runtime = process::runtime();
  if (own == nullptr || runtime == nullptr) {
    constexpr std::align_val_t kAlignment{256};
    return {static_cast<std::byte*>(operator new(size, kAlignment)),
            [](std::byte* memory) { operator delete(memory, kAlignment); }};
  }
  return guarded([&] {
    memory::Pool& pool = own->device().memory;
    pool.limit_in_flight();
    const memory::Block block = pool.allocate(size);
    return std::shared_ptr<std::byte>{
        reinterpret_cast<std::byte*>(block.address),
        [&pool, runtime, block](std::byte*) { pool.release(block, runtime->pump.fence()); }};
  });
}

}  // namespace funnel
