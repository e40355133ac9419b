// What the scheduler tells the journal, if there is one.
#pragma once

#include <optional>
#include <vector>

#include "observe/launch.hpp"
#include "schedule/copy_kernels.hpp"
#include "schedule/ring.hpp"

namespace funnel::schedule {

[[nodiscard]] inline observe::Command observed(const Node& node) {
  using Kind = driver::Activity::Kind;
  if (node.kind == Node::Kind::inline_upload) {
    return {node.tag, Kind::upload, CopyKernels::bytes_of(node.kernel.launch).size()};
  }
  if (!node.transfer) return {node.tag, Kind::kernel, 0};
  const bool is_upload = node.transfer->direction == memory::Direction::to_device;
  return {node.tag, is_upload ? Kind::upload : Kind::download,
          node.transfer->size_with_companions()};
}

/// Gives the node the tag of the construct that the calling thread is in.
inline void note_queued(Node& node) {
  node.tag = driver::Tagging::current();
  node.tag.is_counted = true;
  if (node.transfer) node.transfer->tag = node.tag;
  if (node.kind != Node::Kind::meeting) observe::journal().count(observed(node));
}

/// Around the driver call that submits one command, or a graph of several.
class Submission {
 public:
  explicit Submission(const Node& node) {
    if (observe::is_on()) [[unlikely]]
      launch_.emplace(node.tag);
  }

  explicit Submission(Batch graph) {
    if (!observe::is_on()) [[likely]]
      return;
    std::vector<observe::Command> commands;
    for (const Node* node : graph) commands.push_back(observed(*node));
    launch_.emplace(observe::journal().begin_graph(std::move(commands)));
  }

 private:
  std::optional<observe::Launch> launch_;
};

}  // namespace funnel::schedule
