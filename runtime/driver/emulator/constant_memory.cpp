#include "driver/emulator/constant_memory.hpp"

#include <cstdio>
#include <cstring>
#include <iterator>

#include "driver/emulator/fault_guard.hpp"
#include "driver/emulator/memory.hpp"

namespace funnel::emulator {

void ConstantMemory::add(const Variables& added) {
  const std::scoped_lock lock{mutex_};
  for (const auto& [name, bytes] : added)
    variables_[bytes.data()] = {name, {bytes.begin(), bytes.end()}};
}

void ConstantMemory::remove(const Variables& removed) {
  const std::scoped_lock lock{mutex_};
  for (const auto& [name, bytes] : removed) variables_.erase(bytes.data());
}

// A copy never leaves the variable in which it starts, because the driver call has checked that.
void ConstantMemory::copy(std::byte* destination, std::span<const std::byte> source) {
  std::unique_lock lock{mutex_};
  if (const auto after = variables_.upper_bound(destination); after != variables_.begin()) {
    auto& [start, variable] = *std::prev(after);
    const std::size_t offset = address_of(destination) - address_of(start);
    if (offset < variable.value.size()) {
      std::memcpy(&variable.value[offset], source.data(), source.size());
      std::memcpy(destination, &variable.value[offset], source.size());
      return;
    }
  }
  lock.unlock();
  std::memmove(destination, source.data(), source.size());
}

void ConstantMemory::check() {
  std::unique_lock lock{mutex_};
  bool found = false;
  for (const auto& [start, variable] : variables_) {
    if (std::memcmp(start, variable.value.data(), variable.value.size()) == 0) continue;
    std::fprintf(stderr,
                 "funnel: a kernel wrote to '%s', which is in constant memory; change it from the "
                 "host, with 'target update'\n",
                 variable.name.c_str());
    found = true;
  }
  // A fault does not unwind, so the lock must be free by then.
  lock.unlock();
  if (found) raise_fault(CUDA_ERROR_ILLEGAL_ADDRESS);
}

}  // namespace funnel::emulator
