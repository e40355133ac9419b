#include "report/totals.hpp"

#include <algorithm>
#include <map>
#include <string>

namespace funnel::report {
namespace {

using observe::Pragma;

/// Adds all but the count.
void add_up(Pragma& total, const Pragma& part) {
  for (const auto count : {&Pragma::kernels, &Pragma::replayed_kernels, &Pragma::bytes_to_device,
                           &Pragma::bytes_to_host}) {
    total.*count += part.*count;
  }
  total.host_time += part.host_time;
  total.device_time += part.device_time;
  total.wall.add(part.wall);
  if (part.longest_loop > total.longest_loop) {
    total.longest_loop = part.longest_loop;
    total.kernel_mode = part.kernel_mode;
  }
  for (const auto& [reason, count] : part.slowdowns) total.slowdowns[reason] += count;
  for (const auto& [kind, more] : part.repetitions) {
    observe::Repetitions& all = total.repetitions[kind];
    all.count += more.count;
    all.bytes += more.bytes;
    all.items.insert(more.items.begin(), more.items.end());
  }
}

std::vector<Pragma> grouped(const auto& pragmas, const auto& key_of, const auto& join) {
  std::vector<Pragma> totals;
  std::map<std::string, std::size_t> indices;
  for (const Pragma& pragma : pragmas) {
    const auto [entry, is_new] = indices.try_emplace(key_of(pragma), totals.size());
    if (is_new) {
      totals.push_back(pragma);
    } else {
      add_up(totals[entry->second], pragma);
      join(totals[entry->second], pragma);
    }
  }
  return totals;
}

}  // namespace

std::uint64_t count_of(const Pragma& pragma, Counter reason) {
  const auto found = pragma.slowdowns.find(reason);
  return found != pragma.slowdowns.end() ? found->second : 0;
}

std::vector<Pragma> totals_by_construct(const observe::Records& records) {
  auto totals = grouped(records.pragmas, std::mem_fn(&Pragma::label),
                        [](Pragma& total, const Pragma& part) { total.count += part.count; });
  std::ranges::sort(totals, std::greater{}, [](const Pragma& total) {
    return std::pair{total.device_time, total.host_time};
  });
  return totals;
}

std::vector<Pragma> totals_by_line(const observe::Records& records) {
  const auto line_of = [](const Pragma& pragma) {
    return pragma.place.line != 0 ? pragma.place.text() : pragma.label();
  };
  auto totals =
      grouped(totals_by_construct(records), line_of, [](Pragma& total, const Pragma& part) {
        total.count = std::max(total.count, part.count);
        if (total.construct.ends_with(" data") && part.construct.ends_with(" data")) {
          total.construct = "target data";
        } else if (part.family < total.family) {
          total.construct = part.construct;
          total.family = part.family;
        }
      });
  std::ranges::sort(totals, std::greater{}, [](const Pragma& total) { return total.wall.total(); });
  return totals;
}

}  // namespace funnel::report
