// A file that a setting names, and that is written at exit.
#pragma once

#include <functional>
#include <ostream>
#include <string>

namespace funnel::process {

class OutputFile {
 public:
  /// `name` is empty if the file is not wanted, and "-" for standard error. Each rank of a job gets
  /// a file of its own, unless the name is that of a stream, a pipe or a device.
  OutputFile(const char* setting, const std::string& name);

  [[nodiscard]] const std::string& path() const { return path_; }

  /// Throws now if it could not be written later.
  void check() const;
  /// Call it from the library's destructor function. After a failure the process goes on to write
  /// its other files, and then exits with a failing status.
  void write(const std::function<void(std::ostream&)>& content) const;

 private:
  [[nodiscard]] std::string cannot_write(int error) const;

  const char* setting_;
  std::string path_;
};

}  // namespace funnel::process
