#include "driver/emulator/constant_memory.hpp"

#include <cstdio>
#include <cstring>
#include <iterator>

#include "driver/emulator/fault_guard.hpp"
#include "driver/emulator/memory.hpp"

namespace funnel::emulator {

void ConstantMemory::add(const std::string& name, std::span<std::byte> variable) {
  const std::scoped_lock lock{mutex_};
  variables_[variable.data()] = {name, {variable.begin(), variable.end()}};
}

void ConstantMemory::remove(const std::byte* start) {
  const std::scoped_lock lock{mutex_};
  variables_.erase(start);
}

void ConstantMemory::copy(std::byte* destination, std::span<const std::byte> source) {
  if (!copy_if_constant(destination, source))
    std::memmove(destination, source.data(), source.size());
}

// A copy never leaves the variable in which it starts, because the driver call has checked that.
bool ConstantMemory::copy_if_constant(std::byte* destination, std::span<const std::byte> source) {
  const std::scoped_lock lock{mutex_};
  const auto after = variables_.upper_bound(destination);
  if (after == variables_.begin()) return false;
  auto& [start, variable] = *std::prev(after);
  const std::size_t offset = address_of(destination) - address_of(start);
  if (offset >= variable.value.size()) return false;
  std::memcpy(&variable.value[offset], source.data(), source.size());
  std::memcpy(destination, &variable.value[offset], source.size());
  return true;
}

void ConstantMemory::check() {
  // A fault does not unwind, so the lock must be free by then.
  if (report_changes()) raise_fault(CUDA_ERROR_ILLEGAL_ADDRESS);
}

bool ConstantMemory::report_changes() {
  const std::scoped_lock lock{mutex_};
  bool found = false;
  for (const auto& [start, variable] : variables_) {
    if (std::memcmp(start, variable.value.data(), variable.value.size()) == 0) continue;
    std::fprintf(stderr,
                 "funnel: a kernel wrote to '%s', which is in constant memory; change it from the "
                 "host, with 'target update'\n",
                 variable.name.c_str());
    found = true;
  }
  return found;
}

}  // namespace funnel::emulator
