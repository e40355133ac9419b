#include "report/advice.hpp"
#include "report/reasons.hpp"
#include "report/report.hpp"
#include "report/text.hpp"
#include "report/totals.hpp"

namespace funnel::report {
namespace {

Json json_of(const observe::Pragma& total, bool has_device_times) {
  Json reasons = Json::array();
  for (const Reason& reason : kReasons) {
    const std::uint64_t count = count_of(total, reason.counter);
    if (count == 0) continue;
    reasons.push_back({{"reason", reason.name()},
                       {"count", count},
                       {"what", reason.what},
                       {"change", reason.change}});
  }
  return {{"label", total.label()},
          {"construct", total.construct},
          {"file", total.place.file},
          {"line", total.place.line},
          {"function", total.place.function},
          {"count", total.count},
          {"wall_us", microseconds_in(total.wall.total())},
          {"idle_us", microseconds_in(total.wall.idle())},
          {"host_us", microseconds_in(total.host_time)},
          {"device_us", has_device_times ? Json(microseconds_in(total.device_time)) : Json()},
          {"bytes_to_device", total.bytes_to_device},
          {"bytes_to_host", total.bytes_to_host},
          {"kernels", total.kernels},
          {"replayed_kernels", total.replayed_kernels},
          {"reasons", reasons}};
}

Json json_of(const Advice& advice) {
  Json labels = Json::array();
  for (const observe::Pragma* pragma : advice.pragmas) labels.push_back(pragma->label());
  return {{"reason", advice.reason},
          {"count", advice.count},
          {"saves_us", microseconds_in(advice.saves)},
          {"what", advice.what},
          {"change", advice.change},
          {"pragmas", labels},
          {"items", advice.items}};
}

}  // namespace

void write_json_report(std::ostream& out, const observe::Records& records) {
  Json json{{"run", records.title},
            {"rank", records.rank ? Json(*records.rank) : Json()},
            {"target_regions", records.regions},
            {"wall_us", {{"total", microseconds_in(records.wall.total())}}},
            {"pragmas", Json::array()},
            {"advice", Json::array()}};
  for (const auto& [use, key, text] : kTimeUses) {
    const bool is_known = records.has_device_times || use > observe::TimeUse::copies;
    json["wall_us"][key] = is_known ? Json(microseconds_in(records.wall[use])) : Json();
  }
  for (const observe::Pragma& total : totals_by_construct(records)) {
    json["pragmas"].push_back(json_of(total, records.has_device_times));
  }
  const auto by_line = totals_by_line(records);
  for (const Advice& advice : advise(by_line)) json["advice"].push_back(json_of(advice));
  out << as_text(json) << '\n';
}

}  // namespace funnel::report
