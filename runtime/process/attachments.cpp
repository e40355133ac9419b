#include "process/attachments.hpp"

#include <mutex>
#include <utility>

#include "process/process.hpp"
#include "process/runtime.hpp"

namespace funnel::process {
namespace {

constinit thread_local Attachments* innermost = nullptr;

}  // namespace

Attachments::Attachments(abi::DeviceNumber device, const abi::MapList& maps)
    : device_{device}, outer_{std::exchange(innermost, this)} {
  for (std::size_t item = 0; item < maps.count; ++item) {
    if (maps.types[item].attaches()) pointers_.push_back(maps.bases[item]);
  }
}

Attachments::~Attachments() {
  innermost = outer_;
  Runtime* const current = runtime();
  if (pointers_.empty() || current == nullptr || !usable()) return;
  const abi::DeviceNumber number = capture::resolved(device_);
  if (capture::Target* const target = current->platform.target(number)) {
    const std::lock_guard guard{current->platform.lock};
    for (const HostAddress pointer : pointers_) target->mappings.attached(pointer, number);
  }
}

void Attachments::add(HostAddress pointer) {
  if (innermost != nullptr) innermost->pointers_.push_back(pointer);
}

}  // namespace funnel::process
