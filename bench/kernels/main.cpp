// bench-kernels measures the handwritten kernels against what the card can do.
#include <algorithm>

#include "device.hpp"
#include "harness/command.hpp"
#include "harness/report.hpp"
#include "measure.hpp"

namespace funnel::bench {
namespace {

/// Adds the row to the table, and returns it as JSON.
Json add_row(Table& table, const Row& row) {
  Json json{{"kernel", row.kernel}, {"version", row.version}};
  Cells& cells = table.rows.emplace_back(Cells{row.kernel, row.version});
  std::string note = row.right ? "" : "WRONG RESULT";
  if (row.skipped.empty()) {
    json.update({{"rate", row.rate}, {"unit", row.yardstick.unit}, {"right", row.right}});
    cells.insert(cells.end(), {row.rate, row.yardstick.unit});
  } else {
    json["skipped"] = row.skipped;
    note = "skipped: " + row.skipped;
  }
  if (const auto share = row.share()) {
    json.update({{"share", *share}, {"of", row.yardstick.name}});
    cells.insert(cells.end(), {100 * *share, row.yardstick.name});
    if (row.goal) {
      json["goal"] = *row.goal;
      cells.insert(cells.end(), {100 * *row.goal, *share >= *row.goal ? "met" : "MISSED"});
    }
  }
  cells.resize(table.columns.size());
  cells.back() = note;
  return json;
}

bool compare(Report report) {
  const std::vector<Row> rows = measure_kernels();
  Table table{"",
              {{"kernel"},
               {"version"},
               {"rate", "{:.1f}"},
               {"unit"},
               {"share", "{:.1f}%"},
               {"of"},
               {"goal", "{:.0f}%"},
               {""},
               {""}}};
  Json records;
  for (const Row& row : rows) records.push_back(add_row(table, row));
  const bool is_right = std::ranges::all_of(rows, &Row::right);
  report.say(device_name());
  report.show(table);
  report.write(device_name(), driver_name(), is_right, {{"rows", records}});
  return is_right;
}

}  // namespace
}  // namespace funnel::bench

int main(int argc, char** argv) {
  namespace bench = funnel::bench;
  bool as_json = false;
  const bench::Command command{"bench-kernels",
                               "Measures the handwritten kernels against what the card can do.",
                               {{"--json", &as_json, "Print JSON instead of a table"}}};
  return command.run(argc, argv, [&] { return bench::compare(bench::Report::on_stdout(as_json)); });
}
