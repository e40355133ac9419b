// The recorded calls and device work, laid out in rows.
#pragma once

#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "observe/records.hpp"

namespace funnel::report {

using observe::Duration;
using observe::Records;
using observe::Time;
using observe::Work;

struct Slice {
  PragmaId pragma;
  CallId call;
  Time begin;
  Time end;
  /// Null on a thread.
  const Work* work;
};

/// By their beginnings, and each before those that it encloses.
void sort_by_time(std::vector<Slice>& slices);

/// A thread, whose slices nest, or a stream. Kernels that overlap in a stream's graph get further
/// rows.
struct Row {
  /// Nothing for a thread.
  std::optional<std::uint32_t> device;
  std::string name;
  /// By their beginnings.
  std::vector<Slice> slices;
};

struct Layout {
  explicit Layout(const Records& records);

  std::vector<Row> rows;
  /// By pragma.
  std::vector<std::string> labels;
  Time begin = Time::max();
  Time end = Time::min();
};

/// In the JSON format that Perfetto and Chrome read.
void write_trace(std::ostream& out, const Records& records);

/// As an SVG picture.
void write_timeline(std::ostream& out, const Records& records);

}  // namespace funnel::report
