// libomptarget's entry points for the `interop` construct.
#include "order/interop.hpp"

#include "hooks/hook.hpp"
#include "llvm/offloading.hpp"
#include "observe/trace_scope.hpp"
#include "process/runtime.hpp"

namespace funnel {

using llvm::Site;
using llvm::ThreadId;
using order::Interop;
using process::stock;

namespace {

/// Calls one of order's three functions for the construct.
template <typename Action>
void run_interop(const llvm::Creation& creation, HostAddress caller, std::int32_t nowait,
                 Action action) {
  const observe::TraceScope traced{observe::TraceScope::Role::construct,
                                   nowait != 0 ? observe::kInteropNowait : observe::kInterop,
                                   creation.site, caller, creation.dependences};
  Runtime* const runtime = process::runtime();
  enter([&] {
    action(order::InteropConstruct{runtime != nullptr ? &runtime->threads : nullptr, creation,
                                   nowait != 0 && process::watching()});
  });
}

/// Whether libomptarget answers for this value of an interop variable.
bool is_llvms(omp_interop_t handle) {
  return handle == omp_interop_none ? !process::usable() : Interop::from(handle) == nullptr;
}

/// Whether libomptarget makes the object for this device. For the host, Funnel makes none.
bool is_llvms_device(llvm::DeviceNumber number) {
  Runtime* const runtime = process::active();
  if (runtime != nullptr && runtime->platform.target(number) != nullptr) return false;
  return !process::usable() ||
         (number >= 0 && number < llvm::device_count() && !llvm::is_offloading_disabled());
}

}  // namespace

FUNNEL_HOOK void __tgt_interop_init(const Site* site, ThreadId thread, omp_interop_t* variable,
                                    llvm::InteropType type, std::int32_t device, std::int32_t count,
                                    llvm::Dependence* list, std::int32_t nowait) {
  const llvm::Functions& llvms = stock();
  const llvm::DeviceNumber number = llvm::resolved(device);
  if (is_llvms_device(number)) {
    llvms.interop_init(site, thread, variable, type, device, count, list, nowait);
    return;
  }
  run_interop(decode(site, thread, count, list), FUNNEL_CALLER, nowait,
              [&](const auto& construct) { order::init_interop(construct, *variable, number); });
}

FUNNEL_HOOK void __tgt_interop_use(const Site* site, ThreadId thread, omp_interop_t* variable,
                                   std::int32_t device, std::int32_t count, llvm::Dependence* list,
                                   std::int32_t nowait) {
  const llvm::Functions& llvms = stock();
  if (is_llvms(*variable)) {
    llvms.interop_use(site, thread, variable, device, count, list, nowait);
    return;
  }
  run_interop(decode(site, thread, count, list), FUNNEL_CALLER, nowait,
              [&](const auto& construct) { order::use_interop(construct, *variable); });
}

FUNNEL_HOOK void __tgt_interop_destroy(const Site* site, ThreadId thread, omp_interop_t* variable,
                                       std::int32_t device, std::int32_t count,
                                       llvm::Dependence* list, std::int32_t nowait) {
  const llvm::Functions& llvms = stock();
  if (is_llvms(*variable)) {
    llvms.interop_destroy(site, thread, variable, device, count, list, nowait);
    return;
  }
  run_interop(decode(site, thread, count, list), FUNNEL_CALLER, nowait,
              [&](const auto& construct) { order::destroy_interop(construct, *variable); });
}

}  // namespace funnel
