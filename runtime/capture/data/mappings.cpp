#include "capture/data/mappings.hpp"

#include <algorithm>

#include "llvm/offloading.hpp"
#include "schedule/lane.hpp"

namespace funnel::capture {
namespace {

/// libomptarget may begin a block with fewer bytes than this, to align a part of a struct.
constexpr std::size_t kMostPadding = 16;

bool maps_to(HostRange host, CUdeviceptr begin, llvm::DeviceNumber device) {
  return llvm::mapped_address(host.begin, device) == begin &&
         llvm::mapped_address(host.end() - 1, device) == begin + host.size - 1;
}

}  // namespace

void Mappings::created(memory::Block block, std::optional<schedule::Point> uploaded) {
  check_lock();
  leases_[block.address] = std::make_shared<Lease>(uploaded);
  if (uploaded) uploads_[uploaded->lane] = uploaded->serial;
  ++epoch_;
}

bool Mappings::all_uploaded() const {
  check_lock();
  return std::ranges::all_of(uploads_, [](const auto& upload) {
    return schedule::has_retired({upload.first, upload.second});
  });
}

void Mappings::add_uploads(schedule::Points& points) const {
  check_lock();
  for (const auto& [address, lease] : leases_) {
    const auto uploaded = lease->uploaded();
    if (uploaded && !schedule::has_retired(*uploaded)) points.push_back(*uploaded);
  }
}

Fence Mappings::deleted(memory::Block block) {
  check_lock();
  attached_.erase(attached_.lower_bound(block.address),
                  attached_.lower_bound(block.address + block.size));
  const auto lease = leases_.extract(block.address);
  if (lease) ++epoch_;
  return Reservation::revoke(lease ? lease.mapped().get() : nullptr, *pump_);
}

void Mappings::add_fixed(HostRange host) {
  check_lock();
  fixed_.try_emplace(host.begin, Fixed{host.size, std::make_shared<Lease>(), {}});
  ++epoch_;
}

void Mappings::remove_fixed(HostAddress begin) {
  check_lock();
  ++epoch_;
  const auto fixed = fixed_.extract(begin);
  if (!fixed) return;
  // The storage is not the pool's, so nothing waits behind the fence.
  std::ignore = Reservation::revoke(fixed.mapped().lease.get(), *pump_);
  for (const CUdeviceptr pointer : fixed.mapped().attached) attached_.erase(pointer);
}

std::map<HostAddress, Mappings::Fixed>::iterator Mappings::fixed_at(HostAddress address) {
  const auto after = fixed_.upper_bound(address);
  if (after == fixed_.begin()) return fixed_.end();
  const auto fixed = std::prev(after);
  return address - fixed->first < fixed->second.size ? fixed : fixed_.end();
}

std::optional<Mapping> Mappings::find(HostAddress address, llvm::DeviceNumber device) {
  check_lock();
  const CUdeviceptr there = llvm::mapped_address(address, device);
  if (there == 0) return std::nullopt;

  if (const auto fixed = fixed_at(address); fixed != fixed_.end()) {
    const Mapping mapping{
        {fixed->first, fixed->second.size}, there - (address - fixed->first), fixed->second.lease};
    return maps_to(mapping.host, mapping.device, device) ? std::optional{mapping} : std::nullopt;
  }

  const auto block = pool_->find(there);
  if (!block) return std::nullopt;
  const std::size_t offset = there - block->address;
  for (std::size_t padding = 0; padding < kMostPadding && padding <= offset; ++padding) {
    const HostRange host{address - offset + padding, block->size - padding};
    if (!maps_to(host, block->address + padding, device)) continue;
    // Data that was mapped while Funnel was off has no lease yet.
    auto& lease = leases_[block->address];
    if (!lease) lease = std::make_shared<Lease>();
    return Mapping{host, block->address + padding, lease};
  }
  return std::nullopt;
}

void Mappings::attached(HostAddress pointer, llvm::DeviceNumber device) {
  check_lock();
  const CUdeviceptr there = llvm::mapped_address(pointer, device);
  if (there == 0 || !attached_.insert(there).second) return;
  if (const auto fixed = fixed_at(pointer); fixed != fixed_.end()) {
    fixed->second.attached.push_back(there);
  }
}

void Mappings::attached_in(CUdeviceptr begin, std::size_t size,
                           std::vector<std::size_t>& offsets) const {
  check_lock();
  for (auto pointer = attached_.lower_bound(begin);
       pointer != attached_.end() && *pointer < begin + size; ++pointer) {
    offsets.push_back(*pointer - begin);
  }
}

}  // namespace funnel::capture
