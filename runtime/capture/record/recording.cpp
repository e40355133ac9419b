#include "capture/record/recording.hpp"

#include <algorithm>
#include <cstring>

#include "llvm/kernel.hpp"

namespace funnel::capture {
namespace {

using memory::Direction;
using memory::Route;

schedule::TransferCommand make_transfer(Direction direction, HostRange host, CUdeviceptr device) {
  auto transfer = std::make_shared<memory::Transfer>();
  transfer->direction = direction;
  transfer->host = host;
  transfer->device = device;
  return transfer;
}

}  // namespace

Recording::Recording(ThreadDevice& device, const llvm::Construct& construct, Chain& chain,
                     bool follows_foreign_work)
    : device_{&device},
      construct_{&construct},
      follows_foreign_work_{follows_foreign_work},
      chain_{&chain},
      notes_{construct.items, construct.enters()} {
  FUNNEL_CHECK(device.platform.lock.is_mine(), "a recording is made under the capture lock");
  effects_.exposes_device_address =
      std::ranges::any_of(construct.items, &llvm::MapItem::returns_address);
  this_thread.recording = this;
}

Recording::~Recording() { this_thread.recording = nullptr; }

CUdeviceptr Recording::allocate(std::size_t size) {
  return allocated_.emplace_back(device_->target.device.memory.allocate(size)).address;
}

bool Recording::free(CUdeviceptr address) {
  const auto block = device_->target.device.memory.find(address);
  if (!block) return false;
  freed_.push_back(*block);
  return true;
}

schedule::Point Recording::next_point() const {
  return {&device_->lane, device_->lane.next() + steps_.size()};
}

void Recording::add(schedule::Command command, bool unfilled) {
  steps_.push_back({std::move(command), std::move(awaited_), unfilled});
  awaited_.clear();
}

void Recording::add_transfer(const schedule::TransferCommand& transfer, bool touches_host_later) {
  if (touches_host_later) device_->platform.traffic.add(transfer, next_point());
  if (transfer->route == Route::bulk) {
    device_->counters.add_slowdown(Counter::bulk_copies);
  } else {
    device_->counters.add(transfer->route == Route::pinned ? Counter::pinned_copies
                                                           : Counter::staged_copies);
  }
  const bool is_upload = transfer->direction == Direction::to_device;
  const bool unfilled =
      is_upload && touches_host_later && transfer->route == Route::staged && !transfer->fills_late;
  effects_.reads_host_memory |= is_upload && touches_host_later && !unfilled;
  effects_.writes_host_memory |= !is_upload;
  add(transfer, unfilled);
}

bool Recording::lies_in_item(HostRange source, bool (llvm::MapItem::*test)() const) const {
  return std::ranges::any_of(construct_->items, [&](const llvm::MapItem& item) {
    return (item.*test)() && item.range.contains(source);
  });
}

void Recording::upload(CUdeviceptr to, HostRange from) {
  schedule::Device& device = device_->target.device;
  const auto transfer = make_transfer(Direction::to_device, from, to);

  // A firstprivate has its value from when the task was created, which is now.
  const bool by_value = lies_in_item(from, &llvm::MapItem::is_firstprivate);
  if (!by_value) {
    const std::size_t unrelated = awaited_.size();
    const auto writer = device_->platform.traffic.conflicts(from, Direction::to_device, awaited_);
    if (device.context.is_pinned(from)) {
      transfer->route = Route::pinned;
      add_transfer(transfer, true);
      return;
    }
    // Work on an interop stream may write any host memory, by a host function for one.
    if (follows_foreign_work_ && lies_in_item(from, &llvm::MapItem::is_mapped)) {
      transfer->staging = device.staging.take(from.size);
      if (transfer->staging) transfer->route = Route::staged;
      transfer->fills_late = true;
      device_->counters.add_slowdown(Counter::late_copies);
      add_transfer(transfer, true);
      return;
    }
    if (writer && writer->route == Route::staged && writer->holes.empty()) {
      // The data is on its way to the host. Taking it from that staging buffer saves a round trip.
      transfer->route = Route::staged;
      transfer->staging = {writer->staging,
                           writer->staging.get() + (from.begin - writer->host.begin)};
      device_->counters.add(Counter::forwarded_copies);
      add_transfer(transfer, false);
      return;
    }
    if (awaited_.size() != unrelated) {
      add_transfer(transfer, true);
      return;
    }
  }

  transfer->staging = device.staging.take(from.size);
  if (transfer->staging) transfer->route = Route::staged;
  const bool copy_now = by_value || llvm::may_upload_own_buffer(construct_->items, from.size);
  if (copy_now && transfer->staging) {
    transfer->fill();
  } else if (copy_now) {
    transfer->snapshot.assign(from.data(), from.data() + from.size);
    transfer->host = HostRange::of(transfer->snapshot);
  }
  add_transfer(transfer, !copy_now);
}

void Recording::download(HostRange to, CUdeviceptr from) {
  schedule::Device& device = device_->target.device;
  const auto transfer = make_transfer(Direction::to_host, to, from);
  std::ignore = device_->platform.traffic.conflicts(to, Direction::to_host, awaited_);

  // libomptarget restores the host's attached pointers now, so the copy must leave them alone.
  auto& holes = transfer->holes;
  device_->target.mappings.attached_in(from, to.size, holes);
  notes_.attached_in(to, holes);
  std::ranges::sort(holes);

  if (holes.empty() && device.context.is_pinned(to)) {
    transfer->route = Route::pinned;
  } else if ((transfer->staging = device.staging.take(to.size))) {
    transfer->route = Route::staged;
  }
  add_transfer(transfer, true);
}

void Recording::launch(driver::Launch launch) {
  KernelRecord& record = device_->platform.catalog.record_of(launch.function);
  effects_.can_print |= record.can_print;
  add(schedule::KernelLaunch{std::move(launch), &record.kernel,
                             &record.kernel.estimate(construct_->grid.trip_count),
                             construct_->place()});
}

void Recording::record(CUevent event) {
  // libomptarget records an event only after a copy, which is the last step.
  device_->platform.events[event] = {&device_->lane, next_point().serial - 1};
}

void Recording::wait(CUevent event) {
  const auto recorded = device_->platform.events.find(event);
  if (recorded != device_->platform.events.end() && !schedule::has_retired(recorded->second)) {
    awaited_.push_back(recorded->second);
  }
}

void Recording::synchronize() {
  if (!waits_) return;
  enqueue();
  chain_->wait();
}

// libomptarget polls only while it serves a kernel's calls to the host.
bool Recording::query() {
  waits_ = true;
  enqueue();
  schedule::Extent extent;
  chain_->add_to(extent);
  extent.flush();
  return extent.finished();
}

const schedule::KernelLaunch* Recording::sole_launch() const {
  namespace reduction = llvm::teams_reduction;
  if (waits_ || steps_.empty()) return nullptr;
  const auto* const kernel = std::get_if<schedule::KernelLaunch>(&steps_.back().command);
  if (kernel == nullptr || kernel->launch.parameters.empty()) return nullptr;
  const bool reduces = kernel->launch.parameters.front() != reduction::no_header();
  const std::size_t blocks = reduces ? reduction::kBlocks : 0;
  if (steps_.size() != 1 + (reduces ? reduction::kUploads : 0) || allocated_.size() != blocks ||
      freed_.size() != blocks) {
    return nullptr;
  }
  return kernel;
}

Effects Recording::seal() {
  this_thread.recording = nullptr;
  Mappings& mappings = device_->target.mappings;
  reservation_.emplace(device_->lane, steps_.size());

  const auto by_address = [](const memory::Block& block) { return block.address; };
  std::ranges::sort(allocated_, {}, by_address);
  std::ranges::sort(freed_, {}, by_address);
  std::optional<schedule::Point> last;
  if (!steps_.empty()) last = {&device_->lane, next_point().serial - 1};
  for (const memory::Block& block : allocated_) {
    if (!std::ranges::binary_search(freed_, block.address, {}, by_address)) {
      mappings.created(block, last);
      effects_.changes_mappings = true;
    }
  }
  for (const memory::Block& block : freed_) {
    Fence users;
    if (std::ranges::binary_search(allocated_, block.address, {}, by_address)) {
      // No other thread can have seen a block that came and went within this construct.
      users.include(device_->lane.progress());
    } else {
      users = mappings.deleted(block);
      effects_.changes_mappings = true;
      unmapped_.push_back(block);
    }
    device_->target.device.memory.release(block, std::move(users));
  }
  notes_.commit(mappings, device_->number);
  return effects_;
}

// A running target region keeps its data mapped, so the final copy back comes after it even
// without a dependence. A queued one has let go already, and gets an edge instead.
void Recording::follow_earlier_users(Step& step) const {
  const auto* const transfer = std::get_if<schedule::TransferCommand>(&step.command);
  if (transfer == nullptr || (*transfer)->direction != Direction::to_host) return;
  const auto after =
      std::ranges::upper_bound(unmapped_, (*transfer)->device, {}, &memory::Block::address);
  if (after == unmapped_.begin() || !std::prev(after)->contains((*transfer)->device)) return;
  const memory::Block block = *std::prev(after);
  const auto follow_if_user = [&](schedule::Point point, const auto& kernel) {
    if (std::ranges::any_of(kernel.launch.parameters,
                            [block](std::uint64_t value) { return block.contains(value); })) {
      step.predecessors.push_back(point);
    }
  };
  // The block is not reused before this step has finished, so no later kernel can point into it.
  device_->platform.pump().for_each_lane([&](schedule::Lane& lane) {
    const Progress& progress = lane.progress();
    if (&lane.device() == &device_->target.device && progress.retired < progress.promised) {
      lane.for_unfinished_kernels(follow_if_user);
    }
  });
}

void Recording::enqueue() {
  schedule::Points& tail = chain_->tail;
  for (Step& step : steps_) {
    if (step.unfilled) std::get<schedule::TransferCommand>(step.command)->fill();
    follow_earlier_users(step);
    tail.insert(tail.end(), step.predecessors.begin(), step.predecessors.end());
    chain_->append(device_->lane, std::move(step.command));
  }
  steps_.clear();
  tail.insert(tail.end(), awaited_.begin(), awaited_.end());
  awaited_.clear();
  reservation_.reset();
}

}  // namespace funnel::capture
