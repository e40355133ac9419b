// Two kinds of option that the samples' commands share.
#pragma once

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <charconv>
#include <limits>
#include <map>
#include <string>
#include <type_traits>
#include <vector>

namespace funnel {

/// CLI11's own conversion takes NaN, wraps negative numbers round and reads 010 as eight. The help
/// gives `value` as the default, unless it is out of range and so stands for "not given".
template <typename Number>
CLI::Option* add_number(CLI::App& app, const std::string& name, Number& value,
                        std::type_identity_t<Number> least, std::type_identity_t<Number> most,
                        const std::string& help) {
  const auto read = [&value, name, least, most](const std::string& text) {
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error == std::errc{} && *end == '\0' && value >= least && value <= most) return;
    const bool has_limit = most != std::numeric_limits<Number>::max();
    throw CLI::ValidationError{name, fmt::format("'{}' is not a {}number from {} {}", text,
                                                 std::is_integral_v<Number> ? "whole " : "", least,
                                                 has_limit ? fmt::format("to {}", most) : "up")};
  };
  const std::string usual = value < least ? "" : fmt::format(" (default: {})", value);
  return app.add_option_function<std::string>(name, read, help + usual)->type_name("N");
}

template <typename Choice>
CLI::Option* add_choice(CLI::App& app, const std::string& name, Choice& value,
                        const std::map<std::string, Choice>& choices, const std::string& help) {
  std::vector<std::string> names;
  names.reserve(choices.size());
  for (const auto& choice : choices) names.push_back(choice.first);
  const auto read = [&value, choices](const std::string& text) { value = choices.at(text); };
  return app.add_option_function<std::string>(name, read, help)->check(CLI::IsMember(names));
}

}  // namespace funnel
