#include "order/constructs.hpp"

#include <algorithm>

#include "order/blocking.hpp"

namespace funnel::order {
namespace {

bool run_in_task(HostThread& self, const llvm::Construct& construct, BodyRun& body) {
  body.seen.offloads = true;
  if (!body.is_inside_parent()) [[unlikely]] {
    body.seen.has_firstprivates =
        std::ranges::any_of(construct.items, &llvm::MapItem::is_firstprivate);
    if (body.firstprivates != nullptr) body.firstprivates->substitute(construct.items);
  }
  self.follow_early_work(body.chain);
  if (!self.offloader.run(construct, body.chain).falls_back) [[likely]]
    return true;
  self.counters.add_wait(Counter::wait_for_fallback);
  body.become_host_task();
  return false;
}

}  // namespace

bool run_construct(HostThread& self, const llvm::Construct& construct) {
  // A body has one construct. Whatever its host fallback calls later is not that one.
  BodyRun* const body = construct.nowait ? std::exchange(self.body, nullptr) : nullptr;
  return body != nullptr ? run_in_task(self, construct, *body) : run_blocking(self, construct);
}

}  // namespace funnel::order
