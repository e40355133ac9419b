#include "report/trace.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "report/task_graph.hpp"
#include "report/text.hpp"

namespace funnel::report {
namespace {

constexpr std::size_t kMostArrowsToACall = 16;
/// A kernel that awaits its predecessor starts up to this long before that has ended. Its slice
/// leaves the wait out, so that a chain stays in one row.
constexpr std::chrono::nanoseconds kLongestAwait{750};

/// Where an arrow begins or ends.
struct Anchor {
  std::size_t row = 0;
  const Slice* slice = nullptr;

  bool operator==(const Anchor&) const = default;
};

class TraceWriter {
 public:
  TraceWriter(std::ostream& out, const Records& records)
      : out_{&out}, records_{&records}, layout_{records} {}

  // A trace is too large to hold in memory, so its events are written one by one.
  void write() {
    *out_ << R"({"displayTimeUnit":"ns","otherData":)"
          << as_text({{"run", records_->title},
                      {"dropped_constructs", records_->dropped_calls},
                      {"dropped_activities", records_->dropped_works}})
          << R"(,"traceEvents":[)";
    for (std::size_t row = 0; row < layout_.rows.size(); ++row) write_row(row);
    write_arrows();
    *out_ << "\n]}\n";
  }

 private:
  void event(std::size_t row, Json fields) {
    const auto device = layout_.rows[row].device;
    fields["pid"] = device ? *device + 2 : 1;
    fields["tid"] = row + 1;
    *out_ << std::exchange(separator_, ",\n") << as_text(fields);
  }

  [[nodiscard]] double stamp(Time time) const { return microseconds_in(time - layout_.begin); }

  void write_row(std::size_t index) {
    const Row& row = layout_.rows[index];
    const auto name = [&](const char* what, const std::string& text) {
      event(index, {{"ph", "M"}, {"name", what}, {"args", {{"name", text}}}});
    };
    if (index == 0 || layout_.rows[index - 1].device != row.device) {
      name("process_name", row.device ? fmt::format("Device {}", *row.device) : "Host");
    }
    name("thread_name", row.name);
    for (const Slice& slice : row.slices) {
      constexpr std::array kKinds{"kernel", "upload", "download", "copy"};
      Json details{{"call", slice.call}};
      const char* category = "construct";
      if (slice.work != nullptr) {
        const driver::Activity& activity = slice.work->activity;
        category = kKinds.at(static_cast<std::size_t>(activity.kind));
        details["in_graph"] = slice.work->in_graph;
        details["bytes"] = activity.bytes;
        details["kernel"] = activity.kernel;
      }
      event(index, {{"ph", "X"},
                    {"cat", category},
                    {"name", layout_.labels[Records::index(slice.pragma)]},
                    {"ts", stamp(slice.begin)},
                    {"dur", microseconds_in(slice.end - slice.begin)},
                    {"args", std::move(details)}});
    }
  }

  /// From a call's last device work to its successors' first. A call without any passes them on.
  void write_arrows() {
    std::vector<Anchor> firsts(records_->calls.size());
    std::vector<std::vector<Anchor>> lasts(firsts.size());
    for (std::size_t row = 0; row < layout_.rows.size(); ++row) {
      for (const Slice& slice : layout_.rows[row].slices) {
        if (slice.work == nullptr || slice.call == CallId::none) continue;
        Anchor& first = firsts[Records::index(slice.call)];
        auto& last = lasts[Records::index(slice.call)];
        if (first.slice == nullptr || slice.begin < first.slice->begin) first = {row, &slice};
        if (last.empty() || slice.end > last.front().slice->end) last = {{row, &slice}};
      }
    }
    const Predecessors predecessors = find_predecessors(*records_);
    for (std::size_t call = 0; call < firsts.size(); ++call) {
      std::vector<Anchor> sources;
      for (const std::size_t predecessor : predecessors[call]) {
        for (const Anchor& source : lasts[predecessor]) {
          if (sources.size() < kMostArrowsToACall && std::ranges::count(sources, source) == 0) {
            sources.push_back(source);
          }
        }
      }
      if (firsts[call].slice == nullptr) {
        lasts[call] = std::move(sources);
      } else {
        for (const Anchor& source : sources) write_arrow(source, firsts[call]);
      }
    }
  }

  // A viewer ties each end to the slice that encloses its time.
  void write_arrow(Anchor from, Anchor to) {
    ++arrows_;
    for (const auto& [phase, anchor] : {std::pair{"s", from}, {"f", to}}) {
      const Slice& slice = *anchor.slice;
      event(anchor.row, {{"ph", phase},
                         {"bp", "e"},
                         {"cat", "depend"},
                         {"name", "depend"},
                         {"id", arrows_},
                         {"ts", stamp(slice.begin + (slice.end - slice.begin) / 2)}});
    }
  }

  std::ostream* out_;
  const Records* records_;
  Layout layout_;
  const char* separator_ = "\n";
  std::size_t arrows_ = 0;
};

}  // namespace

void sort_by_time(std::vector<Slice>& slices) {
  std::ranges::sort(slices, [](const Slice& left, const Slice& right) {
    return std::pair{left.begin, right.end} < std::pair{right.begin, left.end};
  });
}

Layout::Layout(const Records& records) {
  for (const Pragma& pragma : records.pragmas) labels.push_back(pragma.label());
  std::map<observe::ThreadNumber, std::vector<Slice>> threads;
  for (const observe::Stay& stay : records.stays) {
    threads[stay.thread].push_back(
        {records[stay.call].pragma, stay.call, stay.begin, stay.end, nullptr});
  }
  for (auto& [thread, slices] : threads) {
    sort_by_time(slices);
    rows.push_back(
        {{}, fmt::format("Thread {}", static_cast<std::uint32_t>(thread)), std::move(slices)});
  }

  std::map<std::pair<std::uint32_t, std::uint32_t>, std::vector<Slice>> streams;
  for (const Work& work : records.works) {
    const driver::Activity& activity = work.activity;
    streams[{activity.device, activity.stream}].push_back(
        {activity.tag.pragma, activity.tag.call, activity.begin, activity.end, &work});
  }
  for (auto& [place, slices] : streams) {
    sort_by_time(slices);
    const std::size_t first = rows.size();
    for (Slice& slice : slices) {
      if (first < rows.size()) {
        const Time free = rows[first].slices.back().end;
        if (free < slice.end && free - slice.begin < kLongestAwait)
          slice.begin = std::max(slice.begin, free);
      }
      std::size_t row = first;
      while (row < rows.size() && rows[row].slices.back().end > slice.begin) ++row;
      if (row == rows.size()) {
        const std::string part = row == first ? "" : fmt::format(" ({})", row - first + 1);
        rows.push_back({place.first, fmt::format("Stream {}{}", place.second, part), {}});
      }
      rows[row].slices.push_back(slice);
    }
  }

  for (const Row& row : rows) {
    for (const Slice& slice : row.slices) {
      begin = std::min(begin, slice.begin);
      end = std::max(end, slice.end);
    }
  }
  if (rows.empty()) begin = end = {};
}

void write_trace(std::ostream& out, const Records& records) { TraceWriter{out, records}.write(); }

}  // namespace funnel::report
