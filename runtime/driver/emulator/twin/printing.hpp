// A twin's printf, and what the optimiser and _FORTIFY_SOURCE turn it into.
#pragma once

#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <string>

#include "driver/emulator/emulator.hpp"

namespace funnel::emulator::printing {

[[gnu::format(printf, 1, 0)]] inline int print_list(const char* format, std::va_list arguments) {
  char* text = nullptr;
  const int size = vasprintf(&text, format, arguments);
  if (size < 0) return size;
  const std::unique_ptr<char, void (*)(void*)> owner{text, std::free};
  print({text, static_cast<std::size_t>(size)});
  return size;
}

[[gnu::format(printf, 1, 2)]] inline int formatted(const char* format, ...) {
  std::va_list arguments;
  va_start(arguments, format);
  const int size = print_list(format, arguments);
  va_end(arguments);
  return size;
}

[[gnu::format(printf, 2, 3)]] inline int fortified(int /*level*/, const char* format, ...) {
  std::va_list arguments;
  va_start(arguments, format);
  const int size = print_list(format, arguments);
  va_end(arguments);
  return size;
}

inline int line(const char* text) {
  print(std::string{text} + '\n');
  return 0;
}

inline int character(int value) {
  print({static_cast<char>(value)});
  return value;
}

}  // namespace funnel::emulator::printing
