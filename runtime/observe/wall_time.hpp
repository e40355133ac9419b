// Gives each moment of a run to one use and at most one pragma, in bounded memory.
#pragma once

#include <vector>

#include "observe/records.hpp"

namespace funnel::observe {

/// A kernel, a copy, or a thread's stay in a construct.
struct Span {
  Time begin;
  Time end;
  PragmaId pragma;
  TimeUse use;
};

/// A moment belongs to a kernel if one runs, or else to a copy, or else to the construct that a
/// thread entered last. If there is none of those, it is host code's.
class WallTime {
 public:
  explicit WallTime(Time start) : settled_{start} {}

  /// Spans may come late and in any order, so only old ones are added to the totals of `records`.
  void add(const Span& span, Records& records);
  /// Adds all the time before `until` to the totals.
  void settle(Time until, Records& records);

 private:
  static constexpr std::size_t kBetweenSettlings = 1U << 17U;

  std::vector<Span> spans_;
  std::size_t next_settling_ = kBetweenSettlings;
  Time settled_;
  Time latest_device_work_;
};

}  // namespace funnel::observe
