#include "abi/llvm.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <string_view>

namespace funnel::abi {
namespace {

constinit HostRange libomp;

template <typename Address>
HostRange library_of(Address address) {
  dl_find_object found{};
  if (_dl_find_object(reinterpret_cast<void*>(address), &found) != 0) return {};
  const auto begin = reinterpret_cast<HostAddress>(found.dlfo_map_start);
  return {begin, reinterpret_cast<HostAddress>(found.dlfo_map_end) - begin};
}

template <typename Function>
std::string_view file_of(Function function) {
  Dl_info info{};
  return dladdr(reinterpret_cast<void*>(function), &info) != 0 ? info.dli_fname : "";
}

bool is_set(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr && *value != '\0' && std::string_view{value} != "0";
}

}  // namespace

constinit Llvm llvm;

std::optional<std::string> bind_llvm() {
  const HostRange funnel = library_of(&bind_llvm);
  const char* missing = nullptr;
  const auto bind = [&]<typename Function>(Function& function, const char* symbol) {
    auto* address = dlsym(RTLD_NEXT, symbol);
    if (address == nullptr) address = dlsym(RTLD_DEFAULT, symbol);
    if (address == nullptr || library_of(address).begin == funnel.begin) {
      missing = symbol;
    } else {
      function = reinterpret_cast<Function>(address);
    }
  };
#define FUNNEL_BIND(member, symbol, ...) bind(llvm.member, symbol);
  FUNNEL_LLVM_FUNCTIONS(FUNNEL_BIND)
#undef FUNNEL_BIND
  libomp = library_of(llvm.task);

  const auto libomptarget = file_of(llvm.kernel);
  if (libomptarget.find("libomptarget.so.19") == std::string_view::npos) {
    return fmt::format("{} is not LLVM 19's libomptarget; build the program with clang 19",
                       libomptarget);
  }
  if (missing != nullptr) {
    return fmt::format("LLVM's libraries lack {}; use LLVM 19 with a shared libLLVM", missing);
  }
  for (const char* hook : {"__kmpc_omp_taskwait", "__tgt_target_kernel"}) {
    auto* const first = dlsym(RTLD_DEFAULT, hook);
    if (library_of(first).begin != funnel.begin) {
      return fmt::format(
          "{} was loaded ahead of Funnel; put -lfunnel before it when linking the main program, or "
          "use 'funnel run'",
          file_of(first));
    }
  }
  if (library_of(llvm.level).begin != libomp.begin) {
    return fmt::format("{} is a second OpenMP runtime; link the program with libomp alone",
                       file_of(llvm.level));
  }
  return std::nullopt;
}

bool in_libomp(HostAddress code) { return libomp.contains({code, 1}); }

bool libomptarget_is_observed() {
  auto* const tool = dlsym(RTLD_DEFAULT, "ompt_start_tool");
  constexpr std::array kSettings{"OMP_TOOL_LIBRARIES", "LIBOMPTARGET_INFO", "LIBOMPTARGET_DEBUG",
                                 "LIBOMPTARGET_PROFILE"};
  return (tool != nullptr && !in_libomp(reinterpret_cast<HostAddress>(tool))) ||
         std::ranges::any_of(kSettings, is_set);
}

}  // namespace funnel::abi
