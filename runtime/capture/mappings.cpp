#include "capture/mappings.hpp"

#include <algorithm>

#include "abi/llvm.hpp"
#include "schedule/lane.hpp"

namespace funnel::capture {
namespace {

/// libomptarget may begin a block with fewer bytes than this, to align a part of a struct.
constexpr std::size_t kMostPadding = 16;

/// 0 if the address is not mapped.
CUdeviceptr mapped(HostAddress address, abi::DeviceNumber device) {
  return abi::llvm.mapped_address(address, static_cast<int>(device));
}

bool maps_to(HostRange host, CUdeviceptr begin, abi::DeviceNumber device) {
  return mapped(host.begin, device) == begin &&
         mapped(host.end() - 1, device) == begin + host.size - 1;
}

}  // namespace

void Mappings::created(memory::Block block, std::optional<schedule::Point> uploaded) {
  auto& lease = leases_[block.address] = std::make_shared<Lease>();
  lease->uploaded = uploaded;
  if (uploaded) uploads_[uploaded->lane] = uploaded->serial;
  ++epoch_;
}

bool Mappings::all_uploaded() const {
  return std::ranges::all_of(uploads_, [](const auto& upload) {
    return schedule::has_retired({upload.first, upload.second});
  });
}

void Mappings::add_uploads(schedule::Points& points) const {
  for (const auto& [address, lease] : leases_) {
    if (lease->uploaded && !schedule::has_retired(*lease->uploaded)) {
      points.push_back(*lease->uploaded);
    }
  }
}

void Mappings::deleted(memory::Block block) {
  if (const auto lease = leases_.extract(block.address)) {
    lease.mapped()->valid = false;
    ++epoch_;
  }
  attached_.erase(attached_.lower_bound(block.address),
                  attached_.lower_bound(block.address + block.size));
}

void Mappings::add_fixed(HostRange host) {
  fixed_.try_emplace(host.begin, Fixed{host.size, std::make_shared<Lease>(), {}});
  ++epoch_;
}

void Mappings::remove_fixed(HostAddress begin) {
  ++epoch_;
  const auto fixed = fixed_.extract(begin);
  if (!fixed) return;
  fixed.mapped().lease->valid = false;
  for (const CUdeviceptr pointer : fixed.mapped().attached) attached_.erase(pointer);
}

std::map<HostAddress, Mappings::Fixed>::iterator Mappings::fixed_at(HostAddress address) {
  const auto after = fixed_.upper_bound(address);
  if (after == fixed_.begin()) return fixed_.end();
  const auto fixed = std::prev(after);
  return address - fixed->first < fixed->second.size ? fixed : fixed_.end();
}

std::optional<Mapping> Mappings::find(HostAddress address, abi::DeviceNumber device) {
  const CUdeviceptr there = mapped(address, device);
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

void Mappings::attached(HostAddress pointer, abi::DeviceNumber device) {
  const CUdeviceptr there = mapped(pointer, device);
  if (there == 0 || !attached_.insert(there).second) return;
  if (const auto fixed = fixed_at(pointer); fixed != fixed_.end()) {
    fixed->second.attached.push_back(there);
  }
}

void Mappings::attached_in(CUdeviceptr begin, std::size_t size,
                           std::vector<std::size_t>& offsets) const {
  for (auto pointer = attached_.lower_bound(begin);
       pointer != attached_.end() && *pointer < begin + size; ++pointer) {
    offsets.push_back(*pointer - begin);
  }
}

}  // namespace funnel::capture
