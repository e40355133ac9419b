#include "capture/record/shim.hpp"

#include <fmt/core.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>

#include "capture/record/recording.hpp"
#include "llvm/kernel.hpp"
#include "support/error.hpp"

namespace funnel::capture {
namespace {

constinit Platform* platform = nullptr;

constexpr std::size_t kSmallestBlockingBulk = 4 * kMiB;

const driver::Table& real() { return platform->driver(); }

HostRange host_range(const void* begin, std::size_t size) {
  return {reinterpret_cast<HostAddress>(begin), size};
}

/// Call before a routine such as `omp_target_memcpy` gives the driver work of its own.
void wait_for_early_work() {
  guarded([] { platform->early_work.wait(); });
}

/// Gives the call to the thread's recording, if there is one, and otherwise to the driver.
template <typename Captured, typename Direct>
CUresult record_or_call(Captured captured, Direct direct) {
  Recording* const recording = Recording::active();
  if (recording == nullptr) return direct();
  guarded([&] { captured(*recording); });
  return CUDA_SUCCESS;
}

/// What it means if a GPU cannot be opened with this error.
std::string_view meaning_of(CUresult result) {
  if (result == CUDA_ERROR_OUT_OF_MEMORY) return "its memory is full, so ";
  if (result == CUDA_ERROR_DEVICE_UNAVAILABLE) return "it is busy in exclusive mode, so ";
  return "";
}

/// Within a construct libomptarget carries on after some failures, and then crashes. A variable
/// that an image lacks is no failure.
CUresult checked(CUresult result, const char* call) {
  if (result != CUDA_SUCCESS && this_thread.is_registering) {
    platform->openings.note_failure(fmt::format("{}{} failed with {}", meaning_of(result), call,
                                                driver::describe(real(), result)));
  }
  const Recording* const recording = Recording::active();
  if (recording != nullptr && result != CUDA_ERROR_NOT_FOUND) {
    guarded([&] { recording->context().check(result, call); });
  }
  return result;
}

template <auto Member>
constinit const char* name_of = nullptr;

template <auto Member, typename... Arguments>
Symbol forwarded(CUresult (* /*function*/)(Arguments...), const char* name) {
  name_of<Member> = name;
  return reinterpret_cast<Symbol>(+[](Arguments... arguments) {
    return checked((real().*Member)(arguments...), name_of<Member>);
  });
}

CUresult get_device(CUdevice* device, int ordinal) {
  if (this_thread.is_registering) platform->openings.begin_turn(ordinal);
  return checked(real().device_get(device, ordinal), "cuDeviceGet");
}

/// If Funnel cannot open the device, libomptarget must leave it out too.
CUresult retain_context(CUcontext* context, CUdevice device) {
  const CUresult result = real().primary_ctx_retain(context, device);
  if (result != CUDA_SUCCESS) return checked(result, "cuDevicePrimaryCtxRetain");
  return guarded([&] {
    try {
      platform->open_device(device);
    } catch (const DriverError& error) {
      platform->openings.note_failure(error.what());
      real().primary_ctx_release(device);
      *context = nullptr;
      return CUDA_ERROR_UNKNOWN;
    }
    platform->openings.note_retained();
    return CUDA_SUCCESS;
  });
}

CUresult release_context(CUdevice device) {
  platform->close_device(device);
  return real().primary_ctx_release(device);
}

CUresult load_module(CUmodule* module, const void* shown, unsigned count, CUjit_option* options,
                     void** values) {
  if (Recording* const recording = Recording::active()) recording->loads_module();
  const llvm::Image image = platform->catalog.original_of(static_cast<const std::byte*>(shown));
  const CUresult result =
      real().module_load(module, image.empty() ? shown : image.data(), count, options, values);
  this_thread.expects_rpc_buffer =
      result == CUDA_SUCCESS && platform->catalog.add_module(*module, image).gets_rpc_buffer();
  return checked(result, "cuModuleLoadDataEx");
}

CUresult get_function(CUfunction* function, CUmodule module, const char* name) {
  const CUresult result = real().module_get_function(function, module, name);
  if (result != CUDA_SUCCESS) return checked(result, "cuModuleGetFunction");
  auto& grid = platform->catalog.add_function(module, *function, name).own_grid;
  if (!grid) return result;
  // The grid may be that of another definition of the kernel, which takes larger blocks.
  int threads = 0;
  const CUresult asked =
      real().func_get_attribute(&threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, *function);
  if (std::cmp_less(threads, grid->threads)) grid.reset();
  return checked(asked, "cuFuncGetAttribute");
}

CUresult allocate_now(CUdeviceptr* address, std::size_t size) {
  if (this_thread.handed_over_block != 0) {
    *address = std::exchange(this_thread.handed_over_block, 0);
    return CUDA_SUCCESS;
  }
  // Only `omp_target_alloc` and its like allocate outside a construct.
  if (!this_thread.is_registering && this_thread.mapping_notes == nullptr)
    platform->note_address_given();
  Target* const target = platform->current_target();
  if (target == nullptr) return CUDA_ERROR_INVALID_CONTEXT;
  try {
    memory::Pool& pool = target->device.memory;
    *address = (platform->enabled ? pool.allocate(size) : pool.allocate_exactly(size)).address;
    return CUDA_SUCCESS;
  } catch (const memory::OutOfDeviceMemory& error) {
    // omp_target_alloc answers with a null pointer, and the program may go on.
    warn(error.what());
    return CUDA_ERROR_OUT_OF_MEMORY;
  }
}

CUresult allocate(CUdeviceptr* address, std::size_t size) {
  return record_or_call([&](Recording& recording) { *address = recording.allocate(size); },
                        [&] { return guarded([&] { return allocate_now(address, size); }); });
}

/// Frees pinned or managed memory. The result is the driver's, unless the free has been put off.
template <typename Free>
CUresult give_back(HostAddress memory, Free free) {
  platform->host_allocations.remove(memory);
  const auto result = std::make_shared<std::atomic<CUresult>>(CUDA_SUCCESS);
  platform->give_back([result, free] { *result = free(); });
  return *result;
}

CUresult free_now(CUdeviceptr address) {
  Target* const target = platform->current_target();
  if (target == nullptr) return CUDA_ERROR_INVALID_CONTEXT;
  memory::Pool& pool = target->device.memory;
  const auto block = pool.find(address);
  if (!block) {
    // It is managed memory, and goes the way of pinned memory.
    return give_back(address, [&context = target->device.context, address] {
      const driver::Context::Current current{context};
      return real().mem_free(address);
    });
  }
  if (block->address != address) return CUDA_ERROR_INVALID_VALUE;
  std::unique_lock guard{target->mappings.lock};
  Fence users = target->mappings.remove(*block);
  guard.unlock();
  if (!platform->enabled && block->size > llvm::largest_block_kept() && users.passed()) {
    pool.discard(*block);
    return CUDA_SUCCESS;
  }
  // libomptarget holds locks of its own while it unmaps data in `off`, or closes a device.
  if (platform->enabled && !platform->is_closed()) platform->look_for_other_cuda();
  pool.release(*block, std::move(users), {.is_blocking = true, .is_visible = true});
  platform->pump().relieve();
  return CUDA_SUCCESS;
}

CUresult free_memory(CUdeviceptr address) {
  return guarded([address] {
    Recording* const recording = Recording::active();
    if (recording == nullptr) return free_now(address);
    return recording->free(address) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
  });
}

CUresult allocate_pinned(void** memory, std::size_t size) {
  const CUresult result = real().mem_host_alloc(memory, size, CU_MEMHOSTALLOC_PORTABLE);
  const bool is_rpc_buffer = std::exchange(this_thread.expects_rpc_buffer, false);
  if (result != CUDA_SUCCESS) return result;
  if (is_rpc_buffer) {
    // The program never sees this memory, and libomptarget takes it to be cleared.
    std::memset(*memory, 0, size);
  } else {
    platform->host_allocations.add(host_range(*memory, size));
  }
  return result;
}

CUresult allocate_managed(CUdeviceptr* memory, std::size_t size, unsigned flags) {
  const CUresult result = real().mem_alloc_managed(memory, size, flags);
  if (result == CUDA_SUCCESS) platform->host_allocations.add({*memory, size});
  return result;
}

CUresult free_pinned(void* memory) {
  return guarded([memory] {
    return give_back(reinterpret_cast<HostAddress>(memory),
                     [memory] { return real().mem_free_host(memory); });
  });
}

/// The driver refuses a copy that runs over the end of an allocation. It cannot tell where a block
/// ends within a slab. In `off` each block is an allocation.
bool overruns_block(CUdeviceptr begin, std::size_t size) {
  if (!platform->enabled) return false;
  Target* const target = platform->current_target();
  const auto block = target != nullptr ? target->device.memory.find(begin) : std::nullopt;
  return block && size > block->size - (begin - block->address);
}

/// The blocking copies of omp_target_memcpy gain from the copier's threads too. Returns false if
/// this one is the driver's, which also answers for addresses that are wrong.
bool copy_in_bulk(memory::Direction direction, HostRange host, CUdeviceptr device) {
  if (!platform->enabled || host.size < kSmallestBlockingBulk) return false;
  return guarded([&] {
    Target* const target = platform->current_target();
    const auto block = target != nullptr ? target->device.memory.find(device) : std::nullopt;
    if (!block || !block->contains(device + host.size - 1) ||
        target->device.context.is_pinned(host)) {
      return false;
    }
    memory::Transfer transfer;
    transfer.direction = direction;
    transfer.host = host;
    transfer.device = device;
    target->device.copier.start(transfer);
    wait_until([&] { return transfer.remaining == 0; });
    return true;
  });
}

CUresult upload(CUdeviceptr to, const void* from, std::size_t size, CUstream stream) {
  return record_or_call(
      [&](Recording& recording) { recording.upload(to, host_range(from, size)); },
      [&] {
        if (overruns_block(to, size)) return CUDA_ERROR_INVALID_VALUE;
        wait_for_early_work();
        if (copy_in_bulk(memory::Direction::to_device, host_range(from, size), to))
          return CUDA_SUCCESS;
        return real().copy_to_device_async(to, from, size, stream);
      });
}

CUresult download(void* to, CUdeviceptr from, std::size_t size, CUstream stream) {
  return record_or_call(
      [&](Recording& recording) { recording.download(host_range(to, size), from); },
      [&] {
        if (overruns_block(from, size)) return CUDA_ERROR_INVALID_VALUE;
        wait_for_early_work();
        if (copy_in_bulk(memory::Direction::to_host, host_range(to, size), from))
          return CUDA_SUCCESS;
        return real().copy_to_host_async(to, from, size, stream);
      });
}

CUresult copy_on_device(CUdeviceptr to, CUdeviceptr from, std::size_t size, CUstream stream) {
  if (overruns_block(to, size) || overruns_block(from, size)) return CUDA_ERROR_INVALID_VALUE;
  wait_for_early_work();
  return real().copy_on_device_async(to, from, size, stream);
}

CUresult copy_to_peer(CUdeviceptr to, CUcontext to_context, CUdeviceptr from,
                      CUcontext from_context, std::size_t size, CUstream stream) {
  wait_for_early_work();
  return real().copy_peer_async(to, to_context, from, from_context, size, stream);
}

CUresult launch(CUfunction function, unsigned blocks, unsigned blocks_y, unsigned blocks_z,
                unsigned threads, unsigned threads_y, unsigned threads_z, unsigned shared_bytes,
                CUstream stream, void** parameters, void** extra) {
  return record_or_call(
      [&](Recording& recording) {
        recording.launch(llvm::decode_launch(function, {blocks, blocks_y, blocks_z},
                                             {threads, threads_y, threads_z}, shared_bytes, extra));
      },
      [&] {
        wait_for_early_work();
        if (const llvm::GridRequest* const request = this_thread.passed_on_grid) {
          const auto fixed = platform->catalog.record_of(function).fixed_grid(*request);
          if (fixed) blocks = fixed->blocks, threads = fixed->threads;
        }
        return real().launch_kernel(function, blocks, blocks_y, blocks_z, threads, threads_y,
                                    threads_z, shared_bytes, stream, parameters, extra);
      });
}

CUresult record_event(CUevent event, CUstream stream) {
  return record_or_call([&](Recording& recording) { recording.record(event); },
                        [&] { return real().event_record(event, stream); });
}

CUresult wait_event(CUstream stream, CUevent event, unsigned flags) {
  return record_or_call([&](Recording& recording) { recording.wait(event); },
                        [&] { return real().stream_wait_event(stream, event, flags); });
}

CUresult synchronize(CUstream stream) {
  return record_or_call([](Recording& recording) { recording.synchronize(); },
                        [&] { return real().stream_synchronize(stream); });
}

// libomptarget 22 follows a launch with this if it serves kernels' calls of the host. The function
// lets the server's thread sleep, so it must not run before a kernel that makes such calls has
// ended.
CUresult call_on_host(CUstream stream, CUhostFn function, void* data) {
  return record_or_call(
      [&](Recording& recording) {
        if (recording.can_call_host()) recording.complete();
        function(data);
      },
      [&] { return real().launch_host_function(stream, function, data); });
}

// libomptarget asks for one parameter after another until this fails.
CUresult get_parameter(CUfunction function, std::size_t index, std::size_t* offset,
                       std::size_t* size) {
  if (real().func_get_parameter == nullptr) {
    fatal("LLVM 22 needs a driver for CUDA 12.4 or newer; update NVIDIA's driver, or use LLVM 19");
  }
  return real().func_get_parameter(function, index, offset, size);
}

CUresult query(CUstream stream) {
  Recording* const recording = Recording::active();
  if (recording == nullptr) return real().stream_query(stream);
  return guarded([&] { return recording->query() ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY; });
}

/// The stream-ordered allocator serves only a kernel's own calls of malloc, through the host. The
/// others serve libomptarget's tool for recording and replaying a kernel, or LLVM's liboffload.
constexpr std::array kUnsupported{"cuMemAllocAsync",
                                  "cuMemFreeAsync",
                                  "cuMemAddressReserve",
                                  "cuMemAddressFree",
                                  "cuMemCreate",
                                  "cuMemRelease",
                                  "cuMemMap",
                                  "cuMemUnmap",
                                  "cuMemSetAccess",
                                  "cuMemGetAllocationGranularity",
                                  "cuMemsetD8Async",
                                  "cuMemsetD16Async",
                                  "cuMemsetD32Async",
                                  "cuMemsetD2D8Async",
                                  "cuMemsetD2D16Async",
                                  "cuMemsetD2D32Async",
                                  "cuStreamAddCallback",
                                  "cuOccupancyMaxPotentialBlockSize"};

CUresult unsupported() { return CUDA_ERROR_NOT_SUPPORTED; }

template <typename Function>
Symbol symbol(Function function) {
  return reinterpret_cast<Symbol>(function);
}

}  // namespace

void install_shim(Platform& installed) { platform = &installed; }

Symbol shim_function(std::string_view name) {
  std::map<std::string_view, Symbol> functions{
      {"cuDeviceGet", symbol(get_device)},
      {"cuDevicePrimaryCtxRetain", symbol(retain_context)},
      {"cuDevicePrimaryCtxRelease", symbol(release_context)},
      {"cuModuleLoadDataEx", symbol(load_module)},
      {"cuModuleGetFunction", symbol(get_function)},
      {"cuMemAlloc", symbol(allocate)},
      {"cuMemFree", symbol(free_memory)},
      {"cuMemAllocHost", symbol(allocate_pinned)},
      {"cuMemAllocManaged", symbol(allocate_managed)},
      {"cuMemcpyDtoDAsync", symbol(copy_on_device)},
      {"cuMemcpyPeerAsync", symbol(copy_to_peer)},
      {"cuMemFreeHost", symbol(free_pinned)},
      {"cuMemcpyHtoDAsync", symbol(upload)},
      {"cuMemcpyDtoHAsync", symbol(download)},
      {"cuLaunchKernel", symbol(launch)},
      {"cuEventRecord", symbol(record_event)},
      {"cuStreamWaitEvent", symbol(wait_event)},
      {"cuStreamSynchronize", symbol(synchronize)},
      {"cuLaunchHostFunc", symbol(call_on_host)},
      {"cuFuncGetParamInfo", symbol(get_parameter)},
      {"cuStreamQuery", symbol(query)}};
  for (const char* const unused : kUnsupported) functions.emplace(unused, symbol(unsupported));
  const auto unversioned = [](std::string_view text) { return text.substr(0, text.find('_')); };
#define FUNNEL_FORWARD(member, exported, type)  \
  functions.try_emplace(unversioned(#exported), \
                        forwarded<&driver::Table::member>(real().member, #exported));
  FUNNEL_DRIVER_FUNCTIONS(FUNNEL_FORWARD)
  FUNNEL_FORWARD(device_get_uuid, cuDeviceGetUuid, );
  FUNNEL_FORWARD(func_set_attribute, cuFuncSetAttribute, );
#undef FUNNEL_FORWARD
  const auto found = functions.find(unversioned(name));
  return found != functions.end() ? found->second : nullptr;
}

}  // namespace funnel::capture
