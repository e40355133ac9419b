#include "capture/steps.hpp"

#include <algorithm>
#include <cstring>
#include <mutex>
#include <tuple>
#include <utility>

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

schedule::TransferCommand make_upload(Destination to, HostRange from) {
  auto transfer = make_transfer(Direction::to_device, from, to.address);
  transfer->may_write_constant = to.may_be_constant;
  return transfer;
}

void take_copy(memory::Transfer& upload, std::span<const std::byte> source) {
  if (upload.staging) {
    std::memcpy(upload.staging.get(), source.data(), source.size());
    for (const auto& [host, device, staging] : upload.companions) {
      std::memcpy(staging.get(), host.data(), host.size);
    }
  } else {
    upload.snapshot.assign(source.begin(), source.end());
    upload.host = HostRange::of(upload.snapshot);
  }
}

}  // namespace

Steps::Steps(ThreadDevice& device, Chain& chain)
    : device_{&device}, chain_{&chain}, follows_foreign_work_{chain.follows_foreign_work()} {}

// A construct that may return early stages its small copies even if they are of pinned memory. A
// staged upload lets it return at once, and a staged copy back can join a graph.
bool Steps::is_pinned(HostRange range, Direction direction) const {
  const std::size_t staged_anyway = direction == Direction::to_device
                                        ? memory::StagingPool::kLargest
                                        : schedule::CopyKernels::kLargest;
  if (chain_->may_return_early && range.size <= staged_anyway) return false;
  return device_->target.device.context.is_pinned(range);
}

void Steps::upload(Destination to, HostRange from) {
  steps_.emplace_back(Upload{to, from, false, is_pinned(from, Direction::to_device), {}});
}

void Steps::upload_value(Destination to, HostRange from) {
  steps_.emplace_back(Upload{to, from, true, false, {}});
}

void Steps::store(Destination to, std::span<const std::byte> bytes) {
  steps_.emplace_back(Upload{to, HostRange::of(bytes), true, false, {bytes.begin(), bytes.end()}});
}

void Steps::upload_or_store(Destination to, HostRange from) {
  steps_.emplace_back(Upload{to, from, false, false, {from.data(), from.data() + from.size}});
}

void Steps::download(HostRange to, CUdeviceptr from, std::vector<std::size_t> holes) {
  std::ranges::sort(holes);
  holes.erase(std::ranges::unique(holes).begin(), holes.end());
  if (holes.size() * sizeof(HostAddress) == to.size) return;
  const bool is_direct = holes.empty() && is_pinned(to, Direction::to_host);
  steps_.emplace_back(Download{to, from, is_direct, std::move(holes)});
}

void Steps::launch(schedule::KernelLaunch launch) { steps_.emplace_back(std::move(launch)); }

bool Steps::copies_like(const Steps& other) const {
  const auto copies_of = [](const Steps& steps) {
    std::vector<std::tuple<Direction, HostAddress, std::size_t, std::size_t>> copies;
    for (const Step& step : steps.steps_) {
      if (const auto* const up = std::get_if<Upload>(&step); up != nullptr && !up->is_value) {
        copies.emplace_back(Direction::to_device, up->from.begin, up->from.size, 0);
      } else if (const auto* const down = std::get_if<Download>(&step)) {
        copies.emplace_back(Direction::to_host, down->to.begin, down->to.size, down->holes.size());
      }
    }
    return copies;
  };
  return copies_of(*this) == copies_of(other);
}

schedule::KernelLaunch* Steps::sole_launch() {
  schedule::KernelLaunch* found = nullptr;
  for (Step& step : steps_) {
    auto* const kernel = std::get_if<schedule::KernelLaunch>(&step);
    if (kernel != nullptr && std::exchange(found, kernel) != nullptr) return nullptr;
  }
  return found;
}

schedule::Point Steps::last_point() const {
  return {&device_->lane, device_->lane.next() + committed_.size() - 1};
}

