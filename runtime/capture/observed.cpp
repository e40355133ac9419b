#include "capture/observed.hpp"

#include <mutex>
#include <optional>
#include <set>

#include "observe/trace_scope.hpp"

namespace funnel::capture {
namespace {

/// OpenMP's rules for one item. Nothing if it maps and copies nothing, or if that is not known.
std::optional<observe::DataUse> use_of(const llvm::MapItem& item, const llvm::Construct& construct,
                                       const ThreadDevice& device) {
  Mappings& mappings = device.target.mappings;
  const std::lock_guard guard{mappings.lock};
  const bool is_present = mappings.find(item.range) != nullptr;
  if (!is_present && !(construct.enters() && mappings.is_complete())) return std::nullopt;
  const bool exits = construct.kind == llvm::ConstructKind::exit;
  const bool copies = !is_present || item.is_always() || !construct.enters();
  if (!copies) return std::nullopt;
  return observe::DataUse{.device = device.number,
                          .range = item.range,
                          .maps = !is_present,
                          .uploads = item.is_to() && !exits,
                          .may_download = item.is_from(),
                          .may_unmap = exits};
}

}  // namespace

void tell_journal(const llvm::Construct& construct, const ThreadDevice& device) {
  const PragmaId pragma = driver::Tagging::current().pragma;
  if (pragma == PragmaId::none) return;
  if (construct.grid.trip_count != 0)
    observe::journal().note_loop(pragma, construct.grid.trip_count);
  std::optional<observe::TimeScope> timed;
  std::set<HostAddress> seen;
  for (std::size_t index = 0; index < construct.items.size(); ++index) {
    const llvm::MapItem item = construct.items[index];
    // A small item travels inside a command, and is most often a scalar that a kernel sets.
    if (!item.is_mapped() || item.kind() == llvm::ItemKind::strided || item.has_mapper ||
        item.range.size <= schedule::InlineUpload::kLargest) {
      continue;
    }
    if (auto use = use_of(item, construct, device)) {
      // Two items may name the same memory, which is then mapped and uploaded once.
      if (!seen.insert(item.range.begin).second) use->maps = use->uploads = false;
      if (!timed) timed.emplace(observe::TimeUse::recording);
      observe::journal().note_data(pragma, *use, construct.items.name(index));
    }
  }
}

}  // namespace funnel::capture
