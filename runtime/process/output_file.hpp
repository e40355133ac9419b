// A file that a setting names, and that is written at exit.
#pragma once

#include <functional>
#include <ostream>
#include <string>

namespace funnel::process {

struct OutputFile {
  const char* setting;
  /// Empty if it is not wanted, and "-" for standard error.
  std::string path;

  /// Throws now if it could not be written later.
  void check() const;
  /// The program's own work is done by now, so a failure is only a warning.
  void write(const std::function<void(std::ostream&)>& content) const;
};

}  // namespace funnel::process
