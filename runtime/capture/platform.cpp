#include "capture/platform.hpp"

#include "llvm/offloading.hpp"

namespace funnel::capture {

void Platform::open_device(CUdevice ordinal) {
  const std::lock_guard guard{devices_mutex_};
  if (!targets_.contains(ordinal)) {
    targets_.emplace(ordinal, std::make_unique<Target>(table_, ordinal, *pump_));
  }
  Target& target = *targets_.at(ordinal);
  if (target.name.empty()) target.name = target.device.context.name();
  if (target.device.context.shares_page_tables()) shares_page_tables = true;
  if (numbered_.empty()) first_ = &target;
  numbered_.push_back(&target);
  start_generation();
}

void Platform::close_device(CUdevice ordinal) {
  const std::lock_guard guard{devices_mutex_};
  if (const auto target = targets_.find(ordinal); target != targets_.end()) {
    Mappings& mappings = target->second->mappings;
    const std::lock_guard clearing{mappings.lock};
    mappings.clear();
  }
  std::erase_if(numbered_, [ordinal](const Target* target) {
    return target->device.context.device() == ordinal;
  });
  start_generation();
}

Target* Platform::target(llvm::DeviceNumber number) {
  // libomptarget opens the devices even then, but runs every region on the host.
  if (llvm::is_offloading_disabled()) return nullptr;
  const std::lock_guard guard{devices_mutex_};
  const auto index = static_cast<std::size_t>(number);
  return index < numbered_.size() ? numbered_[index] : nullptr;
}

std::vector<Target*> Platform::targets() {
  const std::lock_guard guard{devices_mutex_};
  return numbered_;
}

void Platform::leave_out(CUdevice ordinal) {
  close_device(ordinal);
  const std::lock_guard guard{devices_mutex_};
  first_ = numbered_.empty() ? nullptr : numbered_.front();
}

std::string Platform::first_device_name() const {
  const Target* const first = first_;
  return first != nullptr ? first->name : "";
}

void Platform::give_back(std::function<void()> free) {
  pump_->drain();
  std::unique_lock guard{devices_mutex_};
  frees_.push_back(std::move(free));
  for (const auto& [ordinal, target] : targets_) {
    if (target->device.context.bars() != 0) return;
  }
  const auto due = std::exchange(frees_, {});
  guard.unlock();
  const driver::RelaxedCapture relaxed{table_};
  for (const auto& action : due) action();
}

Target* Platform::current_target() {
  CUdevice ordinal = 0;
  if (table_.ctx_get_device(&ordinal) != CUDA_SUCCESS) return nullptr;
  const std::lock_guard guard{devices_mutex_};
  const auto found = targets_.find(ordinal);
  return found != targets_.end() ? found->second.get() : nullptr;
}

}  // namespace funnel::capture
