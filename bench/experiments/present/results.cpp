#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "cli/text.hpp"
#include "present.hpp"

namespace funnel::experiments {
namespace {

/// In this example of a file, "*" stands for any key, and a word list for one of those words.
constexpr const char* kShape = R"({
  "figures": [{
    "name": "", "experiment": "", "title": "", "caption": "",
    "x": {"label": "", "scale": "linear log groups"}, "y": {"label": "", "scale": "linear log"},
    "series": [{"name": "", "state": "measured skipped failed",
                "points": [{"y": 0, "right": true, "samples": [0]}]}]}],
  "device": "", "driver": "", "limits": {"*": 0}, "failures": {"*": ""}})";

void require(bool holds, const std::string& place, const std::string& what) {
  if (!holds) throw std::runtime_error{(place.empty() ? "the top level" : place) + " " + what};
}

void check_shape(const Json& value, const Json& shape, const std::string& place) {
  require(std::string_view{value.type_name()} == shape.type_name(), place,
          fmt::format("is not {} {}", shape.is_structured() ? "an" : "a", shape.type_name()));
  if (shape.is_string()) {
    const auto words = cli::split(shape.get<std::string>(), ' ');
    require(words.empty() || std::ranges::count(words, value.get<std::string>()) != 0, place,
            fmt::format("is none of: {}", fmt::join(words, ", ")));
  } else if (shape.is_array() || shape.contains("*")) {
    for (const auto& item : value.items())
      check_shape(item.value(), shape.front(), place + "/" + item.key());
  } else if (shape.is_object()) {
    for (const auto& item : shape.items()) {
      require(value.contains(item.key()), place, "has no '" + item.key() + "'");
      check_shape(value[item.key()], item.value(), place + "/" + item.key());
    }
  }
}

void check_point(const Json& point, const Json& figure, const std::string& place) {
  const bool is_bar = figure["x"]["scale"] == "groups";
  check_shape(point, is_bar ? Json{{"group", ""}} : Json{{"x", 0}}, place);
  for (const std::string axis : {"x", "y"}) {
    if (is_bar && axis == "x") continue;
    const double least = figure[axis]["scale"] == "log" ? 1e-15 : 0;
    require(point[axis] >= least && point[axis] <= 1e15, fmt::format("{}/{}", place, axis),
            "is outside what its axis can show");
  }
}

/// Checks what the shape cannot say.
void check_figure(const Json& figure, const std::string& place) {
  const std::string name = figure["name"];
  const auto odd = name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-");
  require(!name.empty() && odd == std::string::npos, place + "/name",
          "names a file, so it takes only small letters, digits and '-'");
  for (const auto& series : figure["series"].items()) {
    const std::string here = place + "/series/" + series.key();
    if (series.value()["state"] != "measured") check_shape(series.value(), {{"reason", ""}}, here);
    for (const auto& point : series.value()["points"].items())
      check_point(point.value(), figure, here + "/points/" + point.key());
  }
}

}  // namespace

Json parse_results(const std::string& text) {
  Json results;
  try {
    results = Json::parse(text);
  } catch (const Json::exception& error) {
    const std::string message = error.what();
    throw std::runtime_error{message.substr(message.find("] ") + 2)};
  }
  check_shape(results, Json::parse(kShape), "");
  for (const auto& figure : results["figures"].items())
    check_figure(figure.value(), "/figures/" + figure.key());
  return results;
}

bool succeeded(const Json& results) {
  for (const Json& figure : results["figures"]) {
    for (const Json& series : figure["series"]) {
      if (series["state"] == "failed") return false;
      for (const Json& point : series["points"]) {
        if (point["right"] == false) return false;
      }
    }
  }
  return results["failures"].empty();
}

}  // namespace funnel::experiments
