#include "report/advice.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <filesystem>

#include "report/reasons.hpp"
#include "report/totals.hpp"

namespace funnel::report {
namespace {

using observe::Duration;
using observe::Pragma;
using observe::Repetition;
using observe::TimeUse;

/// A pragma that has run this often is taken to be in a loop.
constexpr std::uint64_t kRepeated = 4;
/// A copy back of up to this size is taken to be a result, such as a sum.
constexpr std::uint64_t kLargestResult = 1024;
/// A loop this long keeps the device busy by itself, even if it has a parallel loop inside.
constexpr std::uint64_t kLongLoop = 4096;

enum class Language : std::uint8_t { c, cxx, fortran };

/// C stands for a language that is not known too.
Language language_of(const Pragma& pragma) {
  const std::string type =
      boost::to_lower_copy(std::filesystem::path{pragma.place.file}.extension().string());
  if (type.starts_with(".f") || pragma.place.function.starts_with("_Q")) return Language::fortran;
  const bool is_cxx = type == ".cpp" || type == ".cc" || type == ".cxx" || type == ".hpp";
  return is_cxx || pragma.place.function.ends_with(')') ? Language::cxx : Language::c;
}

/// The share of the pragma's copied bytes that these are.
double share_of(std::uint64_t bytes, const Pragma& pragma) {
  const std::uint64_t all = pragma.bytes_to_device + pragma.bytes_to_host;
  if (all == 0) return pragma.kernels == 0 ? 1 : 0;
  return std::min(1.0, static_cast<double>(bytes) / static_cast<double>(all));
}

Advice on_repetition(const Pragma& pragma, Repetition kind) {
  Advice advice{"unchanged_uploads", "The same unchanged bytes are uploaded again", {}};
  if (kind == Repetition::unchanged_upload) {
    advice.change =
        "Upload them only after host code has changed them, unless a kernel writes to them too.";
    return advice;
  }
  if (kind == Repetition::unchanged_mapping) {
    advice.change =
        "Unless a kernel writes to them, map them once, with 'target data map(to: ...)' around the "
        "loop. Add 'target update to' after any host code that changes them.";
  } else {
    advice = {
        "repeated_mappings", "Data is mapped and unmapped in a loop",
        "Allocate it once, and map it with 'target data' around the loop. The map clauses inside "
        "then copy nothing, so add 'target update' wherever host code reads or writes it, and "
        "wherever a kernel needs the host's values back."};
  }
  if (pragma.construct.ends_with("nowait"))
    advice.change += " Put 'taskwait' before each such update, and before the region's end.";
  return advice;
}

void advise_on_copies(const Pragma& pragma, std::vector<Advice>& all) {
  const observe::TimeUses& wall = pragma.wall;
  const Duration moving = wall[TimeUse::copies] + wall[TimeUse::pageable_copies] +
                          wall[TimeUse::copy_back] + wall[TimeUse::queueing];
  double repeated = 0;
  for (const auto& [kind, repetitions] : pragma.repetitions) {
    Advice& advice = all.emplace_back(on_repetition(pragma, kind));
    const double share = share_of(repetitions.bytes, pragma);
    advice.count = repetitions.count;
    advice.saves = std::chrono::duration_cast<Duration>(moving * share);
    advice.items.assign(repetitions.items.begin(), repetitions.items.end());
    repeated += share;
  }
  // Copies that need not happen at all need no other advice.
  if (repeated > 0.5) return;

  if (const std::uint64_t count = count_of(pragma, Counter::bulk_copies)) {
    constexpr std::array kWays{"funnel_pinned_alloc from <funnel/funnel.h>",
                               "funnel::PinnedAllocator from <funnel/funnel.hpp>",
                               "funnel_pinned_alloc from the module funnel, and c_f_pointer"};
    all.push_back({"bulk_copies", "Large copies of pageable memory pass through host threads",
                   fmt::format("Allocate that memory once, with {}.",
                               kWays.at(static_cast<std::size_t>(language_of(pragma)))),
                   count, wall[TimeUse::pageable_copies]});
  }
  const std::uint64_t count = count_of(pragma, Counter::blocked_by_copy_back);
  if (count == 0) return;
  if (pragma.kernels != 0 && pragma.bytes_to_host <= count * kLargestResult) {
    all.push_back(
        {"blocked_by_copy_back", "The host waits for a kernel's small result, such as a sum",
         "If host code only passes the value on to later kernels, keep it on the GPU: map it "
         "once around the loop, set and use it in target regions only, and name it in a map "
         "clause of each.",
         count, wall[TimeUse::copy_back] + wall[TimeUse::copies]});
  } else if (pragma.construct == "target update") {
    all.push_back({"blocked_by_copy_back", "The host waits for data to be copied back",
                   "Copy it back only in the steps in which host code reads it, or in which it is "
                   "uploaded again. In the others, keep any depend clauses as 'taskwait depend'.",
                   count, moving});
  }
}

void advise_on_waits(const Pragma& pragma, std::vector<Advice>& all) {
  if (pragma.construct == observe::kClockRead.name) {
    all.push_back({"clock_waits",
                   "A clock is read between kernels, and each read waits for the GPU",
                   "Read it only before and after the whole loop. This report times each kernel.",
                   pragma.count, pragma.wall[TimeUse::clock]});
  }
  for (const Reason& reason : kReasons) {
    const std::uint64_t count = count_of(pragma, reason.counter);
    if (count == 0 || reason.kind != Reason::Kind::advice) continue;
    all.push_back({reason.name(), reason.what, std::string{reason.change}, count,
                   pragma.wall[observe::time_use_of(reason.counter)]});
  }
}

void advise_on_kernel(const Pragma& pragma, std::vector<Advice>& all) {
  const std::uint64_t shortest = pragma.kernel_mode == llvm::KernelMode::generic ? 2 : kLongLoop;
  if (pragma.kernel_mode == llvm::KernelMode::spmd || pragma.longest_loop < shortest) return;
  all.push_back(
      {"generic_kernels", "A kernel is in generic mode, where a whole team takes one iteration",
       fmt::format(
           "Make its loop one 'target teams distribute parallel {}', and drop the directives "
           "inside it. Add collapse for a parallel loop right inside, unless that has a reduction. "
           "Make private all that an iteration uses for itself, such as its team's scratch space.",
           language_of(pragma) == Language::fortran ? "do" : "for"),
       pragma.count, pragma.wall[TimeUse::kernels]});
}

}  // namespace

std::vector<Advice> advise(std::span<const Pragma> pragmas) {
  std::vector<Advice> parts;
  for (const Pragma& pragma : pragmas) {
    const std::size_t first = parts.size();
    advise_on_kernel(pragma, parts);
    if (pragma.count >= kRepeated) {
      advise_on_copies(pragma, parts);
      advise_on_waits(pragma, parts);
    }
    for (Advice& part : std::span{parts}.subspan(first)) part.pragmas = {&pragma};
  }
  std::ranges::sort(parts, std::greater{}, &Advice::saves);

  std::vector<Advice> all;
  for (const Advice& part : parts) {
    const auto same = std::ranges::find_if(all, [&](const Advice& advice) {
      return advice.reason == part.reason && advice.change == part.change;
    });
    if (same == all.end()) {
      all.push_back(part);
      continue;
    }
    same->count += part.count;
    same->saves += part.saves;
    same->pragmas.push_back(part.pragmas.front());
    for (const std::string_view item : part.items) {
      if (std::ranges::count(same->items, item) == 0) same->items.push_back(item);
    }
  }
  std::erase_if(all, [](const Advice& advice) { return advice.count == 0; });
  std::ranges::sort(all, std::greater{}, &Advice::saves);
  return all;
}

}  // namespace funnel::report