// All copies are entered under one hold of the lock. If two threads each upload a variable, change
// it and copy it back, the second then starts from the first one's result.
void Steps::commit() {
  std::unique_lock guard{device_->platform.traffic.lock, std::defer_lock};
  for (Step& step : steps_) {
    const auto* const upload = std::get_if<Upload>(&step);
    const bool is_traffic =
        upload != nullptr ? !upload->is_value : std::holds_alternative<Download>(step);
    if (is_traffic && !guard) guard.lock();
    std::visit([this](auto& kind) { commit(kind); }, step);
  }
  if (!committed_.empty()) reservation_.emplace(device_->lane, committed_.size());
}

void Steps::commit(schedule::KernelLaunch& launch) {
  effects.can_print |= launch.kernel->can_print();
  gathered_block_ = {};
  joinable_.reset();
  try_to_extend();
  committed_.push_back({std::move(launch), {}});
}

void Steps::commit(const Upload& upload) {
  const bool fits_inline = upload.from.size <= schedule::InlineUpload::kLargest &&
                           !upload.to.may_be_constant &&
                           device_->target.device.copy_kernels.are_loaded();
  const bool is_ordered = !upload.is_value && add_ordered(upload);
  if (!is_ordered && add_companion(upload)) return;
  if (!is_ordered && fits_inline) {
    add_inline(upload);
    return;
  }
  joinable_.reset();
  if (!is_ordered) add_unordered(upload);
  // A gathered upload fills the gaps between its parts too, so none may come after this one.
  if (gathered_block_.contains(upload.to.address)) gathered_block_ = {};
  last_upload_ = last_point();
}

bool Steps::add_ordered(const Upload& upload) {
  schedule::Points predecessors;
  const auto writer =
      device_->platform.traffic.conflicts(upload.from, Direction::to_device, predecessors);
  if (!upload.is_pinned && !follows_foreign_work_ && predecessors.empty()) return false;

  const auto transfer = make_upload(upload.to, upload.from);
  if (upload.is_pinned) {
    transfer->route = Route::pinned;
  } else if (follows_foreign_work_) {
    // Work on an interop stream may write any host memory, by a host function for one.
    try_to_stage(*transfer);
    transfer->fills_late = true;
    device_->counters.add_slowdown(Counter::late_copies);
  } else if (writer && writer->route == Route::staged && writer->holes.empty()) {
    // The data is on its way to the host. Taking it from that staging buffer saves a round trip.
    transfer->route = Route::staged;
    transfer->staging = {writer->staging,
                         writer->staging.get() + (upload.from.begin - writer->host.begin)};
    device_->counters.add(Counter::forwarded_copies);
    add_transfer(transfer, std::move(predecessors));
    return true;
  }
  add_transfer(transfer, std::move(predecessors));
  note_host_access(transfer);
  return true;
}

// Each driver call costs as much as copying 64 KiB does. Tasks keep to the copy engines, which need
// no room on a device that is busy with other tasks.
bool Steps::add_companion(const Upload& upload) {
  schedule::Device& device = device_->target.device;
  if (!chain_->is_blocking() || committed_.empty() || committed_.back().source.empty() ||
      upload.to.may_be_constant || gathered_block_.contains(upload.to.address)) {
    return false;
  }
  memory::Transfer& first = *std::get<schedule::TransferCommand>(committed_.back().command);
  if (!device.copy_kernels.can_add_companion(first, {upload.to.address, upload.from.size})) {
    return false;
  }
  memory::StagingBuffer staging = device.staging.take(upload.from.size);
  if (!staging) return false;
  first.companions.push_back(
      {HostRange::of(upload.bytes()), upload.to.address, std::move(staging)});
  device_->counters.add(Counter::staged_copies);
  device_->counters.add(Counter::joined_copies);
  return true;
}

void Steps::add_unordered(const Upload& upload) {
  const auto transfer = make_upload(upload.to, upload.from);
  try_to_stage(*transfer);
  add_transfer(transfer, {});
  if (transfer->staging || upload.is_value || !upload.saved.empty()) {
    committed_.back().source = upload.bytes();
  } else {
    note_host_access(transfer);
  }
}

