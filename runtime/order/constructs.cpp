#include "order/constructs.hpp"

#include <algorithm>

#include "order/precedence.hpp"

namespace funnel::order {
namespace {

/// The task whose body this construct is; null if it is to block.
BodyRun* take_body(HostThread& self, bool nowait) {
  BodyRun* const body = nowait ? std::exchange(self.body, nullptr) : nullptr;
  if (body != nullptr) {
    body->seen.offloads = true;
  } else {
    self.counters.add_detour(Counter::blocking_constructs);
  }
  return body;
}

capture::Chain blocking_chain() {
  return capture::Chain{current_precedence(abi::llvm.thread_id(&abi::kNowhere))};
}

}  // namespace

bool run_kernel(HostThread& self, abi::DeviceNumber device, const capture::KernelCall& call) {
  BodyRun* const body = take_body(self, call.arguments.nowait());
  if (body == nullptr) {
    capture::Chain chain = blocking_chain();
    const bool launched = self.offloader.launch(device, call, chain);
    self.offloader.complete(chain);
    return launched;
  }
  if (!body->is_inside_parent()) [[unlikely]] {
    const abi::MapList maps = call.arguments.maps();
    body->seen.has_firstprivate_by_address = std::ranges::any_of(
        std::span{maps.types, maps.count}, &abi::MapType::firstprivate_by_address);
    if (body->firstprivates != nullptr) body->firstprivates->substitute(maps);
  }
  if (self.offloader.launch(device, call, body->chain)) [[likely]]
    return true;
  self.counters.add_wait(Counter::wait_for_fallback);
  body->become_host_task();
  return false;
}

void run_data(HostThread& self, abi::DeviceNumber device, const capture::DataCall& call,
              bool nowait) {
  if (BodyRun* const body = take_body(self, nowait)) {
    self.offloader.move_data(device, call, body->chain);
    return;
  }
  capture::Chain chain = blocking_chain();
  self.offloader.move_data(device, call, chain);
  self.offloader.complete(chain);
}

}  // namespace funnel::order
