#include "report/task_graph.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <map>

#include "report/text.hpp"

namespace funnel::report {
namespace {

using observe::Call;
using observe::Family;

using llvm::Access;
using Calls = std::vector<std::size_t>;

/// Two large groups would otherwise have an edge for each pair.
constexpr std::size_t kMostEdgesFromGroup = 256;

/// The calls on one address: the latest group that do not follow each other, and the one before.
struct Groups {
  Access access = Access::out;
  Calls latest;
  Calls earlier;
};

struct Siblings {
  std::map<std::uintptr_t, Groups> addresses;
  /// The last call with `omp_all_memory`.
  Calls everything;

  void enter(std::size_t call, const llvm::Dependence& dependence, Calls& predecessors) {
    const auto follow = [&](const Calls& group) {
      const auto count = static_cast<std::ptrdiff_t>(std::min(group.size(), kMostEdgesFromGroup));
      predecessors.insert(predecessors.end(), group.end() - count, group.end());
    };
    const Access access = dependence.access();
    if (access == Access::none) return;
    if (access == Access::all_memory) {
      if (addresses.empty()) follow(everything);
      for (const auto& [address, groups] : addresses) follow(groups.latest);
      addresses.clear();
      everything = {call};
      return;
    }
    Groups& groups = addresses.try_emplace(dependence.address, Groups{Access::out, everything, {}})
                         .first->second;
    if (access == Access::out || access != groups.access) {
      groups = {access, {}, std::move(groups.latest)};
    }
    follow(groups.earlier);
    groups.latest.push_back(call);
  }
};

}  // namespace

Predecessors find_predecessors(const Records& records) {
  Predecessors all(records.calls.size());
  std::map<std::uint64_t, Siblings> groups;
  for (std::size_t index = 0; index < all.size(); ++index) {
    const Call& call = records.calls[index];
    Calls& predecessors = all[index];
    for (std::size_t i = 0; i < call.dependence_count; ++i) {
      groups[call.siblings].enter(index, records.dependences[call.first_dependence + i],
                                  predecessors);
    }
    std::erase(predecessors, index);
    std::ranges::sort(predecessors);
    predecessors.erase(std::ranges::unique(predecessors).begin(), predecessors.end());
  }
  return all;
}

void write_task_graph(std::ostream& out, const Records& records) {
  std::vector<std::string> labels;
  labels.reserve(records.pragmas.size());
  for (const Pragma& pragma : records.pragmas) {
    // DOT quotes as JSON does, but Graphviz reads character entities even in a quoted string.
    labels.push_back(as_text(boost::replace_all_copy(printable(pragma.label()), "&", "&amp;")));
  }
  out << "digraph tasks {\n  node [shape=box, fontname=\"sans-serif\"];\n";
  const Predecessors predecessors = find_predecessors(records);
  for (std::size_t index = 0; index < predecessors.size(); ++index) {
    const Call& call = records.calls[index];
    const Family family = records[call.pragma].family;
    if ((family == Family::host_task || family == Family::wait) && call.dependence_count == 0) {
      continue;
    }
    out << fmt::format("  t{} [label={}];\n", index, labels[Records::index(call.pragma)]);
    for (const std::size_t source : predecessors[index]) {
      out << fmt::format("  t{} -> t{};\n", source, index);
    }
  }
  out << "}\n";
}

}  // namespace funnel::report
