#include <fmt/core.h>

#include <algorithm>
#include <regex>

#include "cli/files.hpp"
#include "harness/command.hpp"
#include "present.hpp"

namespace funnel::experiments {
namespace {

bool has_bars(const Json& figure) { return figure["x"]["scale"] == "groups"; }

/// The values that the figure's points have under `key`, in the order of their first use.
std::vector<Json> distinct(const Json& figure, const char* key) {
  std::vector<Json> values;
  for (const Json& series : figure["series"]) {
    for (const Json& point : series["points"]) {
      if (std::ranges::count(values, point[key]) == 0) values.push_back(point[key]);
    }
  }
  return values;
}

/// The series' result where `key` has this value, or null.
Json result_at(const Json& series, const char* key, const Json& value) {
  for (const Json& point : series["points"]) {
    if (point[key] == value) return point["right"] ? Json(point["y"].get<double>()) : Json("WRONG");
  }
  return {};
}

std::string why_incomplete(const Json& series) {
  const std::string state = series["state"];
  return state == "measured" ? "" : state + ": " + series["reason"].get<std::string>();
}

/// A line of one of gnuplot's data blocks. The space keeps it from ending the block.
std::string data_line(std::string text) {
  std::ranges::replace_if(text, [](unsigned char letter) { return letter < ' '; }, ' ');
  return " " + text + "\n";
}

/// The data blocks that figure.gp takes. They are read as they are, so no text needs quoting.
std::string data_for_gnuplot(const Json& figure, const std::string& device) {
  std::string about, names, points;
  for (const Json& text : {figure["title"], figure["caption"], Json(device), figure["x"]["label"],
                           figure["x"]["scale"], figure["y"]["label"], figure["y"]["scale"]})
    about += data_line(text);
  int count = 0;
  const auto add_name = [&](const Json& name) {
    names += data_line(name);
    return ++count;
  };
  for (const Json& group : has_bars(figure) ? distinct(figure, "group") : std::vector<Json>{}) {
    if (!group.get<std::string>().empty())
      points += fmt::format("{} NaN heading\n", add_name(group));
    for (const Json& series : figure["series"]) {
      const Json result = result_at(series, "group", group);
      if (!result.is_number()) continue;
      points += fmt::format("{} {} {}\n", add_name(series["name"]), result.dump(),
                            bench::rounded(result));
    }
  }
  for (const Json& series : figure["series"]) {
    const std::string name = series["name"];
    std::string line;
    bool has_wrong = false;
    for (const Json& point : series["points"]) {
      has_wrong |= point["right"] == false;
      if (point["right"] && !has_bars(figure))
        line += point["x"].dump() + " " + point["y"].dump() + "\n";
    }
    if (!line.empty()) {
      add_name(name);
      points += line + "\n\n";
    }
    if (has_wrong) about += data_line(name + ": WRONG results are left out");
    if (series["state"] != "measured") about += data_line(name + ": " + why_incomplete(series));
  }
  return fmt::format("$about << END\n{}END\n$names << END\n{}END\n$points << END\n{}END\n", about,
                     names, points);
}

/// Makes gnuplot's SVG smaller, and leaves it in one line.
std::string compact(std::string svg) {
  const std::pair<const char*, const char*> edits[]{
      // Elements that draw nothing, and the marks that figure.gp does not use.
      {R"(<g [^>]*>\s*</g>|<path [^>]*d='M[\d.,]+ *'/>|<(title|desc)>[^<]*</\1>)", ""},
      {R"(</?(filter|fe[A-Z])[^>]*>|<[^>]*id='gp(Dot|Pt[012468]|Pt1[0234])'[^>]*>)", ""},
      // Default values, and those that no element inherits.
      {R"( stroke(-width="1.00"|-linecap="butt"|-linejoin="miter"|="none"|="currentColor"))", ""},
      {R"( (color="black"|text-anchor="start"|class="gridline"))", ""},
      // Attributes that the outermost group can have for all.
      {R"( fill="none"| font-family="Arial"( font-size="13.00")?)", ""},
      {R"(id="gnuplot_canvas")", R"(fill="none" font-family="Arial,sans-serif" font-size="13")"},
      // The declaration, and needless digits and spaces in tags.
      {R"(<\?xml[^>]*>\s*|(\.00(?=\D)|\s(?=[LM]\d))(?=[^<]*>))", ""},
      {R"(rgb\( *(\d+), *(\d+), *(\d+)\))", "rgb($1,$2,$3)"},
      {R"(>\s+<)", "><"},
      {R"(\s+)", " "},
      // Groups of one element.
      {R"(<g( transform[^>]*)><text>([^<]*)</text></g>)", "<text$1>$2</text>"},
      {R"(<g>(<path[^>]*>|<text[^>]*>[^<]*</text>)</g>)", "$1"}};
  for (const auto& [from, to] : edits) svg = std::regex_replace(svg, std::regex{from}, to);
  return svg + "\n";
}

}  // namespace

bench::Table as_table(const Json& figure) {
  bench::Table table{
      fmt::format("{}: {}\n{}", figure["title"].get<std::string>(),
                  figure["y"]["label"].get<std::string>(), figure["caption"].get<std::string>()),
      {{figure["x"]["label"]}}};
  if (has_bars(figure)) {
    table.columns.resize(4);
    for (const Json& group : distinct(figure, "group")) {
      for (const Json& series : figure["series"]) {
        const Json result = result_at(series, "group", group);
        if (!result.is_null()) table.rows.push_back({group, series["name"], result, ""});
      }
    }
    for (const Json& series : figure["series"]) {
      if (series["state"] != "measured")
        table.rows.push_back({"", series["name"], nullptr, why_incomplete(series)});
    }
    return table;
  }
  const std::vector<Json> xs = distinct(figure, "x");
  for (const Json& x : xs) table.columns.push_back({fmt::format("{:g}", x.get<double>())});
  table.columns.push_back({""});
  for (const Json& series : figure["series"]) {
    bench::Cells& row = table.rows.emplace_back(1, series["name"]);
    for (const Json& x : xs) row.push_back(result_at(series, "x", x));
    row.emplace_back(why_incomplete(series));
  }
  return table;
}

std::optional<std::string> as_svg(const Json& figure, const std::string& device) {
  if (std::ranges::count(distinct(figure, "right"), Json(true)) == 0) return std::nullopt;
  if (!cli::find_program("gnuplot"))
    throw std::runtime_error{"--plots needs gnuplot, from Debian's package gnuplot-nox"};
  const cli::Captured outcome =
      cli::capture(cli::executing({"gnuplot", "--default-settings", "/dev/stdin",
                                   bench::beside("funnel-experiments.gp")}),
                   std::chrono::minutes{2}, data_for_gnuplot(figure, device));
  if (!outcome.ending.succeeded()) throw std::runtime_error{"gnuplot failed: " + outcome.err};
  return compact(outcome.out);
}

}  // namespace funnel::experiments
