#include "memory/slabs.hpp"

#include <algorithm>
#include <functional>
#include <ranges>

namespace funnel::memory {

void Slabs::Slab::note_return_after(Ticks::duration absence) {
  if (absence > kLongestStay) return;
  stay = std::max(stay, std::clamp<Ticks::duration>(4 * absence, kShortestStay, kLongestStay));
}

void Slabs::Unused::add(Slab& slab) {
  slabs.push_back(slab);
  bytes += slab.bytes();
}

void Slabs::Unused::remove(Slab& slab) {
  slabs.erase(slabs.iterator_to(slab));
  bytes -= slab.bytes();
}

Slabs::Held Slabs::add(CUdeviceptr base, SizeClass size_class, std::size_t blocks) {
  const std::size_t capacity = size_class.capacity;
  Slab& slab = all_[base];
  slab.base = base;
  slab.size_class = size_class;
  slab.sizes.resize(blocks);
  slab.unused_since = clock_();
  if (const auto [first, end] = given_back_.equal_range(capacity); first != end) {
    slab.note_return_after(slab.unused_since - given_back_.extract(std::prev(end)).mapped());
  }
  list_of(slab).add(slab);
  for (std::size_t block = 1; block < blocks; ++block) {
    make_idle({base + (block * capacity), &slab});
  }
  return {base, &slab};
}

std::size_t Slabs::idle_blocks(SizeClass size_class) const {
  const auto found = idle_.find(size_class);
  return found != idle_.end() ? found->second.size() : 0;
}

Slabs::Held Slabs::take_idle(SizeClass size_class) {
  std::vector<Held>& heap = idle_.at(size_class);
  std::ranges::pop_heap(heap, std::greater{}, &Held::address);
  const Held block = heap.back();
  heap.pop_back();
  --block.slab->idle;
  idle_bytes_ -= size_class.capacity;
  return block;
}

void Slabs::make_idle(Held block) {
  std::vector<Held>& heap = idle_[block.size_class()];
  heap.push_back(block);
  std::ranges::push_heap(heap, std::greater{}, &Held::address);
  ++block.slab->idle;
  idle_bytes_ += block.capacity();
}

Block Slabs::use(Held block, std::size_t size) {
  Slab& slab = *block.slab;
  slab.sizes[slab.index_of(block.address)] = size;
  if (slab.in_use++ == 0) {
    list_of(slab).remove(slab);
    if (std::exchange(slab.has_been_used, true)) {
      slab.note_return_after(clock_() - slab.unused_since);
    }
  }
  return {block.address, size};
}

Slabs::Held Slabs::end_use(Block block) {
  Slab& slab = std::prev(all_.upper_bound(block.address))->second;
  slab.sizes[slab.index_of(block.address)].reset();
  if (--slab.in_use == 0) {
    slab.unused_since = clock_();
    list_of(slab).add(slab);
  }
  return {block.address, &slab};
}

std::optional<Block> Slabs::find(CUdeviceptr address) const {
  const auto after = all_.upper_bound(address);
  if (after == all_.begin()) return std::nullopt;
  const Slab& slab = std::prev(after)->second;
  const std::size_t index = slab.index_of(address);
  if (index >= slab.sizes.size()) return std::nullopt;
  const Block block{slab.base + (index * slab.size_class.capacity), slab.sizes[index].value_or(0)};
  return block.contains(address) ? std::optional{block} : std::nullopt;
}

void Slabs::expire() {
  const auto now = clock_();
  for (auto next = reused_.slabs.begin(); next != reused_.slabs.end();) {
    Slab& slab = *next++;
    if (now - slab.unused_since <= slab.stay) continue;
    reused_.remove(slab);
    slab.stay = {};
    not_reused_.add(slab);
  }
}

std::vector<Block> Slabs::remove_beyond(Budget budget) {
  const auto now = clock_();
  std::vector<Slab*> leaving;
  for (Unused* const unused : {&reused_, &not_reused_}) {
    if (unused == &not_reused_) budget.total = std::min(budget.total, budget.not_reused);
    for (Slab& slab : std::views::reverse(unused->slabs)) {
      if (slab.idle != slab.sizes.size()) continue;
      if (slab.bytes() <= budget.total) {
        budget.total -= slab.bytes();
      } else if (budget.grace == Ticks::duration{} || now - slab.unused_since >= budget.grace) {
        leaving.push_back(&slab);
      }
    }
  }
  if (leaving.empty()) return {};

  // Their blocks are told from the other idle ones by a count of zero.
  for (Slab* const slab : leaving) slab->idle = 0;
  for (auto& [size_class, heap] : idle_) {
    if (std::erase_if(heap, [](Held block) { return block.slab->idle == 0; }) != 0) {
      std::ranges::make_heap(heap, std::greater{}, &Held::address);
    }
  }
  erase_if(idle_, [](const auto& entry) { return entry.second.empty(); });

  if (now - swept_at_ > kLongestStay) {
    swept_at_ = now;
    std::erase_if(given_back_,
                  [&](const auto& entry) { return now - entry.second > kLongestStay; });
  }
  std::vector<Block> removed;
  for (Slab* const slab : leaving) {
    removed.push_back({slab->base, slab->bytes()});
    idle_bytes_ -= slab->bytes();
    if (slab->has_been_used) given_back_.emplace(slab->size_class.capacity, slab->unused_since);
    forget(*slab);
  }
  return removed;
}

bool Slabs::remove_if_alone(Held block) {
  if (block.slab->sizes.size() != 1) return false;
  forget(*block.slab);
  return true;
}

void Slabs::forget(Slab& slab) {
  list_of(slab).remove(slab);
  all_.erase(all_.find(slab.base));
}

}  // namespace funnel::memory
