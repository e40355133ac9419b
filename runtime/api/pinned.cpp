// The pinned allocator of <funnel/funnel.h>, and `is_pinned`.
#include <fmt/core.h>
#include <funnel/funnel.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <mutex>

#include "llvm/offloading.hpp"
#include "process/binaries.hpp"
#include "process/process.hpp"
#include "process/runtime.hpp"
#include "support/error.hpp"

namespace funnel {
namespace {

struct Allocation {
  /// Null for ordinary memory.
  const driver::Context* context;
  driver::PinnedMemory memory;
};

struct Allocations {
  std::mutex mutex;
  std::map<const std::byte*, Allocation> live;
};

Allocations& allocations() {
  static auto* const all = new Allocations;  // Static containers free their memory late.
  return *all;
}

/// Null if the default device is the host. Ends the program if it does not exist.
const capture::Target* default_target() {
  Runtime* const runtime = process::runtime();
  if (runtime == nullptr) return nullptr;
  const auto device = static_cast<int>(llvm::default_device());
  process::check_device_number(device);
  return runtime->platform.target(device);
}

Allocation allocate(std::size_t size) {
  const capture::Target* const target = default_target();
  if (target == nullptr) {
    void* memory = nullptr;
    if (posix_memalign(&memory, FUNNEL_PINNED_ALIGNMENT, size) != 0) memory = nullptr;
    const auto release = [](void* ordinary) { return std::free(ordinary), CUDA_SUCCESS; };
    return {nullptr, {static_cast<std::byte*>(memory), release}};
  }
  const driver::Context& context = target->device.context;
  const driver::Context::Current current{context};
  auto memory = context.try_allocate_pinned(size);
  if (memory) process::runtime()->platform.pinned_blocks.add(HostRange::of({memory.get(), size}));
  return {&context, std::move(memory)};
}

void free(const std::byte* memory) {
  std::unique_lock guard{allocations().mutex};
  auto entry = allocations().live.extract(memory);
  guard.unlock();
  if (!entry) {
    throw Error{fmt::format(
        "funnel_pinned_free was given {}, which is not from funnel_pinned_alloc or is already free",
        static_cast<const void*>(memory))};
  }
  Allocation& allocation = entry.mapped();
  if (allocation.context == nullptr) return;
  // A forked child, or a static object that outlives CUDA, leaves it to the operating system.
  Runtime* const runtime = process::runtime();
  if (runtime == nullptr || runtime->platform.targets().empty()) {
    std::ignore = allocation.memory.release();
    return;
  }
  runtime->platform.pinned_blocks.remove(reinterpret_cast<HostAddress>(memory));
  runtime->platform.give_back([kept = std::make_shared<Allocation>(std::move(allocation))] {
    const driver::Context::Current current{*kept->context};
    kept->memory.reset();
  });
}

}  // namespace

bool is_pinned(std::span<const std::byte> memory) {
  const capture::Target* const target = default_target();
  if (target == nullptr || memory.empty()) return false;
  return guarded([&] {
    const driver::Context::Current current{target->device.context};
    return target->device.context.is_pinned(HostRange::of(memory));
  });
}

}  // namespace funnel

void* funnel_pinned_alloc(size_t size) {
  return funnel::guarded([size] {
    auto allocation = funnel::allocate(std::max<size_t>(size, 1));
    std::byte* const memory = allocation.memory.get();
    if (memory != nullptr) {
      const std::lock_guard guard{funnel::allocations().mutex};
      funnel::allocations().live.emplace(memory, std::move(allocation));
    }
    return memory;
  });
}

void funnel_pinned_free(void* memory) {
  if (memory != nullptr)
    funnel::guarded([memory] { funnel::free(static_cast<std::byte*>(memory)); });
}
