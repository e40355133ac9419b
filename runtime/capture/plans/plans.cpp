#include "capture/plans/plans.hpp"

#include <algorithm>
#include <mutex>

namespace funnel::capture {
namespace {

using llvm::ItemKind;
using llvm::MapItem;

constexpr std::size_t kMostGeometries = 1024;

/// On data that is present, such an item does nothing but translate an address.
bool only_translates(const MapItem& item) {
  return (item.kind() == ItemKind::value || item.kind() == ItemKind::section) &&
         !item.is_always() && !item.is_delete() && !item.returns_address();
}

}  // namespace

std::optional<Effects> Plans::launch(const llvm::Construct& construct, Chain& chain) {
  const auto found = plans_.find(construct.region);
  if (found == plans_.end()) return std::nullopt;
  Plan& plan = found->second;
  if (!construct.is_self_contained || !std::ranges::equal(construct.items.types(), plan.types)) {
    return std::nullopt;
  }

  schedule::KernelLaunch kernel{{plan.function, {}, {}},
                                &plan.record->kernel,
                                &plan.record->kernel.estimate(construct.grid.trip_count),
                                construct.place()};
  if (plan.rule) {
    kernel.launch.geometry = (*plan.rule)(construct.grid);
  } else if (const auto seen = plan.seen.find(construct.grid); seen != plan.seen.end()) {
    kernel.launch.geometry = seen->second;
  } else {
    return std::nullopt;
  }
  if (plan.reduction_bytes != 0 && !plan.scratch) {
    plan.scratch = std::make_unique<ReductionScratch>(*device_, plan.reduction_bytes);
  }

  const auto try_launch = [&] {
    const Reservation reservation{device_->lane, 1};
    if (!translate(construct.items, reservation, kernel.launch.parameters, chain.tail))
      return false;
    if (plan.scratch) kernel.launch.parameters.front() = plan.scratch->take(chain.tail);
    chain.append(device_->lane, std::move(kernel));
    return true;
  };
  const auto learn_translations = [&] {
    const std::lock_guard guard{device_->platform.lock};
    const bool learned = learn_ranges(construct.items);
    schedule::discount_pause();
    return learned;
  };
  if (!try_launch() && !(learn_translations() && try_launch())) return std::nullopt;
  return Effects{.can_print = plan.record->can_print};
}

bool Plans::update(const llvm::Construct& construct, Recording& recording, Chain& chain) {
  if (!device_->platform.plans_allowed || !construct.is_self_contained) return false;
  boost::container::small_vector<CUdeviceptr, 4> addresses;
  std::vector<std::size_t> attached;
  {
    const Reservation reservation{device_->lane, 1};
    for (const MapItem item : construct.items) {
      if (item.kind() != ItemKind::section || item.is_member() || item.range.size == 0 ||
          !device_->translations.learn(item.range, device_->number)) {
        return false;
      }
      const auto address = device_->translations.find(item.range, reservation, chain.tail);
      if (!address) return false;
      addresses.push_back(*address);
      // libomptarget attaches again the pointers that an upload has overwritten.
      if (item.is_to()) device_->target.mappings.attached_in(*address, item.range.size, attached);
    }
  }
  if (!attached.empty()) return false;

  for (std::size_t index = 0; index < construct.items.size(); ++index) {
    const MapItem item = construct.items[index];
    if (item.is_to()) recording.upload(addresses[index], item.range);
    if (item.is_from()) recording.download(item.range, addresses[index]);
  }
  return true;
}

bool Plans::translate(const llvm::MapItems& items, const Reservation& reservation,
                      driver::Parameters& parameters, schedule::Points& predecessors) const {
  parameters.clear();
  parameters.push_back(llvm::teams_reduction::no_header());
  for (const MapItem item : items) {
    std::uint64_t value = item.base;
    if (item.kind() != ItemKind::value) {
      const auto begin = device_->translations.find(item.range, reservation, predecessors);
      if (!begin) return false;
      // libomptarget reports a `present` pointer that is not mapped.
      if (item.must_be_present() && *begin == item.range.begin) return false;
      value += *begin - item.range.begin;
    }
    if (item.is_parameter()) parameters.push_back(value);
  }
  return true;
}

bool Plans::learn_ranges(const llvm::MapItems& items) {
  return std::ranges::all_of(items, [this](const MapItem& item) {
    return item.kind() == ItemKind::value ||
           device_->translations.learn(item.range, device_->number) || item.range.size == 0;
  });
}

void Plans::learn_unmapped_pointers(const llvm::MapItems& items,
                                    const driver::Parameters& observed) {
  std::size_t slot = 0;
  for (const MapItem item : items) {
    if (!item.is_parameter() || ++slot >= observed.size()) continue;
    if (item.kind() == ItemKind::value || item.range.size != 0 ||
        device_->translations.learn(item.range, device_->number)) {
      continue;
    }
    const CUdeviceptr value = observed[slot] - item.base + item.range.begin;
    // If the pointer changed, it is the base of a mapped section. A plan would have to follow that
    // section's upload, but cannot tell which section it is. So no upload may be pending.
    if (value == item.range.begin || device_->target.mappings.all_uploaded()) {
      device_->translations.learn_unmapped_pointer(item.range.begin, value);
    }
  }
}

void Plans::learn(const llvm::Construct& construct, const driver::Launch& observed,
                  const Reservation& reservation) {
  const llvm::MapItems& items = construct.items;
  if (!device_->platform.plans_allowed || !construct.is_self_contained ||
      !std::ranges::all_of(items, only_translates) || !learn_ranges(items)) {
    return;
  }
  learn_unmapped_pointers(items, observed.parameters);

  KernelRecord& record = device_->platform.catalog.record_of(observed.function);
  const std::size_t reduction_bytes =
      record.environment ? llvm::teams_reduction::buffer_bytes(*record.environment) : 0;
  const bool has_header = observed.parameters.front() != llvm::teams_reduction::no_header();
  if ((reduction_bytes != 0) != has_header) return;
  driver::Parameters derived;
  schedule::Points unused;
  if (!translate(items, reservation, derived, unused)) return;
  derived.front() = observed.parameters.front();
  if (derived != observed.parameters) {
    plans_.erase(construct.region);
    return;
  }

  const auto [found, is_new] = plans_.try_emplace(construct.region);
  Plan& plan = found->second;
  if (is_new) {
    plan.function = observed.function;
    plan.record = &record;
    plan.reduction_bytes = reduction_bytes;
    if (record.environment && llvm::GridRule::applies()) {
      const driver::Context& context = device_->target.device.context;
      const driver::Context::Current current{context};
      plan.rule.emplace(*record.environment, context.most_threads(observed.function));
    }
  }
  plan.types.assign(items.types().begin(), items.types().end());

  if (plan.rule && (*plan.rule)(construct.grid) == observed.geometry) return;
  plan.rule.reset();
  if (plan.seen.size() >= kMostGeometries) plan.seen.clear();
  plan.seen[construct.grid] = observed.geometry;
}

}  // namespace funnel::capture
