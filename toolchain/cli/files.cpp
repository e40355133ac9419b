#include "files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>
#include <system_error>

#include "child.hpp"
#include "text.hpp"

namespace funnel::cli {

Error unreadable(const fs::path& file, const std::string& cause) {
  return {Status::failure, fmt::format("cannot read '{}': {}", file.string(), cause)};
}

std::string contents_of(const fs::path& file) {
  try {
    return Descriptor{open(file.c_str(), O_RDONLY | O_CLOEXEC), {}}.read();
  } catch (const std::system_error& error) {
    throw unreadable(file, error.code().message());
  }
}

std::optional<fs::path> find_program(const std::string& name) {
  const bool is_path = name.find('/') != std::string::npos;
  for (const auto& folder : is_path ? Command{""} : split(variable("PATH"), ':')) {
    const fs::path file = fs::path{folder} / name;
    if (access(file.c_str(), X_OK) == 0 && fs::is_regular_file(file)) return fs::absolute(file);
  }
  return std::nullopt;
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
