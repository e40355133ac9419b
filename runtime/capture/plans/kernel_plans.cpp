#include "capture/plans/kernel_plans.hpp"

#include <algorithm>
#include <mutex>

#include "capture/data/host_pointers.hpp"
#include "capture/plans/new_blocks.hpp"

namespace funnel::capture {
namespace {

using llvm::ItemKind;
using llvm::MapItem;

constexpr std::size_t kMostGeometries = 1024;
constexpr std::size_t kMostPatterns = 64;

/// On data that is present, such an item does no more than translate an address.
bool is_plain(const MapItem& item) {
  if (item.kind() == ItemKind::attachment) return !llvm::attaches_always(item);
  return (item.kind() == ItemKind::value || item.kind() == ItemKind::section) && !item.is_always();
}

}  // namespace

std::optional<Effects> KernelPlans::run(const llvm::Construct& construct, Chain& chain) {
  const auto found = plans_.find(construct.region);
  if (found == plans_.end()) return std::nullopt;
  Plan& plan = *found->second;
  const std::span types = construct.items.types();
  if (!construct.is_self_contained || types.size() != plan.types.size() ||
      !std::ranges::equal(types, plan.types)) {
    return std::nullopt;
  }

  // The launch is filled in inside its command, which saves a copy of its parameters.
  schedule::Command command{std::in_place_type<schedule::KernelLaunch>};
  auto& kernel = std::get<schedule::KernelLaunch>(command);
  kernel.launch.function = plan.function;
  kernel.kernel = &plan.record->kernel;
  kernel.site = construct.place();
  if (!set_grid(plan, construct.grid, kernel)) return std::nullopt;
  if (plan.reduction_bytes != 0 && !plan.scratch) {
    plan.scratch = std::make_unique<ReductionScratch>(*device_, plan.reduction_bytes);
  }
  if (plan.only_translates && run_translated(plan, construct.items, command, chain)) [[likely]] {
    return Effects{.can_print = plan.record->kernel.can_print()};
  }
  return run_in_steps(plan, construct.items, kernel, chain);
}

std::optional<KernelPlans::Grid> KernelPlans::choose_grid(const Plan& plan,
                                                          const llvm::GridRequest& request) {
  const auto untuned = [&](const driver::Geometry& geometry) {
    return Grid{{geometry, &plan.record->kernel.estimate(request.trip_count), true}, request};
  };
  if (const auto fixed = plan.record->fixed_grid(request)) return untuned(*fixed);
  if (!plan.rule) {
    const auto seen = plan.seen.find(request);
    return seen != plan.seen.end() ? std::optional{untuned(seen->second)} : std::nullopt;
  }
  const driver::Geometry stock = (*plan.rule)(request);
  if (plan.tuner == nullptr || !request.is_open()) return untuned(stock);
  const auto choice = plan.tuner->choose(stock, request.trip_count);
  return Grid{choice, request, choice.geometry != stock};
}

bool KernelPlans::set_grid(Plan& plan, const llvm::GridRequest& request,
                           schedule::KernelLaunch& kernel) const {
  std::optional<Grid>& grid = plan.last_grid;
  if (!grid || !grid->is_final || grid->request != request) grid = choose_grid(plan, request);
  if (!grid) return false;
  if (grid->is_tuned) device_->counters.add(Counter::tuned_launches);
  kernel.launch.geometry = grid->geometry;
  kernel.estimate = grid->estimate;
  return true;
}

bool KernelPlans::run_translated(Plan& plan, const llvm::MapItems& items,
                                 schedule::Command& command, Chain& chain) {
  const Reservation reservation{device_->lane, 1};
  driver::Parameters& parameters = std::get<schedule::KernelLaunch>(command).launch.parameters;
  parameters.push_back(llvm::teams_reduction::no_header());
  for (const MapItem item : items) {
    std::uint64_t value = item.base;
    if (item.kind() == ItemKind::section) {
      const auto begin = device_->translations.find(item.range, reservation, chain.tail);
      // libomptarget reports a `present` pointer that is not mapped.
      if (!begin || (item.must_be_present() && *begin == item.range.begin)) return false;
      value += *begin - item.range.begin;
    }
    if (item.is_parameter()) parameters.push_back(value);
  }
  if (plan.scratch) parameters.front() = plan.scratch->take(chain);
  chain.append(device_->lane, std::move(command));
  if (plan.scratch) plan.scratch->is_used_until(chain.tail.front());
  return true;
}

std::optional<Effects> KernelPlans::run_in_steps(Plan& plan, const llvm::MapItems& items,
                                                 schedule::KernelLaunch& kernel, Chain& chain) {
  if (plan.reads_pointers && reads_unsettled_data(*device_, items, chain)) return std::nullopt;
  Steps steps{*device_, chain};
  NewBlocks blocks{*device_, chain,
                   chain.is_blocking() ? memory::Tenure::open : memory::Tenure::one_task};
  SmallTemporaries& kept = chain.is_blocking() ? of_blocking_ : of_tasks_;
  SmallTemporaries* small = nullptr;
  std::span<const std::size_t> sizes;
  std::unique_lock guard{device_->target.mappings.lock, std::defer_lock};
  do {
    guard.lock();
    if (!placement_.resolve(items) ||
        std::ranges::find(plan.patterns, placement_.pattern()) == plan.patterns.end()) {
      return std::nullopt;
    }
    small = placement_.shared_size() != 0 && kept.can_serve(chain) ? &kept : nullptr;
    sizes = placement_.block_sizes().subspan(small != nullptr && kept.has_block() ? 1 : 0);
  } while (blocks.must_restock(sizes, guard));
  if (!blocks.are_taken()) return std::nullopt;
  const std::span own_blocks = place(blocks.all(), small);

  placement_.add_predecessors(chain.tail);
  placement_.add_uploads(items, steps);
  driver::Parameters& parameters = kernel.launch.parameters;
  parameters.assign(1,
                    plan.scratch ? plan.scratch->take(chain) : llvm::teams_reduction::no_header());
  placement_.add_parameters(items, parameters);
  steps.launch(std::move(kernel));
  placement_.add_downloads(items, steps);
  if (small != nullptr) steps.may_extend(small->upload());
  steps.commit();
  if (const auto upload = steps.gathered_upload(); upload && small != nullptr) {
    small->note_upload(*upload);
  }
  plan.only_translates = plan.has_plain_items && placement_.pattern().empty();
  if (plan.only_translates) {
    placement_.remember(items);
    schedule::discount_pause();
  }
  guard.unlock();

  for (const memory::Block& block : own_blocks) device_->release_temporary(block, chain);
  steps.enqueue();
  if (small != nullptr) small->is_used_until(chain.tail.front());
  if (plan.scratch) plan.scratch->is_used_until(chain.tail.front());
  return steps.effects;
}

std::span<const memory::Block> KernelPlans::place(std::span<const memory::Block> blocks,
                                                  SmallTemporaries* small) {
  if (small == nullptr) {
    placement_.place(placement_.shared_size() != 0 ? blocks.front() : memory::Block{}, blocks);
    return blocks;
  }
  if (!small->has_block()) {
    small->keep(blocks.front());
    blocks = blocks.subspan(1);
  }
  placement_.place(small->take(placement_.shared_size()), blocks);
  return blocks;
}

bool KernelPlans::predicts(const llvm::MapItems& items, Steps& recorded) {
  const std::vector<memory::Block> nowhere(placement_.block_sizes().size());
  placement_.place({}, nowhere);
  Chain chain;
  Steps predicted{*device_, chain};
  placement_.add_uploads(items, predicted);
  placement_.add_downloads(items, predicted);
  return predicted.copies_like(recorded) &&
         placement_.agrees_with(items, recorded.sole_launch()->launch.parameters);
}

std::unique_ptr<KernelPlans::Plan> KernelPlans::make_plan(CUfunction function) const {
  KernelRecord& record = device_->platform.catalog.record_of(function);
  auto plan = std::make_unique<Plan>();
  plan->function = function;
  plan->record = &record;
  if (!record.environment) return plan;
  plan->reduction_bytes = llvm::teams_reduction::buffer_bytes(*record.environment);
  if (!llvm::GridRule::applies()) return plan;

  const driver::Context& context = device_->target.device.context;
  const driver::Context::Current current{context};
  const llvm::GridRule& rule =
      plan->rule.emplace(*record.environment, context.most_threads(function));
  const bool tunes_reduction = device_->platform.tunes_reductions && plan->reduction_bytes != 0 &&
                               record.environment->execution_mode == llvm::KernelEnvironment::kSpmd;
  if ((record.takes_any_grid || tunes_reduction) && !Platform::names_grids) {
    if (!record.tuner) {
      using enum schedule::GridTuner::Loop;
      const auto wave_of = [&](std::uint32_t threads) {
        return schedule::GridTuner::Wave{std::max(context.resident_blocks(function, threads), 1U),
                                         threads};
      };
      record.tuner = std::make_unique<schedule::GridTuner>(
          wave_of(rule.largest_block()), wave_of((rule.largest_block() + 1) / 2),
          tunes_reduction ? reduction : (rule.takes_large_blocks() ? flat : chunked));
    }
    plan->tuner = record.tuner.get();
  }
  return plan;
}

void KernelPlans::learn(const llvm::Construct& construct, Steps& recorded) {
  const llvm::MapItems& items = construct.items;
  schedule::KernelLaunch* const kernel = recorded.sole_launch();
  if (!device_->platform.plans_allowed || !construct.is_self_contained || kernel == nullptr ||
      kernel->launch.parameters.empty()) {
    return;
  }
  const driver::Launch& observed = kernel->launch;
  std::unique_lock guard{device_->target.mappings.lock};
  if (!placement_.resolve(items)) return;
  if (!predicts(items, recorded)) {
    plans_.erase(construct.region);
    return;
  }
  guard.unlock();

  std::unique_ptr<Plan>& entry = plans_[construct.region];
  if (!entry) entry = make_plan(observed.function);
  Plan& plan = *entry;
  const bool has_header = observed.parameters.front() != llvm::teams_reduction::no_header();
  if ((plan.reduction_bytes != 0) != has_header) {
    plans_.erase(construct.region);
    return;
  }
  if (!std::ranges::equal(items.types(), plan.types) || plan.patterns.size() == kMostPatterns) {
    plan.types.assign(items.types().begin(), items.types().end());
    plan.has_plain_items = std::ranges::all_of(items, is_plain);
    plan.reads_pointers = !std::ranges::all_of(items, [](const MapItem& item) {
      return is_plain(item) && item.kind() != ItemKind::attachment;
    });
    plan.only_translates = false;
    plan.patterns.clear();
  }
  if (std::ranges::find(plan.patterns, placement_.pattern()) == plan.patterns.end()) {
    plan.patterns.push_back(placement_.pattern());
  }

  if (plan.record->fixed_grid(construct.grid)) return;
  if (plan.rule && (*plan.rule)(construct.grid) == observed.geometry) {
    // A flat loop can be slower on LLVM's grid than clang's own code is, and may run only once.
    if (plan.rule->takes_large_blocks()) std::ignore = set_grid(plan, construct.grid, *kernel);
    return;
  }
  plan.rule.reset();
  plan.last_grid.reset();
  if (plan.seen.size() >= kMostGeometries) plan.seen.clear();
  plan.seen[construct.grid] = observed.geometry;
}

}  // namespace funnel::capture
