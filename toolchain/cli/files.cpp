#include "files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "child.hpp"
#include "commands.hpp"

namespace funnel::cli {
namespace {

Error unreadable(const fs::path& file, const std::system_error& error) {
  return {Status::failure,
          fmt::format("cannot read '{}': {}", file.string(), error.code().message())};
}

}  // namespace

std::string contents_of(const fs::path& file) {
  try {
    return Descriptor{open(file.c_str(), O_RDONLY | O_CLOEXEC), {}}.read();
  } catch (const std::system_error& error) {
    throw unreadable(file, error);
  }
}

MappedFile::MappedFile(const fs::path& file) {
  try {
    size_ = fs::file_size(file);
    if (size_ == 0) return;
    const Descriptor opened{open(file.c_str(), O_RDONLY | O_CLOEXEC), {}};
    start_ = static_cast<char*>(mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, opened.number(), 0));
    if (start_ == MAP_FAILED) throw std::system_error{errno, std::generic_category()};
  } catch (const std::system_error& error) {
    throw unreadable(file, error);
  }
}

MappedFile::~MappedFile() {
  if (size_ != 0) munmap(start_, size_);
}

TemporaryFolder::TemporaryFolder() {
  const fs::path parent = variable("TMPDIR").empty() ? "/tmp" : variable("TMPDIR");
  std::string name = fs::absolute(parent / "funnel-XXXXXX");
  if (mkdtemp(name.data()) == nullptr) {
    throw Error{Status::failure, fmt::format("cannot write to {}; set TMPDIR to a folder of yours",
                                             parent.string())};
  }
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace funnel::cli
