// Reading files, and a place for short-lived ones.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace funnel::cli {

namespace fs = std::filesystem;

/// This and MappedFile throw an Error that names the file and the cause.
[[nodiscard]] std::string contents_of(const fs::path& file);

/// For a large file of which little is read.
class MappedFile {
 public:
  explicit MappedFile(const fs::path& file);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  [[nodiscard]] std::string_view bytes() const { return {start_, size_}; }

 private:
  char* start_ = nullptr;
  std::size_t size_ = 0;
};

/// A fresh folder that is removed with this object.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

}  // namespace funnel::cli
