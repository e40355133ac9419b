#include "order/early/early_return.hpp"

#include <algorithm>

#include "llvm/tasking.hpp"
#include "order/host_thread.hpp"
#include "thread/state.hpp"

namespace funnel::order {

EarlyReturn::EarlyReturn(capture::Platform& platform, EarlyReturnSetting setting)
    : platform_{&platform}, setting_{setting} {
  platform.has_other_cuda = [this] { return !loaded_code.refresh() || can_others_reach_memory(); };
}

std::optional<Counter> EarlyReturn::reason_in_process(HostThread& self) {
  if (setting_ == EarlyReturnSetting::off || self.threads.synchronous)
    return Counter::blocked_by_setting;
  if (self.threads.shared_memory || !platform_->host_allocations.empty())
    return Counter::blocked_by_host_memory;
  if (!platform_->plans_allowed) return Counter::blocked_by_tool;
  // A command that waits for its turn would hold up the threads whose turns come first.
  const bool is_in_team = llvm::in_parallel() || this_thread.teams_regions != 0;
  if (!sole_thread.is_alone(self.streak, is_in_team) || this_thread.hints.turn_order != nullptr) {
    return Counter::blocked_by_threads;
  }
  if (!loaded_code.refresh() || has_other_cuda()) return Counter::blocked_by_other_cuda;
  if (!loaded_code.can_watch_clocks()) return Counter::blocked_by_clocks;
  return std::nullopt;
}

bool EarlyReturn::has_other_cuda() const {
  if (setting_ == EarlyReturnSetting::on) return open_address_regions_ != 0;
  return has_foreign_memory_ || can_others_reach_memory();
}

bool EarlyReturn::can_others_reach_memory() const {
  const LoadedCode::DriverUsers users = loaded_code.driver_users();
  return users.program || (users.mpi && platform_->has_given_address());
}

std::optional<Counter> EarlyReturn::reason_in_construct(const llvm::Construct& construct,
                                                        const capture::Effects& effects) const {
  if (effects.writes_host_memory) return Counter::blocked_by_copy_back;
  if (effects.can_print) return Counter::blocked_by_output;
  if (effects.has_unmapped_pointer || passes_pinned_memory(construct) ||
      may_follow_hidden_pointers(construct)) {
    return Counter::blocked_by_host_memory;
  }
  return std::nullopt;
}

// Where every host pointer works in a kernel, programs rely on that without saying so.
bool EarlyReturn::may_follow_hidden_pointers(const llvm::Construct& construct) const {
  return construct.kind == llvm::ConstructKind::kernel &&
         hidden_pointers.value_or(platform_->shares_page_tables);
}

// `is_device_ptr` passes a pointer as it does any number.
bool EarlyReturn::passes_pinned_memory(const llvm::Construct& construct) const {
  if (platform_->pinned_blocks.empty()) [[likely]]
    return false;
  return std::ranges::any_of(construct.items, [this](const llvm::MapItem& item) {
    return item.kind() == llvm::ItemKind::value && platform_->pinned_blocks.contains(item.base);
  });
}

void EarlyReturn::note_address_region(llvm::ConstructKind kind) {
  if (kind == llvm::ConstructKind::exit) {
    // The region may have begun while Funnel was off.
    int open = open_address_regions_;
    while (open != 0 && !open_address_regions_.compare_exchange_weak(open, open - 1)) {
    }
    return;
  }
  ++open_address_regions_;
  platform_->note_address_given();
  if (has_other_cuda()) platform_->early_work.wait();
}

}  // namespace funnel::order
