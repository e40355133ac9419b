#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <span>
#include <string_view>

#include "llvm/offloading.hpp"
#include "llvm/stock.hpp"
#include "llvm/tasking.hpp"
#include "support/environment.hpp"
#include "support/error.hpp"

namespace funnel::llvm {
namespace {

constinit HostRange libomp;
/// Whether `stock` leads to the libomptarget of this build's LLVM.
constinit bool has_own_libomptarget = false;

/// Once the program has called `__tgt_set_info_flag`, LIBOMPTARGET_INFO no longer counts.
enum class InfoRequest : std::uint8_t { none, quiet, reports };
constinit std::atomic<InfoRequest> info_request = InfoRequest::none;

template <typename Pointee>
std::string_view file_of(Pointee* pointer) {
  const auto object = LoadedObject::at(pointer);
  return object ? object->file() : "";
}

bool is_set(const char* name) {
  const char* const value = environment_variable(name);
  return value != nullptr && *value != '\0' && std::string_view{value} != "0";
}

/// Whether a table that is not empty has the entries of LLVM 20 and later. An older entry begins
/// with two addresses, and the second is never a small number.
bool has_new_entries(std::span<const std::byte> table) {
  constexpr std::uint16_t kAnyKind = 0xf;
  v22::OffloadEntry first{};
  if (table.size() % sizeof first != 0) return false;
  std::memcpy(&first, table.data(), sizeof first);
  return first.zero == 0 && first.version == 1 && first.kind <= kAnyKind;
}

}  // namespace

constinit Functions stock;

std::optional<std::string> bind() {
  const HostRange funnel = object_range(&bind);
  const char* missing = nullptr;
  const auto bind_one = [&]<typename Function>(Function& function, const char* symbol) {
    auto* address = dlsym(RTLD_NEXT, symbol);
    if (address == nullptr) address = dlsym(RTLD_DEFAULT, symbol);
    if (address == nullptr || object_range(address).begin == funnel.begin) {
      missing = symbol;
    } else {
      function = reinterpret_cast<Function>(address);
    }
  };
#define FUNNEL_BIND(member, symbol, ...) bind_one(stock.member, symbol);
  FUNNEL_LLVM_FUNCTIONS(FUNNEL_BIND)
#undef FUNNEL_BIND
  libomp = object_range(stock.task);
  // libomp has this name too. Its function searches for libomptarget's, and may not find it in a
  // library that has been opened again. The symbol's version tells the two apart.
  if (auto* const own = dlvsym(RTLD_DEFAULT, "omp_get_num_devices", "VERS1.0")) {
    stock.device_count = reinterpret_cast<decltype(stock.device_count)>(own);
  }

  const auto libomptarget = file_of(stock.kernel);
  has_own_libomptarget =
      libomptarget.find(fmt::format("libomptarget.so.{}", kVersion)) != std::string_view::npos;
  if (libomptarget.find("/libfunnel.so") != std::string_view::npos) {
    return fmt::format("{} is a second Funnel; load only the one for the program's LLVM",
                       libomptarget);
  }
  if (!has_own_libomptarget) {
    return fmt::format(
        "{0} is not LLVM {1}'s libomptarget; build the program with clang {1}, or use the Funnel "
        "for the program's LLVM, which 'funnel doctor PROGRAM' names",
        libomptarget, kVersion);
  }
  if (missing != nullptr) {
    return fmt::format("LLVM's libraries lack {}; use libomp and libomptarget of LLVM {}", missing,
                       kVersion);
  }
  for (const char* hook : {"__kmpc_omp_taskwait", "__tgt_target_kernel"}) {
    auto* const first = dlsym(RTLD_DEFAULT, hook);
    if (object_range(first).begin != funnel.begin) {
      return fmt::format(
          "{} was loaded ahead of Funnel; put -lfunnel before it when linking the main program, or "
          "use 'funnel run'",
          file_of(first));
    }
  }
  if (object_range(stock.level).begin != libomp.begin) {
    return fmt::format("{} is a second OpenMP runtime; link the program with libomp alone",
                       file_of(stock.level));
  }
  return std::nullopt;
}

void require_matching_llvm(const Binary& binary) {
  const std::span table{reinterpret_cast<const std::byte*>(binary.entries_begin),
                        reinterpret_cast<const std::byte*>(binary.entries_end)};
  if (!has_own_libomptarget || table.empty() || has_new_entries(table) == v22::kHasWideEntries)
    return;
  const std::string_view file = file_of(&binary);
  throw Error{fmt::format(
      "{0} was compiled by {1} LLVM, but the process has Funnel and libomptarget for LLVM {2}; "
      "compile it with clang {2}, or link and run it with the Funnel for its own LLVM, as in "
      "'funnel-{3} run'",
      file.empty() ? "the program" : file, v22::kHasWideEntries ? "an older" : "a newer", kVersion,
      v22::kHasWideEntries ? 19 : 22)};
}

bool in_libomp(HostAddress code) { return libomp.contains({code, 1}); }

bool is_observed() {
  auto* const tool = dlsym(RTLD_DEFAULT, "ompt_start_tool");
  constexpr std::array kSettings{"OMP_TOOL_LIBRARIES", "LIBOMPTARGET_DEBUG",
                                 "LIBOMPTARGET_PROFILE"};
  const InfoRequest request = info_request;
  return (tool != nullptr && !in_libomp(reinterpret_cast<HostAddress>(tool))) ||
         std::ranges::any_of(kSettings, is_set) || request == InfoRequest::reports ||
         (request == InfoRequest::none && is_set("LIBOMPTARGET_INFO"));
}

void note_info_request(bool wants_reports) {
  info_request = wants_reports ? InfoRequest::reports : InfoRequest::quiet;
}

}  // namespace funnel::llvm
