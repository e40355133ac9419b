#include "installation.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>

#include "commands.hpp"
#include "text.hpp"

namespace funnel::cli {
namespace {

// The loader splits LD_PRELOAD at spaces and colons, and has no quoting. A folder with those in its
// path is named through a descriptor instead, which the program's children can reach as well.
std::string preloadable_name(const fs::path& library) {
  if (library.string().find_first_of(" :$") == std::string::npos) return library;
  constexpr int above_those_of_scripts = 200;
  const int folder = open(library.parent_path().c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC);
  const int kept = folder < 0 ? -1 : fcntl(folder, F_DUPFD, above_those_of_scripts);
  if (kept < 0) throw std::system_error{errno, std::generic_category(), library.parent_path()};
  return fmt::format("/proc/{}/fd/{}/{}", getpid(), kept, library.filename().string());
}

}  // namespace

fs::path installed(const fs::path& part) {
  return fs::canonical("/proc/self/exe").parent_path().parent_path() / part;
}

fs::path prefix() {
  const fs::path home = installed("").parent_path(), outer = home.parent_path().parent_path();
  return outer / FUNNEL_HOME == home ? outer : home;
}

Environment preloading() {
  const fs::path runtime = installed("lib/libfunnel.so");
  if (!fs::exists(runtime)) {
    throw Error{Status::failure,
                runtime.string() + " is missing; keep Funnel's bin/ and lib/ side by side"};
  }
  // Last in the list: a sanitizer's runtime insists on being first.
  std::string libraries = preloadable_name(runtime);
  if (const fs::path old_name = installed("lib/funnel/libfunnel.so"); fs::exists(old_name)) {
    libraries += ":" + preloadable_name(old_name);
  }
  // An outer `funnel run` may have preloaded another build, and two would switch each other off.
  std::vector<std::string> preloaded = split(variable("LD_PRELOAD"), ':');
  std::erase_if(preloaded, [](const std::string& library) {
    return library.find(' ') == std::string::npos && library.ends_with("/libfunnel.so");
  });
  preloaded.push_back(libraries);
  Environment environment{{"LD_PRELOAD", join(preloaded, ":")}};
  // Debian's clang gives its programs no rpath to libomptarget. But if the user has chosen one, it
  // would load a second libomp from Debian's folder, and abort.
  const auto has_llvm = [](const fs::path& folder) {
    return access((folder / kLibomptarget).c_str(), R_OK) == 0;
  };
  const std::string path = variable("LD_LIBRARY_PATH");
  if (std::ranges::none_of(split(path, ':'), has_llvm)) {
    environment["LD_LIBRARY_PATH"] = path + (path.empty() ? "" : ":") + FUNNEL_LLVM_LIBRARY_DIR;
  }
  return environment;
}

}  // namespace funnel::cli
