#include "order/firstprivates.hpp"

#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

namespace funnel::order {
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

Firstprivates::Firstprivates(std::span<const std::byte> privates) {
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

void Firstprivates::substitute(const abi::MapList& maps) const {
  for (std::size_t item = 0; item < maps.count; ++item) {
    if (!maps.types[item].firstprivate_by_address()) continue;
    const HostRange original = maps.range(item);
    const auto saved = saved_.find(original.begin);
    if (saved == saved_.end() || saved->second.size() < original.size) continue;
    const HostAddress shift = HostRange::of(saved->second).begin - original.begin;
    maps.bases[item] += shift;
    maps.begins[item] += shift;
    // A lambda's captures follow it, and are found by their offsets within it.
    for (std::size_t member = item + 1;
         member < maps.count && maps.types[member].any(abi::MapType::kMemberOf); ++member) {
      if (maps.types[member].any(abi::MapType::kLiteral) &&
          original.contains({maps.bases[member], 1})) {
        maps.bases[member] += shift;
      }
    }
  }
}

}  // namespace funnel::order
