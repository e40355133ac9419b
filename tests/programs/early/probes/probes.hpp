// The program `probe-early NAME` checks one rule of early return: what the program sees, and what
// the statistics count.
#pragma once

#include <dlfcn.h>

#include <filesystem>

#include "early/witness.hpp"

using Kernel = Witness::Kernel;

/// The path of a library that was built from mocks/.
inline std::string path_of_mock(const std::string& name) {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path() / "../lib/mocks" / name;
}

/// A mock library, in a scope of its own. It stays loaded.
class Mock {
 public:
  explicit Mock(const std::string& name) : handle_{dlopen(path_of_mock(name).c_str(), RTLD_LAZY)} {
    expect(name.c_str(), handle_ != nullptr, true);
  }

  template <typename... Arguments>
  void call(const char* name, Arguments... arguments) const {
    auto* const function = reinterpret_cast<int (*)(Arguments...)>(dlsym(handle_, name));
    expect(name, function != nullptr && function(arguments...) == 0, true);
  }

  /// Has the library call dlopen.
  void open(const std::string& file) const { call("mock_open", file.c_str()); }
  void close() const { expect("dlclose", dlclose(handle_), 0); }

 private:
  void* handle_;
};

/// Runs a construct without `nowait`, and does `action` in the middle of it.
void interrupt_construct(const Action& action);
/// The same for the start of a region with `use_device_ptr`, which then runs `body`.
void interrupt_address_region(const Action& action, const Action& body);
