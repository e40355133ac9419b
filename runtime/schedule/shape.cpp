#include "schedule/shape.hpp"

#include <algorithm>
#include <bit>

#include "schedule/hash.hpp"

namespace funnel::schedule {
namespace {

/// What one launch costs the host.
constexpr driver::Duration kLaunchCost{3.5F};
/// What each parallel branch adds to the launch of a graph.
constexpr driver::Duration kBranchCost{2.5F};
/// How long the device takes from the start of one kernel in a row to that of the next.
constexpr driver::Duration kRowStep{0.6F};
/// This many rows start kernels more quickly than a thread can create them.
constexpr std::size_t kMostRows = 4;
constexpr float kManyBranches = 8;
/// A chain of kernels longer than this hides its launches by itself.
constexpr driver::Duration kLongestChainLink{40};
/// About this many blocks run side by side, so that like kernels end together.
constexpr std::uint64_t kConcurrentBlocks = 256;

}  // namespace

bool Entries::add(Position position) {
  const auto same = std::ranges::find(positions_, position.stream, &Position::stream);
  if (same == positions_.end()) {
    positions_.push_back(position);
    return true;
  }
  if (same->ordinal >= position.ordinal) return false;
  same->ordinal = position.ordinal;
  return true;
}

Topology Topology::chain(std::size_t length) {
  Topology topology;
  topology.offsets.resize(length + 1);
  topology.link_as_chain();
  return topology;
}

void Topology::link_as_chain() {
  edges.clear();
  hash = mix(0, size());
  for (std::size_t node = 0; node < size(); ++node) {
    if (node != 0) edges.push_back(static_cast<std::uint16_t>(node - 1));
    offsets[node + 1] = static_cast<std::uint32_t>(node);
  }
  for (CUfunction function : functions)
    hash = mix(hash, reinterpret_cast<std::uintptr_t>(function));
}

void Shape::describe(Batch batch, const Ring& ring) {
  topology_.functions.clear();
  topology_.offsets.resize(1);
  topology_.edges.clear();
  entries_.clear();
  ends_.clear();
  longest_path_ = total_ = {};
  arguments_ = blocks_ = 0;
  timed_ = chain_ = one_function_ = is_in_order_ = true;
  topology_.rows = 0;
  kernels_ = 0;
  can_print_ = is_worth_a_graph_ = false;
  is_blocking_ = batch.front()->is_blocking;

  std::uint64_t hash = 0;
  driver::Duration latest_start{};
  const std::uint64_t first_ready = batch.front()->ready_order;
  for (const Node* node : batch) {
    const KernelLaunch& kernel = node->kernel;
    const std::size_t index = ends_.size();
    bool follows_previous = index == 0;
    driver::Duration start{};
    hash = mix(hash, reinterpret_cast<std::uintptr_t>(kernel.launch.function));
    for (const Serial serial : node->predecessors) {
      const Node* const predecessor = ring.unfinished(serial);
      if (predecessor == nullptr) continue;
      if (predecessor->state == Node::State::ready) {
        const std::uint64_t source = predecessor->ready_order - first_ready;
        topology_.edges.push_back(static_cast<std::uint16_t>(source));
        hash = mix(hash, source);
        follows_previous |= source + 1 == index;
        start = std::max(start, ends_[source]);
      } else if (!predecessor->position.reached() && entries_.add(predecessor->position)) {
        chain_ &= index == 0;
      }
    }
    topology_.functions.push_back(kernel.launch.function);
    topology_.offsets.push_back(static_cast<std::uint32_t>(topology_.edges.size()));

    const auto estimate = kernel.estimate->duration();
    const auto duration = estimate.value_or(driver::Duration{});
    latest_start = std::max(latest_start, start);
    is_in_order_ &= latest_start - start <= kBranchCost;
    timed_ &= estimate.has_value();
    total_ += duration;
    longest_path_ = std::max(longest_path_, ends_.emplace_back(start + duration));
    std::uint64_t arguments = kernel.launch.geometry.blocks;
    for (const std::uint64_t parameter : kernel.launch.parameters) {
      arguments = std::rotl(arguments, 13) + parameter;
    }
    arguments_ = mix(arguments_, arguments);
    blocks_ += kernel.launch.geometry.all_blocks();
    if (node->kind == Node::Kind::kernel) ++kernels_;
    is_worth_a_graph_ |= node->is_worth_a_graph();
    can_print_ |= kernel.kernel->can_print();
    chain_ &= follows_previous;
    one_function_ &= kernel.launch.function == topology_.functions.front();
  }
  topology_.hash = hash;
}

std::optional<driver::Duration> Shape::critical_path() const {
  return timed_ ? std::optional{longest_path_} : std::nullopt;
}

bool Shape::is_side_by_side() const {
  return one_function_ && topology_.edges.empty() && entries_.positions().empty() &&
         blocks_ <= kConcurrentBlocks;
}

bool Shape::suits_a_graph() const {
  if (!is_worth_a_graph_) return false;
  if (topology_.size() == 1 || is_side_by_side()) return true;
  const auto count = static_cast<float>(topology_.size());
  return timed_ && longest_path_ <= count * (chain_ ? kLongestChainLink : 2 * kLaunchCost);
}

bool Shape::start_in_order() {
  const bool is_wide = timed_ && is_in_order_ && total_ >= kManyBranches * longest_path_;
  if (!is_wide && !topology_.edges.empty()) return false;
  // In a deep graph a single row would cost the device more than the branches cost the host.
  const driver::Duration row = static_cast<float>(topology_.size()) * kRowStep;
  topology_.rows = is_wide && row > total_ / longest_path_ * kBranchCost ? kMostRows : 1;
  topology_.hash = mix(topology_.hash, topology_.rows);
  return true;
}

void Shape::straighten() {
  if (chain_ || is_blocking_ || !suits_packing()) return;
  const float branches = total_ / longest_path_;
  if (total_ > 1.5F * (longest_path_ + (branches * kBranchCost))) return;
  topology_.link_as_chain();
  longest_path_ = total_;
}

bool Shape::suits_packing() const {
  const driver::Duration longest = is_blocking_ ? kLongestChainLink : kLaunchCost;
  return timed_ && kernels_ != 0 && total_ <= static_cast<float>(topology_.size()) * longest;
}

}  // namespace funnel::schedule
