// Lets a program read what the runtime prints.
#pragma once

#include <unistd.h>

#include <cstdio>
#include <string>

/// Runs `action`, and returns what it wrote to standard error.
template <typename Action>
std::string errors_of(Action action) {
  std::FILE* const log = std::tmpfile();
  const int saved = dup(STDERR_FILENO);
  dup2(fileno(log), STDERR_FILENO);
  action();
  dup2(saved, STDERR_FILENO);
  close(saved);
  std::string text(static_cast<std::size_t>(lseek(fileno(log), 0, SEEK_END)), '\0');
  const auto count = pread(fileno(log), text.data(), text.size(), 0);
  std::fclose(log);
  return count == static_cast<ssize_t>(text.size()) ? text : "the log cannot be read";
}