void Steps::commit(Download& download) {
  joinable_.reset();
  const auto transfer = make_transfer(Direction::to_host, download.to, download.from);
  transfer->holes = std::move(download.holes);
  if (download.is_pinned) {
    transfer->route = Route::pinned;
  } else {
    try_to_stage(*transfer);
  }
  schedule::Points predecessors;
  std::ignore = device_->platform.traffic.conflicts(download.to, Direction::to_host, predecessors);
  if (transfer->route == Route::bulk && download.to.size <= memory::StagingPool::kLargest) {
    committed_.push_back({transfer, std::move(predecessors), {}, true});
  } else {
    add_transfer(transfer, std::move(predecessors));
  }
  note_host_access(transfer);
}

// A construct can have more copies back than there are buffers. By the time that a later one is
// queued, the earlier ones have given theirs back.
void Steps::stage_late(memory::Transfer& download) const {
  memory::StagingBuffer staging = device_->target.device.staging.take(download.host.size);
  if (!staging) {
    device_->counters.add_slowdown(Counter::bulk_copies);
    return;
  }
  device_->counters.add(Counter::staged_copies);
  // Other threads can see the transfer already.
  const std::lock_guard guard{device_->platform.traffic.lock};
  download.staging = std::move(staging);
  download.route = Route::staged;
}

void Steps::try_to_stage(memory::Transfer& transfer) const {
  transfer.staging = device_->target.device.staging.take(transfer.host.size);
  if (transfer.staging) transfer.route = Route::staged;
}

void Steps::add_transfer(const schedule::TransferCommand& transfer, schedule::Points predecessors) {
  if (transfer->route == Route::bulk) {
    device_->counters.add_slowdown(Counter::bulk_copies);
  } else {
    device_->counters.add(transfer->route == Route::pinned ? Counter::pinned_copies
                                                           : Counter::staged_copies);
  }
  committed_.push_back({transfer, std::move(predecessors)});
}

void Steps::note_host_access(const schedule::TransferCommand& transfer) {
  device_->platform.traffic.add(transfer, last_point());
  if (transfer->direction == Direction::to_host) {
    effects.writes_host_memory = true;
  } else {
    effects.reads_host_memory = true;
    chain_->last_host_read = last_point();
  }
}

// A running target region keeps its data mapped, so the final copy back comes after it even
// without a dependence. A queued one has let go already, and gets an edge instead.
void Steps::follow_earlier_users(const memory::Transfer& download) const {
  const auto after =
      std::ranges::upper_bound(unmapped_, download.device, {}, &memory::Block::address);
  if (after == unmapped_.begin() || !std::prev(after)->contains(download.device)) return;
  const memory::Block block = *std::prev(after);
  const auto follow_if_user = [&](schedule::Point point, const auto& kernel) {
    if (std::ranges::any_of(kernel.launch.parameters,
                            [block](std::uint64_t value) { return block.contains(value); })) {
      chain_->tail.push_back(point);
    }
  };
  // The block is not reused before this step has finished, so no later kernel can point into it.
  device_->platform.pump().for_each_lane([&](schedule::Lane& lane) {
    const Progress& progress = lane.progress();
    if (&lane.device() == &device_->target.device && progress.retired < progress.promised &&
        (&lane != &device_->lane || !chain_->follows_all_of(lane))) {
      lane.for_unfinished_kernels(follow_if_user);
    }
  });
}

void Steps::enqueue() {
  std::ranges::sort(unmapped_, {}, &memory::Block::address);
  for (Committed& next : committed_) {
    if (const auto* const transfer = std::get_if<schedule::TransferCommand>(&next.command)) {
      if (next.lacks_staging) stage_late(**transfer);
      if (!next.source.empty()) take_copy(**transfer, next.source);
      if ((*transfer)->direction == Direction::to_host) follow_earlier_users(**transfer);
    }
    chain_->tail.insert(chain_->tail.end(), next.predecessors.begin(), next.predecessors.end());
    const bool is_last = &next == &committed_.back();
    chain_->append(device_->lane, std::move(next.command),
                   is_last ? schedule::More::no : schedule::More::follows);
  }
  steps_.clear();
  committed_.clear();
  joinable_.reset();
  reservation_.reset();
}

}  // namespace funnel::capture
