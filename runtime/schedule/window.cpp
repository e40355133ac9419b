#include "schedule/window.hpp"

#include <algorithm>
#include <numeric>
#include <span>
#include <utility>

#include "schedule/hash.hpp"

namespace funnel::schedule {
namespace {

/// Each batch keeps the device busy for about as long as the host takes to gather the next.
constexpr std::array<std::size_t, 4> kRamp{1, 16, 48, 128};
/// Blocking constructs run one after another anyway, so more cuts cost them no overlap.
constexpr std::array<std::size_t, 6> kBlockingRamp{1, 6, 10, 20, 48, 128};
/// Both ramps have a cut after this many commands.
constexpr std::size_t kShortBurst = 17;

/// The rolling hash shifts a command out after this many others.
constexpr std::size_t kContext = 64;
/// Longer edges may lead out of the window, where a finished predecessor leaves no trace.
constexpr Serial kLongestEdge = 128;

std::uint64_t signature(const Node& node) {
  std::uint64_t hash = mix(0, reinterpret_cast<std::uintptr_t>(node.kernel.launch.function));
  for (const Serial predecessor : node.predecessors) {
    if (node.serial - predecessor <= kLongestEdge) hash = mix(hash, node.serial - predecessor);
  }
  return hash;
}

}  // namespace

void Window::add(Node& node, More more) {
  // The nodes of the batches that have been taken are dropped when that is cheap, or overdue.
  if (taken_ == open_ || taken_ >= Ring::kCapacity) {
    nodes_.erase(nodes_.begin(), nodes_.begin() + static_cast<std::ptrdiff_t>(taken_));
    open_ -= taken_;
    taken_ = 0;
  }
  const bool alone = !node.joins_graphs();
  if (std::exchange(is_blocking_, node.is_blocking) != node.is_blocking || alone) cut();
  // A batch has one priority. More urgent work starts the ramp again, so that it goes at once.
  if (node.priority != priority_) {
    cut();
    if (node.priority > std::exchange(priority_, node.priority)) stage_ = 0;
    expects_wait_ = false;
  }
  ++burst_;
  node.state = Node::State::ready;
  node.ready_order = ready_count_++;
  nodes_.push_back(&node);
  const auto ramp = is_blocking_ ? std::span<const std::size_t>{kBlockingRamp} : kRamp;
  if (alone) {
    cut();
  } else if (stage_ < ramp.size()) {
    // One construct may have more commands than a batch can hold.
    if (gathered() == kLargest) spill();
    if (++length_ < ramp[stage_] || more == More::follows) return;
    // If a wait is expected soon, the first commands stay to go with the rest of their burst.
    if (const auto passed = ramp.first(++stage_);
        expects_wait_ && std::reduce(passed.begin(), passed.end()) < kShortBurst) {
      length_ = 0;
    } else {
      cut();
    }
  } else {
    signatures_[length_++] = signature(node);
    if (length_ == kLargest) cut_by_content();
  }
}

void Window::restart_at_wait(bool quickly) {
  if (burst_ != 0) expects_wait_ = quickly && burst_ > 1 && burst_ <= kShortBurst;
  restart();
}

void Window::cut() {
  make_batch(gathered());
  length_ = 0;
}

void Window::make_batch(std::size_t count) {
  if (count == 0) return;
  highest_ = batches_.empty() ? priority_ : std::max(highest_, priority_);
  batches_.push_back(count);
  open_ += count;
}

// A rolling hash of the latest commands has the same value at the same phase of a loop. So cutting
// where it is least, in the window's second half, cuts a loop at the same phase each time. Where
// the hash does not change, the commands are all alike and any place would do, so those places are
// passed over.
void Window::cut_by_content() {
  std::size_t best = kLargest;
  std::uint64_t least = UINT64_MAX;
  std::uint64_t hash = 0;
  for (std::size_t i = (kLargest / 2) - kContext - 1; i < kLargest; ++i) {
    const std::uint64_t previous = hash;
    hash = (hash << 1U) + signatures_[i];
    if (i >= kLargest / 2 && hash != previous && hash <= least) {
      least = hash;
      best = i + 1;
    }
  }
  length_ = kLargest - best;
  std::ranges::copy(std::span{signatures_}.subspan(best), signatures_.begin());
  if (gathered() > length_) make_batch(gathered() - length_);
}

Batch Window::take() {
  const Batch batch{nodes_.data() + taken_, batches_.front()};
  taken_ += batch.size();
  batches_.pop_front();
  return batch;
}

}  // namespace funnel::schedule
