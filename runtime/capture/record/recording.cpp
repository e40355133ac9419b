#include "capture/record/recording.hpp"

#include <algorithm>
#include <mutex>

#include "capture/data/host_pointers.hpp"
#include "llvm/kernel.hpp"

namespace funnel::capture {

Recording::Recording(ThreadDevice& device, const llvm::Construct& construct, Chain& chain)
    : device_{&device},
      construct_{&construct},
      chain_{&chain},
      steps_{device, chain},
      notes_{construct.items, construct.kind} {
  FUNNEL_CHECK(device.platform.lock.is_mine(), "a recording is made under the capture lock");
  steps_.effects.exposes_device_address =
      std::ranges::any_of(construct.items, &llvm::MapItem::returns_address);
  const std::lock_guard guard{device.target.mappings.lock};
  device.target.mappings.add_planned_uploads(chain.tail);
  this_thread.recording = this;
}

Recording::~Recording() { this_thread.recording = nullptr; }

bool Recording::is_in_one_piece(HostRange range) const {
  Mappings& mappings = device_->target.mappings;
  const std::lock_guard guard{mappings.lock};
  const Mapping* const mapping = mappings.find(range);
  return mapping != nullptr ? mapping->host.contains(range) : !mappings.has_lost_track();
}

CUdeviceptr Recording::allocate(std::size_t size) {
  memory::Pool& pool = device_->target.device.memory;
  memory::Block& block = allocated_.emplace_back();
  if (!pool.take_all({&size, 1}, device_->heir_for(*chain_), {&block, 1})) {
    block = pool.allocate(size);
  }
  return block.address;
}

bool Recording::free(CUdeviceptr address) {
  const auto block = device_->target.device.memory.find(address);
  if (!block) return false;
  freed_.push_back(*block);
  return true;
}

bool Recording::lies_in_item(HostRange source, bool (llvm::MapItem::*test)() const) const {
  return std::ranges::any_of(construct_->items, [&](const llvm::MapItem& item) {
    return (item.*test)() && !item.has_strides() && item.range.size != 0 &&
           item.range.contains(source);
  });
}

void Recording::upload(CUdeviceptr to, HostRange from) {
  if (from.size == 0) return;
  const Destination destination{to, !device_->target.device.memory.find(to)};
  const llvm::MapItems& items = construct_->items;
  if (lies_in_item(from, &llvm::MapItem::is_firstprivate)) {
    steps_.upload_value(destination, from);
    return;
  }
  const bool is_item = lies_in_item(from, &llvm::MapItem::is_mapped);
  if (!is_item) notes_.note_store(to, from);
  if (!is_item && construct_->is_self_contained) {
    steps_.store(destination, from.bytes());
  } else if (!is_item && llvm::may_upload_own_buffer(items, from.size)) {
    upload_or_store(destination, from);
  } else {
    steps_.upload(destination, from);
  }
}

// The source is the program's memory, which queued work may yet write, or a buffer that
// libomptarget is about to free. A copy now serves both if no kernel or interop stream can still
// write it.
void Recording::upload_or_store(Destination to, HostRange from) {
  if (!chain_->is_blocking() && !std::ranges::all_of(chain_->tail, schedule::has_retired) &&
      context().is_pinned(from)) {
    device_->counters.add_wait(Counter::wait_for_host_data);
    chain_->wait();
  }
  steps_.upload_or_store(to, from);
}

void Recording::download(HostRange to, CUdeviceptr from) {
  // libomptarget restores the host's attached pointers now, so the copy must leave them alone.
  std::vector<std::size_t> holes;
  std::unique_lock guard{device_->target.mappings.lock};
  notes_.attached_in(to, from, device_->target.mappings, holes);
  device_->target.mappings.attached_in(from, to.size, holes);
  guard.unlock();
  steps_.download(to, from, std::move(holes));
}

void Recording::launch(driver::Launch launch) {
  KernelRecord& record = device_->platform.catalog.record_of(launch.function);
  launch.geometry = record.fixed_grid(construct_->grid).value_or(launch.geometry);
  can_call_host_ |= record.can_call_host;
  steps_.launch({std::move(launch), &record.kernel,
                 &record.kernel.estimate(construct_->grid.trip_count), construct_->place()});
}

void Recording::record(CUevent event) {
  device_->platform.events.erase(event);
  events_.push_back(event);
}

void Recording::wait(CUevent event) {
  const auto recorded = device_->platform.events.find(event);
  if (recorded != device_->platform.events.end() && !schedule::has_retired(recorded->second)) {
    chain_->tail.push_back(recorded->second);
  }
}

// What libomptarget awaits through an event is that mapped data has been uploaded.
void Recording::commit() {
  steps_.commit();
  if (const auto uploaded = steps_.last_upload()) {
    for (CUevent event : events_) device_->platform.events[event] = *uploaded;
  }
  events_.clear();
}

void Recording::synchronize() {
  if (!waits_) return;
  commit();
  enqueue();
  chain_->wait();
}

void Recording::complete() {
  waits_ = true;
  synchronize();
}

// libomptarget polls only while it serves a kernel's calls to the host.
bool Recording::query() {
  waits_ = true;
  commit();
  enqueue();
  schedule::Extent extent;
  chain_->add_to(extent);
  extent.flush();
  return extent.finished();
}

bool Recording::end() {
  this_thread.recording = nullptr;
  const std::lock_guard guard{device_->target.mappings.lock};
  device_->target.mappings.find_variables(device_->number);
  return !waits_;
}

std::size_t Recording::release_blocks() {
  std::size_t kept = allocated_.size();
  std::ranges::sort(allocated_, {}, &memory::Block::address);
  for (const memory::Block& block : freed_) {
    if (std::ranges::binary_search(allocated_, block.address, {}, &memory::Block::address)) {
      // No other thread can have seen a block that came and went within this construct.
      device_->release_temporary(block, *chain_);
      --kept;
    } else {
      device_->release_mapped(block, device_->target.mappings.remove(block), *chain_);
      steps_.unmaps(block);
      steps_.effects.changes_mappings = true;
    }
  }
  return kept;
}

Effects Recording::seal() {
  Mappings& mappings = device_->target.mappings;
  const std::lock_guard guard{mappings.lock};
  commit();
  if (const std::size_t kept = release_blocks(); kept != 0) {
    steps_.effects.changes_mappings = true;
    const auto ready = steps_.ready_after();
    if (ready && chain_->is_blocking()) mappings.note_planned_upload(*ready);
    if (notes_.commit_mappings(device_->target, device_->number, ready) != kept) {
      mappings.lose_track();
    }
  }
  notes_.commit_attachments(mappings, steps_.last_upload());
  if (construct_->kind == llvm::ConstructKind::kernel) {
    steps_.effects.has_unmapped_pointer = has_unmapped_pointer(*device_, construct_->items);
  }
  return steps_.effects;
}

}  // namespace funnel::capture
