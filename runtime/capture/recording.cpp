#include "capture/recording.hpp"

#include <algorithm>
#include <cstring>

namespace funnel::capture {
namespace {

using memory::Direction;
using memory::Route;

/// libomptarget's own buffers are no larger, but for the one with packed firstprivates.
constexpr std::size_t kLargestTemporary = 4 * kKiB;

constinit thread_local Recording* active_recording = nullptr;

schedule::TransferCommand make_transfer(Direction direction, HostRange host, CUdeviceptr device) {
  auto transfer = std::make_shared<memory::Transfer>();
  transfer->direction = direction;
  transfer->host = host;
  transfer->device = device;
  return transfer;
}

}  // namespace

Recording::Recording(Port& port, const Construct& construct, Chain& chain)
    : port_{&port}, construct_{construct}, chain_{&chain} {
  for (std::size_t item = 0; item < construct.maps.count; ++item) {
    if (construct.maps.types[item].attaches()) attaches(construct.maps.bases[item]);
  }
  active_recording = this;
}

Recording::~Recording() { active_recording = nullptr; }

Recording* Recording::active() { return active_recording; }

void Recording::attaches(HostAddress pointer) {
  if (!construct_.enters) return;
  attached_.push_back(pointer);
  attached_sorted_ = false;
}

CUdeviceptr Recording::allocate(std::size_t size) {
  return allocated_.emplace_back(port_->target.device.memory.allocate(size)).address;
}

bool Recording::free(CUdeviceptr address) {
  const auto block = port_->target.device.memory.find(address);
  if (!block) return false;
  freed_.push_back(*block);
  return true;
}

schedule::Point Recording::next_point() const {
  return {&port_->lane, port_->lane.next() + steps_.size()};
}

void Recording::add(schedule::Command command, bool unfilled) {
  steps_.push_back({std::move(command), std::move(awaited_), unfilled});
  awaited_.clear();
}

void Recording::add_transfer(const schedule::TransferCommand& transfer, bool touches_host_later) {
  if (touches_host_later) port_->platform.traffic.add(transfer, next_point());
  if (transfer->route == Route::bulk) {
    port_->counters.add_detour(Counter::bulk_copies);
  } else {
    port_->counters.add(transfer->route == Route::pinned ? Counter::pinned_copies
                                                         : Counter::staged_copies);
  }
  add(transfer, touches_host_later && transfer->route == Route::staged && !transfer->fills_late &&
                    transfer->direction == Direction::to_device);
}

bool Recording::is_private(HostRange source) const {
  const abi::MapList& maps = construct_.maps;
  for (std::size_t item = 0; item < maps.count; ++item) {
    if (maps.types[item].firstprivate_by_address() && maps.range(item).contains(source))
      return true;
  }
  return false;
}

bool Recording::is_mapped_item(HostRange source) const {
  const abi::MapList& maps = construct_.maps;
  for (std::size_t item = 0; item < maps.count; ++item) {
    if (!maps.types[item].any(abi::MapType::kLiteral) && maps.range(item).contains(source))
      return true;
  }
  return false;
}

bool Recording::may_be_temporary(HostRange source) const {
  if (source.size <= kLargestTemporary) return true;
  const auto privates =
      std::ranges::count_if(std::span{construct_.maps.types, construct_.maps.count},
                            &abi::MapType::firstprivate_by_address);
  return source.size <= static_cast<std::size_t>(privates) * 2 * abi::kPackedPrivateLimit;
}

void Recording::upload(CUdeviceptr to, HostRange from) {
  schedule::Device& device = port_->target.device;
  const auto transfer = make_transfer(Direction::to_device, from, to);

  // A firstprivate has its value from when the task was created, which is now.
  const bool by_value = is_private(from);
  if (!by_value) {
    const std::size_t unrelated = awaited_.size();
    const auto writer = port_->platform.traffic.conflicts(from, Direction::to_device, awaited_);
    if (device.context.is_pinned(from)) {
      transfer->route = Route::pinned;
      add_transfer(transfer, true);
      return;
    }
    // Work on an interop stream may write any host memory, by a host function for one.
    if (construct_.follows_foreign_work && is_mapped_item(from)) {
      transfer->staging = device.staging.take(from.size);
      if (transfer->staging) transfer->route = Route::staged;
      transfer->fills_late = true;
      port_->counters.add_detour(Counter::late_copies);
      add_transfer(transfer, true);
      return;
    }
    if (writer && writer->route == Route::staged && writer->holes.empty() &&
        writer->host.contains(from)) {
      // The data is on its way to the host. Taking it from that staging buffer saves a round trip.
      transfer->route = Route::staged;
      transfer->staging = {writer->staging,
                           writer->staging.get() + (from.begin - writer->host.begin)};
      port_->counters.add(Counter::forwarded_copies);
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
  const bool copy_now = by_value || may_be_temporary(from);
  if (copy_now && transfer->staging) {
    transfer->fill();
  } else if (copy_now) {
    transfer->snapshot.assign(from.data(), from.data() + from.size);
    transfer->host = HostRange::of(transfer->snapshot);
  }
  add_transfer(transfer, !copy_now);
}

void Recording::download(HostRange to, CUdeviceptr from) {
  schedule::Device& device = port_->target.device;
  const auto transfer = make_transfer(Direction::to_host, to, from);
  std::ignore = port_->platform.traffic.conflicts(to, Direction::to_host, awaited_);

  // libomptarget restores the host's attached pointers now, so the copy must leave them alone.
  auto& holes = transfer->holes;
  port_->target.mappings.attached_in(from, to.size, holes);
  if (!std::exchange(attached_sorted_, true)) std::ranges::sort(attached_);
  for (auto pointer = std::ranges::lower_bound(attached_, to.begin);
       pointer != attached_.end() && *pointer < to.end(); ++pointer) {
    holes.push_back(*pointer - to.begin);
  }
  std::ranges::sort(holes);

  if (holes.empty() && device.context.is_pinned(to)) {
    transfer->route = Route::pinned;
  } else if ((transfer->staging = device.staging.take(to.size))) {
    transfer->route = Route::staged;
  }
  add_transfer(transfer, true);
}

void Recording::launch(driver::Launch launch) {
  schedule::Kernel& kernel = port_->platform.catalog.record_of(launch.function).kernel;
  add(schedule::KernelLaunch{std::move(launch), &kernel, &kernel.estimate(construct_.trip_count),
                             place_of(construct_.site)});
}

void Recording::record(CUevent event) {
  // libomptarget records an event only after a copy, which is the last step.
  port_->platform.events[event] = {&port_->lane, next_point().serial - 1};
}

void Recording::wait(CUevent event) {
  const auto recorded = port_->platform.events.find(event);
  if (recorded != port_->platform.events.end() && !schedule::has_retired(recorded->second)) {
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
  if (waits_ || steps_.empty() || steps_.size() > 2) return nullptr;
  const auto* const kernel = std::get_if<schedule::KernelLaunch>(&steps_.back().command);
  if (kernel == nullptr || kernel->launch.parameters.empty()) return nullptr;
  const bool reduces = kernel->launch.parameters.front() != abi::kNoLaunchEnvironment;
  // A teams reduction allocates a launch environment and a buffer, and uploads the former.
  const std::size_t blocks = reduces ? 2 : 0;
  if (steps_.size() != (reduces ? 2 : 1) || allocated_.size() != blocks ||
      freed_.size() != blocks) {
    return nullptr;
  }
  return kernel;
}

void Recording::seal() {
  active_recording = nullptr;
  Mappings& mappings = port_->target.mappings;
  port_->lane.promise(steps_.size());

  const auto by_address = [](const memory::Block& block) { return block.address; };
  std::ranges::sort(allocated_, {}, by_address);
  std::ranges::sort(freed_, {}, by_address);
  std::optional<schedule::Point> last;
  if (!steps_.empty()) last = {&port_->lane, next_point().serial - 1};
  for (const memory::Block& block : allocated_) {
    if (!std::ranges::binary_search(freed_, block.address, {}, by_address)) {
      mappings.created(block, last);
    }
  }
  for (const memory::Block& block : freed_) {
    Fence users;
    if (std::ranges::binary_search(allocated_, block.address, {}, by_address)) {
      users.include(port_->lane.progress());
    } else {
      // A thread promises a launch and then checks the lease; this does it the other way round.
      mappings.deleted(block);
      users = port_->platform.pump().fence();
      unmapped_.push_back(block);
    }
    port_->target.device.memory.release(block, std::move(users));
  }
  for (const HostAddress pointer : attached_) mappings.attached(pointer, port_->number);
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
  port_->platform.pump().for_each_lane([&](schedule::Lane& lane) {
    const Progress& progress = lane.progress();
    if (&lane.device() == &port_->target.device && progress.retired < progress.promised) {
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
    chain_->append(port_->lane, std::move(step.command));
  }
  steps_.clear();
  tail.insert(tail.end(), awaited_.begin(), awaited_.end());
  awaited_.clear();
}

}  // namespace funnel::capture
