#include "memory.hpp"

#include <funnel/funnel.h>

#include <cstdio>
#include <cstdlib>

namespace funnel::property::ordinary {
namespace {

struct Array {
  Word* words;
  std::array<TakenAddress, kMostDevices> addresses;
};

std::array<std::array<Array, kArrays>, kBanks> arrays;

}  // namespace

// The arrays of each kind of memory lie end to end, so that their mappings touch.
void create_arrays() {
  std::size_t pageable_size = 0;
  std::size_t pinned_size = 0;
  for (const auto [size, is_pinned] : kArrayKinds) {
    (is_pinned ? pinned_size : pageable_size) += kBanks * size;
  }
  Word* pageable = new Word[pageable_size];
  auto* pinned = static_cast<Word*>(funnel_pinned_alloc(pinned_size * sizeof(Word)));
  require(pinned != nullptr, "funnel_pinned_alloc failed", {});
  for (unsigned bank = 0; bank < kBanks; ++bank) {
    for (unsigned array = 0; array < kArrays; ++array) {
      const auto [size, is_pinned] = kArrayKinds[array];
      Word*& next = is_pinned ? pinned : pageable;
      for (unsigned i = 0; i < size; ++i) next[i] = first_word(bank, array, i);
      arrays[bank][array].words = next;
      next += size;
    }
    arrays[bank][kSharedArray].words = arrays[0][kSharedArray].words;
  }
}

std::span<Word> on_host(const Action& action, Section section) {
  return {arrays[action.bank][section.array].words + section.first, section.count};
}

TakenAddress& taken_address(const Action& action, unsigned device, unsigned array) {
  return arrays[action.bank][array].addresses[device];
}

void fail(const char* what, const Action& action) {
  const Section section = action.target.empty() ? action.source : action.target;
  std::fprintf(stderr, "%s (words [%u:%u] of array %u, bank %u, device %u)\n", what, section.first,
               section.count, section.array, action.bank, action.device);
  std::_Exit(1);
}

}  // namespace funnel::property::ordinary
