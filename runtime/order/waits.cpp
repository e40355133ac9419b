#include "order/waits.hpp"

#include "order/nesting.hpp"

namespace funnel::order {

using abi::llvm;

schedule::Extent take_children(HostThread& self, abi::ThreadId thread) {
  Scope* const scope = self.scopes.find(thread);
  if (scope == nullptr) return {};
  schedule::Extent children = std::exchange(scope->children, {});
  children.flush();
  return children;
}

void begin_taskgroup(HostThread& self, abi::ThreadId thread) {
  if (is_alone()) {
    self.enclosures.begin(Enclosures::Kind::taskgroup, llvm.level());
  } else if (Scope* const scope = self.scopes.find(thread)) {
    // The open token is outside the group.
    scope->burst.reset();
  }
}

void end_taskgroup(HostThread& self) {
  if (is_alone()) self.enclosures.end(Enclosures::Kind::taskgroup, llvm.level()).wait();
}

void pass_barrier(HostThread& self) {
  if (is_alone()) self.enclosures.in_region().wait();
}

}  // namespace funnel::order
