// libomptarget's entry points for the `interop` construct.
#include "order/interop.hpp"

#include <utility>

#include "hooks/export.hpp"
#include "observe/visit.hpp"
#include "order/precedence.hpp"
#include "order/submit.hpp"
#include "process/process.hpp"
#include "process/runtime.hpp"

namespace funnel {

using abi::Ident;
using abi::ThreadId;
using order::Interop;
using process::next;

namespace {

/// A construct's task. Without an object it only links its predecessors to its successors.
void run_construct(const order::Creation& creation, HostAddress caller, Interop* interop,
                   bool nowait) {
  const observe::Visit visit{observe::Visit::Role::construct, nowait ? "interop nowait" : "interop",
                             creation.site, caller, creation.dependences};
  Runtime* const runtime = process::runtime();
  if (interop != nullptr && runtime != nullptr) {
    order::meet(runtime->threads.current(), creation, *interop, nowait && process::watching());
  } else if (nowait && process::watching()) {
    order::submit_empty_task(creation);
  } else {
    order::wait_for_predecessors(creation);
  }
}

/// Whether libomptarget answers for this value of an interop variable.
bool is_llvms(omp_interop_t handle) {
  return handle == omp_interop_none ? !process::usable() : Interop::from(handle) == nullptr;
}

}  // namespace

FUNNEL_HOOK void __tgt_interop_init(const Ident* site, ThreadId thread, omp_interop_t* variable,
                                    abi::InteropType type, std::int32_t device, std::int32_t count,
                                    abi::Dependence* list, std::int32_t nowait) {
  const abi::Llvm& llvm = next();
  const abi::DeviceNumber number = capture::resolved(device);
  Runtime* const runtime = process::active();
  capture::Target* const target = runtime != nullptr ? runtime->platform.target(number) : nullptr;
  const bool is_device = number >= 0 && number < llvm.device_count() &&
                         llvm.offload_policy() != abi::OffloadPolicy::disabled;
  if (target == nullptr && (is_device || !process::usable())) {
    llvm.interop_init(site, thread, variable, type, device, count, list, nowait);
    return;
  }
  const auto caller = FUNNEL_CALLER;
  guarded([&] {
    Interop* const interop = target == nullptr
                                 ? nullptr
                                 : new Interop{target->device, number, Interop::Owner::program,
                                               order::current_precedence(thread).priority};
    *variable = interop;
    run_construct({site, thread, {list, static_cast<std::size_t>(count)}}, caller, interop,
                  nowait != 0);
  });
}

FUNNEL_HOOK void __tgt_interop_use(const Ident* site, ThreadId thread, omp_interop_t* variable,
                                   std::int32_t device, std::int32_t count, abi::Dependence* list,
                                   std::int32_t nowait) {
  const abi::Llvm& llvm = next();
  if (is_llvms(*variable)) {
    llvm.interop_use(site, thread, variable, device, count, list, nowait);
    return;
  }
  guarded(run_construct, order::Creation{site, thread, {list, static_cast<std::size_t>(count)}},
          FUNNEL_CALLER, Interop::from(*variable), nowait != 0);
}

FUNNEL_HOOK void __tgt_interop_destroy(const Ident* site, ThreadId thread, omp_interop_t* variable,
                                       std::int32_t device, std::int32_t count,
                                       abi::Dependence* list, std::int32_t nowait) {
  const abi::Llvm& llvm = next();
  if (is_llvms(*variable)) {
    llvm.interop_destroy(site, thread, variable, device, count, list, nowait);
    return;
  }
  Interop* const interop = Interop::from(std::exchange(*variable, nullptr));
  guarded(run_construct, order::Creation{site, thread, {list, static_cast<std::size_t>(count)}},
          FUNNEL_CALLER, interop, nowait != 0);
  if (interop != nullptr && interop->owner() == Interop::Owner::program) delete interop;
}

}  // namespace funnel
