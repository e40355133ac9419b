#include "order/host_children.hpp"

#include <algorithm>
#include <utility>

#include "abi/llvm.hpp"

namespace funnel::order {
namespace {

using abi::Access;
using abi::llvm;

constinit thread_local HostChildren children;
/// The probe that this thread is submitting, until it runs.
constinit thread_local const abi::Task* awaited_probe = nullptr;

/// Submits an empty task that runs at once if libomp knows no unfinished predecessor. Otherwise it
/// stays behind, where it orders nothing that the task with the same dependences will not.
bool is_free_to_run(const abi::Ident* site, abi::ThreadId thread, abi::Dependences dependences) {
  const auto run = [](abi::ThreadId, abi::Task* task) {
    if (awaited_probe == task) awaited_probe = nullptr;
    return 0;
  };
  abi::Task* const probe = llvm.task_alloc(
      site, thread, abi::TaskFlags::tied | abi::TaskFlags::undeferred, sizeof(abi::Task), 0, run);
  awaited_probe = probe;
  llvm.task_with_deps(site, thread, probe, static_cast<std::int32_t>(dependences.size()),
                      dependences.data(), 0, nullptr);
  return std::exchange(awaited_probe, nullptr) == nullptr;
}

}  // namespace

HostChildren& HostChildren::of_this_thread() { return children; }

std::size_t HostChildren::bit_of(const abi::Dependence& dependence) {
  return (dependence.address * 0x9e3779b97f4a7c15U) >> 54U;
}

void HostChildren::add(abi::ThreadId thread, std::span<const abi::Dependence> dependences) {
  ++submitted_;
  for (const abi::Dependence& dependence : dependences) {
    if (dependence.access() == Access::all_memory) addresses_.set();
    addresses_[bit_of(dependence)] = true;
  }
  if (has_parent(thread)) return;
  if (count_ < kParents) parents_[count_] = llvm.current_task(thread);
  ++count_;
}

bool HostChildren::has_parent(abi::ThreadId thread) const {
  if (count_ > kParents) return true;
  const auto parents = std::span{parents_}.first(count_);
  return std::ranges::find(parents, llvm.current_task(thread)) != parents.end();
}

void HostChildren::forget(abi::ThreadId thread) {
  if (count_ > kParents) {
    // Outside all regions and explicit tasks, the running task is the only one left.
    if (llvm.level() == 0 && llvm.in_explicit_task() == 0) count_ = 0;
  } else {
    const auto parents = std::span{parents_}.first(count_);
    count_ -= std::ranges::remove(parents, llvm.current_task(thread)).size();
  }
  if (count_ == 0) addresses_.reset();
}

bool HostChildren::holds_back(const abi::Ident* site, abi::ThreadId thread,
                              abi::Dependences dependences) const {
  if (empty()) return false;
  const auto may_meet = [this](const abi::Dependence& dependence) {
    return dependence.access() == Access::all_memory || addresses_[bit_of(dependence)];
  };
  if (std::ranges::none_of(dependences, may_meet) || !has_parent(thread)) return false;
  // libomp grants exclusion only while a task runs, which a queued kernel does not.
  const bool excludes = std::ranges::any_of(dependences, [&](const abi::Dependence& dependence) {
    return dependence.access() == Access::mutex && may_meet(dependence);
  });
  return excludes || !is_free_to_run(site, thread, dependences);
}

}  // namespace funnel::order
