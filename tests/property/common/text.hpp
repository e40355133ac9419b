// Programs as text. Each element of a list is a line: the `kWord` of its type, and then its fields
// in the order of its struct. An enumeration that Boost has defined goes by name.
#pragma once

#include <boost/describe.hpp>
#include <boost/pfr/core.hpp>
#include <deque>
#include <ostream>
#include <stdexcept>
#include <string>
#include <type_traits>

namespace funnel::property {

template <typename Value>
void write_text(std::ostream& out, const Value& value, const std::string& indent = "") {
  if constexpr (requires { Value::value_type::kWord; }) {
    for (const auto& line : value) {
      write_text(out << '\n' << indent << Value::value_type::kWord, line, indent + "  ");
    }
  } else if constexpr (std::is_class_v<Value>) {
    boost::pfr::for_each_field(value, [&](const auto& field) { write_text(out, field, indent); });
  } else if constexpr (boost::describe::has_describe_enumerators<Value>::value) {
    out << ' ' << boost::describe::enum_to_string(value, "?");
  } else {
    out << ' ' << static_cast<unsigned>(value);
  }
}

/// Takes the value's words from the front of `words`.
template <typename Value>
void read_text(std::deque<std::string>& words, Value& value) {
  if constexpr (requires { Value::value_type::kWord; }) {
    while (!words.empty() && words.front() == Value::value_type::kWord) {
      words.pop_front();
      read_text(words, value.emplace_back());
    }
  } else if constexpr (std::is_class_v<Value>) {
    boost::pfr::for_each_field(value, [&](auto& field) { read_text(words, field); });
  } else {
    if (words.empty()) throw std::runtime_error{"the program's last line has too few fields"};
    const std::string& word = words.front();
    bool is_valid = word.find_first_not_of("0123456789") == std::string::npos;
    if constexpr (boost::describe::has_describe_enumerators<Value>::value) {
      is_valid = boost::describe::enum_from_string(word.c_str(), value);
    } else if (is_valid) {
      value = static_cast<Value>(std::stoul(word));
    }
    if (!is_valid) throw std::runtime_error{"a field of the program cannot be " + word};
    words.pop_front();
  }
}

}  // namespace funnel::property
