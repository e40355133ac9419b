#pragma once

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

namespace funnel::sar {

/// Finds out before the work whether a file can be written, and leaves it as it was if the work
/// fails.
class OutputFile {
 public:
  explicit OutputFile(std::string path) : path_{std::move(path)} {
    std::error_code ignored;
    const auto status = std::filesystem::symlink_status(path_, ignored);
    // A pipe's reader would take the trial for the whole of the output.
    if (std::filesystem::is_fifo(path_, ignored)) return;
    check(std::ofstream{path_, std::ios::app});
    if (!std::filesystem::exists(status)) std::filesystem::remove(path_, ignored);
  }

  void write(std::string_view bytes) const {
    std::ofstream file{path_, std::ios::binary};
    check(file);
    file << bytes;
    file.close();
    check(file);
  }

 private:
  void check(const std::ofstream& file) const {
    if (!file)
      throw std::system_error{errno, std::generic_category(), "cannot write '" + path_ + "'"};
  }

  std::string path_;
};

}  // namespace funnel::sar
