// The library that clang is given with -fpass-plugin. The passes use LLVM's C++ interface, which
// differs between versions and between builds, and a clang that they do not fit would crash or stop
// at a missing symbol. This library needs nothing from LLVM, so any clang can load it. It opens the
// passes if they fit, and otherwise warns and lets the compilation go on.
#include <dlfcn.h>
#include <llvm/Config/llvm-config.h>

#include <cstdint>
#include <cstdio>

#include "entry.hpp"

namespace {

using Register = decltype(&funnel_register_passes);

struct Version {
  unsigned major = 0;
  unsigned minor = 0;
  unsigned patch = 0;
};

/// Zero if the compiler does not say, as before LLVM 16.
Version running_llvm() {
  using GetVersion = void (*)(unsigned*, unsigned*, unsigned*);
  Version version;
  if (const auto get = reinterpret_cast<GetVersion>(dlsym(RTLD_DEFAULT, "LLVMGetVersion"))) {
    get(&version.major, &version.minor, &version.patch);
  }
  return version;
}

void warn(const char* cause) {
  std::fprintf(
      stderr,
      "funnel: warning: kernels will keep LLVM's code and grids, since the compiler plugin was "
      "built for LLVM %d.%d and does not fit this clang (%s); build Funnel with this "
      "clang\n",
      LLVM_VERSION_MAJOR, LLVM_VERSION_MINOR, cause);
}

void register_passes(llvm::PassBuilder& builder) {
  const Version running = running_llvm();
  if (running.major != LLVM_VERSION_MAJOR || running.minor != LLVM_VERSION_MINOR) {
    warn("it has another version");
    return;
  }
  // Binding every symbol now turns a crash in the middle of a pass into an error here.
  void* passes = dlopen("$ORIGIN/passes.so", RTLD_NOW);
  void* entry = passes == nullptr ? nullptr : dlsym(passes, "funnel_register_passes");
  if (entry == nullptr) {
    warn(dlerror());
    return;
  }
  reinterpret_cast<Register>(entry)(builder);
}

}  // namespace

/// What clang asks of a plugin, in either of its two forms. LLVM 22 added the last member, and an
/// older clang has no room for it. The class cannot be copied, so it is constructed directly in
/// clang's memory, and a member that the constructor leaves alone is never written.
class PluginInfo {
 public:
  explicit PluginInfo(bool has_last_member) : form_{has_last_member ? 2U : 1U} {
    if (has_last_member) before_code_generation_ = nullptr;
  }
  PluginInfo(const PluginInfo&) = delete;

 private:
  [[maybe_unused]] std::uint32_t form_;
  [[maybe_unused]] const char* name_ = "funnel";
  [[maybe_unused]] const char* version_ = FUNNEL_VERSION;
  [[maybe_unused]] Register register_passes_ = register_passes;
  void* before_code_generation_;
};

// NOLINTNEXTLINE(misc-use-internal-linkage): clang looks it up by the name in the label.
[[gnu::visibility("default")]] PluginInfo plugin_info() __asm__("llvmGetPassPluginInfo");

PluginInfo plugin_info() { return PluginInfo{running_llvm().major >= 22}; }
