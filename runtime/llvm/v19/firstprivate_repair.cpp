// Only running a task's body tells which of its arguments are firstprivate. So the task saves what
// lies at each address that could be one: those that it holds twice, as an item's base and as its
// start. No variable is larger than the task that has its copy.
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "llvm/repairs.hpp"

namespace funnel::llvm {
namespace {

constexpr HostAddress kPage = 4096;
constexpr HostAddress kEndOfUserSpace = HostAddress{1} << 47U;

/// As much of the range as can be read. The kernel does the reading, so a bad address is harmless.
std::vector<std::byte> read_if_mapped(HostRange range) {
  std::vector<std::byte> bytes(range.size);
  const iovec local{bytes.data(), bytes.size()};
  const iovec remote{range.data(), range.size};
  const auto count = process_vm_readv(getpid(), &local, 1, &remote, 1, 0);
  bytes.resize(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
  return bytes;
}

}  // namespace

SavedFirstprivates::SavedFirstprivates(std::span<const std::byte> privates) {
  std::vector<HostAddress> words(privates.size() / sizeof(HostAddress));
  if (words.empty()) return;
  std::memcpy(words.data(), privates.data(), words.size() * sizeof(HostAddress));
  std::erase_if(words, [](HostAddress word) { return word < kPage || word >= kEndOfUserSpace; });
  std::ranges::sort(words);
  for (auto word = std::ranges::adjacent_find(words); word != words.end();
       word = std::adjacent_find(std::upper_bound(word, words.end(), *word), words.end())) {
    auto bytes = read_if_mapped({*word, privates.size()});
    if (!bytes.empty()) saved_.emplace(*word, std::move(bytes));
  }
}

void SavedFirstprivates::substitute(const MapItems& items) const {
  const MapArrays& arrays = items.arrays();
  for (std::size_t index = 0; index < items.size(); ++index) {
    const MapItem item = items[index];
    if (!item.is_firstprivate()) continue;
    const auto saved = saved_.find(item.range.begin);
    if (saved == saved_.end() || saved->second.size() < item.range.size) continue;
    const HostAddress shift = HostRange::of(saved->second).begin - item.range.begin;
    arrays.bases[index] += shift;
    arrays.begins[index] += shift;
    // A lambda's captures follow it, and libomptarget finds them by their offsets within it.
    for (std::size_t member = index + 1; member < items.size() && items[member].is_member();
         ++member) {
      if (items[member].kind() == ItemKind::capture &&
          item.range.contains({items[member].base, 1})) {
        arrays.bases[member] += shift;
      }
    }
  }
}

}  // namespace funnel::llvm
