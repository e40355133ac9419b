#include "llvm/place.hpp"

#include <fmt/core.h>

#include <boost/core/demangle.hpp>
#include <charconv>
#include <utility>

#include "llvm/kernel_info.hpp"

namespace funnel::llvm {
namespace {

/// Removes the text from the last separator on, and returns what followed it.
std::string_view take_last(std::string_view& text, std::string_view separator) {
  const std::size_t at = text.rfind(separator);
  const bool found = at != std::string_view::npos;
  const std::string_view field = found ? text.substr(at + separator.size()) : "";
  text = text.substr(0, found ? at : 0);
  return field;
}

std::uint32_t number_in(std::string_view text) {
  std::uint32_t number = 0;
  std::from_chars(text.begin(), text.end(), number);
  return number;
}

/// The function and the line in the name of a region's kernel. Both are empty for another name.
/// Clang tells the regions of one line apart by a suffix, as in "88_1".
std::pair<std::string_view, std::string_view> function_and_line(std::string_view kernel) {
  if (!kernel.starts_with(kRegionPrefix)) return {};
  kernel.remove_prefix(kRegionPrefix.size());
  for (int unused = 0; unused < 2; ++unused) kernel.remove_prefix(kernel.find('_') + 1);
  const std::string_view line = take_last(kernel, "_l");
  return {kernel, line};
}

std::string without_signature(std::string function) {
  constexpr std::string_view kAnonymous = "(anonymous namespace)::";
  for (std::size_t at = 0; (at = function.find(kAnonymous)) != std::string::npos;) {
    function.erase(at, kAnonymous.size());
  }
  if (function.starts_with("void ")) function.erase(0, 5);
  if (function.ends_with(") const")) function.erase(function.size() - 6);
  if (!function.ends_with(')')) return function;
  for (int depth = 0; !function.empty();) {
    depth += static_cast<int>(function.back() == ')') - static_cast<int>(function.back() == '(');
    function.pop_back();
    if (depth == 0) break;
  }
  return function;
}

}  // namespace

Place Place::of(const char* site, std::string_view kernel) {
  // ;file;function;line;column;;
  std::string_view fields = site != nullptr ? site : "";
  for (int unused = 0; unused < 3; ++unused) take_last(fields, ";");
  if (const std::uint32_t line = number_in(take_last(fields, ";")); line != 0) {
    const std::string_view function = take_last(fields, ";");
    if (!fields.empty()) return {std::string{fields.substr(1)}, std::string{function}, line};
  }
  const auto [function, line] = function_and_line(kernel);
  return {{}, demangled(function), number_in(line)};
}

std::string Place::text() const {
  if (line == 0) return {};
  if (file.empty()) return fmt::format("line {} in {}", line, function);
  return fmt::format("{}:{}", file, line);
}

std::string demangled(std::string_view name) {
  const std::string mangled{name};
  // Without this check a function named "f" would become "float".
  return name.starts_with("_Z") ? boost::core::demangle(mangled.c_str()) : mangled;
}

std::string short_kernel_name(std::string_view kernel) {
  const auto [function, line] = function_and_line(kernel);
  if (line.empty()) return without_signature(demangled(kernel));
  return fmt::format("{}:{}", without_signature(demangled(function)), line);
}

}  // namespace funnel::llvm
