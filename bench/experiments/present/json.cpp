#include <nlohmann/json.hpp>
#include <stdexcept>

#include "results.hpp"

namespace funnel::experiments {
namespace {

using Json = nlohmann::ordered_json;

Json describe(const Axis& axis) {
  return {{"label", axis.label}, {"scale", kScaleNames[static_cast<int>(axis.scale)]}};
}

Json describe(const Point& point, bool is_bar) {
  Json json = is_bar ? Json{{"group", point.group}} : Json{{"x", point.x}};
  json["y"] = point.y;
  json["right"] = point.right;
  json["samples"] = point.samples;
  if (!point.details.empty()) json["details"] = point.details;
  return json;
}

Json describe(const Figure& figure) {
  Json json{{"name", figure.name},     {"experiment", figure.experiment},
            {"title", figure.title},   {"caption", figure.caption},
            {"x", describe(figure.x)}, {"y", describe(figure.y)},
            {"series", Json::array()}};
  for (const auto& series : figure.series) {
    Json entry{{"name", series.name}, {"state", kStateNames[static_cast<int>(series.state)]}};
    if (series.state != State::measured) entry["reason"] = series.reason;
    entry["points"] = Json::array();
    for (const auto& point : series.points) {
      entry["points"].push_back(describe(point, figure.has_bars()));
    }
    json["series"].push_back(entry);
  }
  return json;
}

/// A value and its place in the file, for errors.
class Node {
 public:
  Node(const Json& json, std::string path) : json_{json}, path_{std::move(path)} {}

  void require(bool holds, const std::string& what) const {
    if (!holds) throw std::runtime_error{(path_.empty() ? "the top level" : path_) + " " + what};
  }

  [[nodiscard]] bool has(const char* key) const { return json_.contains(key); }

  [[nodiscard]] Node operator[](const std::string& key) const {
    require(json_.contains(key), "has no '" + key + "'");
    return {json_.at(key), path_ + "/" + key};
  }

  [[nodiscard]] std::vector<Node> elements() const {
    require(json_.is_array(), "is not a list");
    std::vector<Node> nodes;
    nodes.reserve(json_.size());
    for (const Json& json : json_)
      nodes.emplace_back(json, path_ + "/" + std::to_string(nodes.size()));
    return nodes;
  }

  template <typename Value>
  [[nodiscard]] std::map<std::string, Value> members(Value (Node::*read)() const) const {
    require(json_.is_object(), "is not an object");
    std::map<std::string, Value> values;
    for (const auto& item : json_.items()) values[item.key()] = ((*this)[item.key()].*read)();
    return values;
  }

  [[nodiscard]] std::string text() const {
    require(json_.is_string(), "is not a string");
    return json_.get<std::string>();
  }

  [[nodiscard]] double number() const {
    require(json_.is_number(), "is not a number");
    return json_.get<double>();
  }

  [[nodiscard]] double number_on(const Axis& axis) const {
    const double value = number();
    const double least = axis.scale == Scale::log ? 1e-15 : 0;
    require(value >= least && value <= 1e15, "is outside what its axis can show");
    return value;
  }

  [[nodiscard]] bool truth() const {
    require(json_.is_boolean(), "is neither true nor false");
    return json_.get<bool>();
  }

  template <typename Enum>
  [[nodiscard]] Enum choice(Enum (*named)(std::string_view)) const {
    const std::string name = text();
    try {
      return named(name);
    } catch (const std::runtime_error& error) {
      throw std::runtime_error{path_ + ": " + error.what()};
    }
  }

 private:
  const Json& json_;
  std::string path_;
};

Axis read_axis(const Node& node) {
  return {node["label"].text(), node["scale"].choice(scale_named)};
}

Point read_point(const Node& node, const Figure& figure) {
  Point point;
  if (figure.has_bars()) {
    point.group = node["group"].text();
  } else {
    point.x = node["x"].number_on(figure.x);
  }
  point.y = node["y"].number_on(figure.y);
  point.right = node["right"].truth();
  for (const Node& sample : node["samples"].elements()) point.samples.push_back(sample.number());
  if (node.has("details")) point.details = node["details"].members(&Node::number);
  return point;
}

Figure read_figure(const Node& node) {
  Figure figure{node["name"].text(),
                node["experiment"].text(),
                node["title"].text(),
                node["caption"].text(),
                read_axis(node["x"]),
                read_axis(node["y"]),
                {}};
  const bool is_plain =
      figure.name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == std::string::npos;
  node["name"].require(is_plain && !figure.name.empty(),
                       "names a file, so it takes only small letters, digits and '-'");
  node["y"].require(figure.y.scale != Scale::groups, "must be linear or log");
  for (const Node& entry : node["series"].elements()) {
    Series series{entry["name"].text(), entry["state"].choice(state_named), {}, {}};
    if (series.state != State::measured) series.reason = entry["reason"].text();
    for (const Node& point : entry["points"].elements()) {
      series.points.push_back(read_point(point, figure));
    }
    figure.series.push_back(std::move(series));
  }
  return figure;
}

}  // namespace

std::string as_json(const Results& results) {
  Json json{{"device", results.device},
            {"driver", results.driver},
            {"limits", results.limits},
            {"failures", results.failures},
            {"figures", Json::array()}};
  for (const auto& figure : results.figures) json["figures"].push_back(describe(figure));
  return json.dump(1, ' ', false, Json::error_handler_t::replace) + '\n';
}

Results from_json(const std::string& text) {
  Json json;
  try {
    json = Json::parse(text);
  } catch (const Json::exception& error) {
    const std::string message = error.what();
    throw std::runtime_error{message.substr(message.find("] ") + 2)};
  }
  const Node root{json, ""};
  Results results;
  for (const Node& figure : root["figures"].elements()) {
    results.figures.push_back(read_figure(figure));
  }
  results.device = root["device"].text();
  results.driver = root["driver"].text();
  results.limits = root["limits"].members(&Node::number);
  results.failures = root["failures"].members(&Node::text);
  return results;
}

}  // namespace funnel::experiments
