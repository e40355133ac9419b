#include "llvm/place.hpp"

#include <cxxabi.h>
#include <fmt/core.h>

#include <charconv>
#include <cstdlib>
#include <memory>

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

}  // namespace

Place Place::of(const char* site, std::string_view kernel) {
  // ;file;function;line;column;;
  std::string_view fields = site != nullptr ? site : "";
  for (int unused = 0; unused < 3; ++unused) take_last(fields, ";");
  if (const std::uint32_t line = number_in(take_last(fields, ";")); line != 0) {
    const std::string_view function = take_last(fields, ";");
    if (!fields.empty()) return {std::string{fields.substr(1)}, std::string{function}, line};
  }

  // __omp_offloading_<device>_<inode>_<function>_l<line>
  constexpr std::string_view kPrefix = "__omp_offloading_";
  if (!kernel.starts_with(kPrefix)) return {};
  kernel.remove_prefix(kPrefix.size());
  for (int unused = 0; unused < 2; ++unused) kernel.remove_prefix(kernel.find('_') + 1);
  const std::uint32_t line = number_in(take_last(kernel, "_l"));
  return {{}, demangled(kernel), line};
}

std::string Place::text() const {
  if (line == 0) return {};
  if (file.empty()) return fmt::format("line {} in {}", line, function);
  return fmt::format("{}:{}", file, line);
}

std::string demangled(std::string_view name) {
  std::string mangled{name};
  if (!name.starts_with("_Z")) return mangled;
  const std::unique_ptr<char, decltype(&std::free)> text{
      __cxxabiv1::__cxa_demangle(mangled.c_str(), nullptr, nullptr, nullptr), std::free};
  return text ? text.get() : mangled;
}

}  // namespace funnel::llvm
