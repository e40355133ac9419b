// Reads the fields of a program that was written as text.
#pragma once

#include <algorithm>
#include <istream>
#include <stdexcept>
#include <string>

namespace funnel::property {

template <typename Value>
Value read_value(std::istream& in) {
  if (Value value{}; in >> value) return value;
  throw std::runtime_error{"a line of the program has too few fields"};
}

template <typename Enum>
Enum read_name(std::istream& in, const auto& names) {
  const auto name = read_value<std::string>(in);
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) throw std::runtime_error{"the program has an unknown name: " + name};
  return static_cast<Enum>(found - names.begin());
}

}  // namespace funnel::property
