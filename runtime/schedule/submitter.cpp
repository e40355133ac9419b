#include "schedule/submitter.hpp"

#include <algorithm>
#include <bit>

#include "schedule/copy_kernels.hpp"
#include "schedule/landings.hpp"
#include "schedule/observed.hpp"

namespace funnel::schedule {
namespace {

constexpr std::size_t kShortestPack = 8;
constexpr std::size_t kLongestPack = 128;
constexpr std::size_t kShortestLongRun = 32;
constexpr std::size_t kShortestBorrowed = 128;
constexpr unsigned kMostEarlyBuilds = 4;
/// One graph in this many is timed, in case its kernels have grown longer.
constexpr std::uint64_t kGraphsPerCheck = 4;

void place(Batch batch, Position position) {
  Serial run = 0;
  for (std::size_t i = batch.size(); i-- > 0;) {
    Node& node = *batch[i];
    run = run != 0 && batch[i + 1]->serial == node.serial + 1 ? run + 1 : 1;
    node.state = Node::State::submitted;
    node.position = position;
    node.run = run;
  }
}

/// If the batch is a short loop, a part is a whole number of its rounds. Each pack then finds most
/// of its kernels in place from the one before, and needs few patches.
std::size_t longest_part_of(Batch batch) {
  if (batch.size() < kLongestPack + kShortestLongRun) return kLongestPack;
  const auto function_of = [](const Node* node) { return node->kernel.launch.function; };
  for (std::size_t length = kLongestPack; length > kLongestPack / 2; --length) {
    if (std::ranges::equal(batch.first(batch.size() - length), batch.subspan(length), {},
                           function_of, function_of)) {
      return length;
    }
  }
  return kLongestPack;
}

}  // namespace

Submitter::Submitter(const driver::Context& context, const Ring& ring, StreamSet& streams,
                     Counters& counters, Borrow borrow)
    : context_{&context},
      ring_{&ring},
      streams_{&streams},
      counters_{&counters},
      borrow_{std::move(borrow)},
      graphs_{context, counters},
      stopwatch_{context} {}

void Submitter::submit(Batch batch, std::span<Node* const> transfers) {
  if (batch.front()->kind == Node::Kind::meeting) {
    meet(*batch.front(), transfers);
    return;
  }
  if (batch.size() == 1 && !batch.front()->is_worth_a_graph()) {
    submit_alone(*batch.front(), transfers);
    return;
  }
  if (batch.size() > 1) stopwatch_.collect();
  awaits_landing_ =
      batch.back()->kind == Node::Kind::small_copy &&
      std::ranges::any_of(transfers, [](const Node* node) { return node->transfer->must_land(); });
  shape_.describe(batch, *ring_);
  if (!context_->has_programmatic_edges() || !shape_.start_in_order()) shape_.straighten();
  std::optional<std::uint64_t> arguments;
  if (batch.size() >= kLongestPack && graphs_.arguments_recur(shape_.arguments())) {
    arguments = shape_.arguments();
  }
  // A long run of blocking constructs is a chain anyway, so packing it costs only the patches.
  const bool packs_well =
      batch.front()->is_blocking && batch.size() >= kShortestLongRun && shape_.suits_packing();
  using enum GraphCache::Otherwise;
  if ((recurs(shape_.topology(), packs_well ? packed : launched) || builds_at_first_sight()) &&
      shape_.suits_a_graph() &&
      launch_graph(shape_.topology(), batch, arguments,
                   shape_.is_chain() ? std::nullopt : shape_.critical_path())) {
    counters_->add(Counter::graph_tasks, shape_.kernels());
    return;
  }
  // The batch now goes in parts. An earlier part may have a copy back, so no part gets a flag.
  awaits_landing_ = true;
  const std::size_t longest = longest_part_of(batch);
  // Launching the first kernels one by one times them, and then the rest may turn out brief.
  while (!batch.empty()) {
    const std::size_t length = batch.size() >= longest ? longest : std::bit_floor(batch.size());
    const Batch part = batch.first(length);
    if (length < kShortestPack || !pack(part)) {
      for (Node* node : part) submit_alone(*node);
      stopwatch_.collect();
    }
    batch = batch.subspan(length);
  }
}

bool Submitter::recurs(const Topology& topology, GraphCache::Otherwise otherwise) {
  if (borrow_ && topology.size() >= kShortestBorrowed && !graphs_.has_graph(topology)) {
    borrow_(topology);
  }
  return graphs_.recurs(topology, otherwise);
}

// The streams that kernels need to run side by side cost more to create than their graph does.
bool Submitter::builds_at_first_sight() {
  if (early_builds_ == kMostEarlyBuilds || shape_.topology().size() < kShortestPack ||
      !shape_.is_side_by_side() || shape_.suits_packing()) {
    return false;
  }
  ++early_builds_;
  return true;
}

bool Submitter::pack(Batch batch) {
  shape_.describe(batch, *ring_);
  const auto [known, is_new] = chains_.try_emplace(batch.size());
  Topology& chain = known->second;
  if (is_new) chain = Topology::chain(batch.size());
  if (!shape_.suits_packing() || !graphs_.recurs(chain) ||
      !launch_graph(chain, batch, std::nullopt, shape_.total())) {
    return false;
  }
  counters_->add(Counter::packed_tasks, shape_.kernels());
  return true;
}

bool Submitter::launch_graph(const Topology& topology, Batch batch,
                             std::optional<std::uint64_t> arguments,
                             std::optional<driver::Duration> expected) {
  TrackedStream& stream = streams_->choose(shape_.entries().positions(), batch.front()->priority);
  stream.prepare_mark();
  Replay* replay = nullptr;
  bool timed = false;
  bool flagged = false;
  try {
    flagged = ask_for_flag(batch, stream);
    replay = graphs_.prepare(topology, batch, stream, arguments);
    if (replay == nullptr) return false;
    wait_for(shape_.entries(), stream);
    // The flag may be seen before the stopwatch's second event.
    timed = !flagged && expected && *expected < kLongestTimed &&
            ++graphs_launched_ % kGraphsPerCheck == 0 && stopwatch_.start(stream);
    const Submission submission{batch};
    replay->launch(stream.handle());
  } catch (const DriverError&) {
    // Nothing has been launched, so the kernels can go one by one. A real fault shows there again.
    graphs_.drop(topology);
    counters_->add(Counter::graph_failures);
    return false;
  }
  if (timed && expected) stopwatch_.stop(stream, batch, *expected);
  using enum TrackedStream::Ending;
  const Position position =
      stream.mark(flagged ? raises_flag : (shape_.can_print() ? may_print : plain));
  replay->launched_at(position);
  place(batch, position);
  counters_->add(Counter::graph_launches);
  counters_->add(Counter::graph_copies, batch.size() - shape_.kernels());
  return true;
}

// After a reduction, a thread waits for a chain that ends in a small copy back. That copy can raise
// a flag, and the stream is then rarely polled. So no earlier copy back may be waiting to land: its
// successors on other streams could be seen to finish before it.
bool Submitter::ask_for_flag(Batch batch, TrackedStream& stream) const {
  Node& last = *batch.back();
  if (last.kind != Node::Kind::small_copy || !last.transfer->must_land()) return false;
  const bool is_possible = shape_.is_chain() && !shape_.can_print() && !awaits_landing_ &&
                           CopyKernels::can_raise_flag(last.kernel.launch);
  const auto* const flag = is_possible ? stream.offer_flag() : nullptr;
  CopyKernels::set_flag(last.kernel.launch, flag);
  return flag != nullptr;
}

Entries Submitter::entries_of(const Node& node) const {
  Entries entries;
  for (const Serial serial : node.predecessors) {
    const Node* const predecessor = ring_->unfinished(serial);
    if (predecessor != nullptr && !predecessor->position.reached()) {
      entries.add(predecessor->position);
    }
  }
  return entries;
}

void Submitter::meet(Node& node, std::span<Node* const> transfers) {
  const Entries entries = entries_of(node);
  for (const auto [source, ordinal] : entries.positions()) {
    context_->wait(node.foreign, source->event_at(ordinal));
  }
  if (auto land = landings_before(node, *ring_, transfers)) {
    context_->call(std::move(land), node.foreign);
  }
  // The node's own place is on a stream of the lane's, which the program gives no work.
  if (!meeting_) meeting_ = context_->create_event();
  context_->record(meeting_.get(), node.foreign);
  TrackedStream& stream = streams_->choose(entries.positions(), node.priority);
  context_->wait(stream.handle(), meeting_.get());
  node.position = stream.mark(TrackedStream::Ending::may_print);
  node.state = Node::State::submitted;
}

void Submitter::submit_alone(Node& node, std::span<Node* const> transfers) {
  const Entries entries = entries_of(node);
  TrackedStream& stream = streams_->choose(entries.positions(), node.priority);
  stream.prepare_mark();
  wait_for(entries, stream);

  const Submission submission{node};
  auto ending = TrackedStream::Ending::plain;
  if (const memory::Transfer* const transfer = node.transfer.get()) {
    if (transfer->direction == memory::Direction::to_host) {
      context_->download(transfer->pinned(), transfer->device, stream.handle());
    } else if (transfer->fills_late) {
      context_->call(
          [late = node.transfer, land = landings_before(node, *ring_, transfers)] {
            if (land) land();
            late->fill();
          },
          stream.handle());
      context_->upload(transfer->device, transfer->pinned(), stream.handle());
    } else if (entries.positions().empty() && transfer->host.size >= UploadStream::kSmallest) {
      streams_->upload_stream().upload(transfer->device, transfer->pinned(), stream.handle());
    } else {
      context_->upload(transfer->device, transfer->pinned(), stream.handle());
    }
    for (const auto& [host, device, staging] : transfer->companions) {
      context_->upload(device, {staging.get(), host.size}, stream.handle());
    }
  } else if (node.kind == Node::Kind::inline_upload) {
    // The driver takes so few bytes along with the call, and does not wait for the stream.
    const driver::Launch& launch = node.kernel.launch;
    context_->upload(CopyKernels::destination_of(launch), CopyKernels::bytes_of(launch),
                     stream.handle());
  } else if (node.kind == Node::Kind::word_stores) {
    context_->launch(node.kernel.launch, stream.handle());
  } else {
    const KernelLaunch& kernel = node.kernel;
    if (kernel.kernel->can_print()) ending = TrackedStream::Ending::may_print;
    const bool timed = kernel.estimate->sample_due() && stopwatch_.start(stream);
    context_->launch(kernel.launch, stream.handle());
    if (timed) stopwatch_.stop(stream, *kernel.estimate);
    counters_->add(Counter::direct_launches);
  }
  node.position = stream.mark(ending);
  node.state = Node::State::submitted;
}

void Submitter::wait_for(const Entries& entries, TrackedStream& stream) {
  for (const Position& entry : entries.positions()) {
    if (stream.wait_for(entry)) counters_->add(Counter::stream_waits);
  }
}

}  // namespace funnel::schedule
