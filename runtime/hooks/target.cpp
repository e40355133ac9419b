// libomptarget's entry points for target constructs and mappings.
#include <algorithm>
#include <mutex>

#include "capture/data/handover.hpp"
#include "capture/record/notes.hpp"
#include "capture/record/recording.hpp"
#include "hooks/hook.hpp"
#include "hooks/loading.hpp"
#include "llvm/offloading.hpp"
#include "llvm/repairs.hpp"
#include "observe/trace_scope.hpp"
#include "order/constructs.hpp"
#include "process/runtime.hpp"

namespace funnel {

using llvm::ConstructKind;
using llvm::DeviceNumber;
using llvm::MapType;
using llvm::Site;
using observe::TraceScope;
using process::stock;

namespace {

/// Passes a construct on to libomptarget while Funnel is off.
template <typename Call>
void pass_on(DeviceNumber device, const llvm::MapArrays& arrays, ConstructKind kind, Call call) {
  require_device_code();
  observe::note_time_use(observe::TimeUse::stock);
  const capture::MappingNotes notes{llvm::MapItems{arrays}, kind};
  call();
  if (Runtime* const runtime = process::runtime(); runtime != nullptr && process::usable()) {
    notes.commit_while_off(runtime->platform, device);
    if (std::ranges::any_of(llvm::MapItems{arrays}, &llvm::MapItem::returns_address)) {
      runtime->platform.note_address_given();
    }
  }
}

template <typename PassOn>
void run_data(ConstructKind kind, const Site* site, DeviceNumber device,
              const llvm::MapArrays& arrays, bool nowait, PassOn call_stock) {
  enter([&] {
    if (Runtime* const runtime = process::active()) {
      order::run_construct(runtime->threads.current(),
                           llvm::decode_data(kind, site, device, arrays, nowait));
    } else {
      pass_on(device, arrays, kind, call_stock);
    }
  });
}

}  // namespace

FUNNEL_HOOK int __tgt_target_kernel(const Site* site, DeviceNumber device, std::int32_t teams,
                                    std::int32_t thread_limit, llvm::RegionId region,
                                    llvm::KernelArguments* arguments) {
  const bool nowait = arguments->nowait();
  const TraceScope traced{nowait ? TraceScope::Role::body : TraceScope::Role::construct,
                          nowait ? observe::kTargetNowait : observe::kTarget, site,
                          static_cast<HostAddress>(region)};
  return enter([&] {
    if (Runtime* const runtime = process::active()) {
      const auto construct =
          llvm::decode_kernel(site, device, region, {teams, thread_limit, arguments});
      return order::run_construct(runtime->threads.current(), construct) ? 0 : -1;
    }
    int status = 0;
    pass_on(device, arguments->arrays(), ConstructKind::kernel, [&] {
      const llvm::GridRequest grid = llvm::decode_grid({teams, thread_limit, arguments});
      this_thread.passed_on_grid = &grid;
      status = stock().kernel(site, device, teams, thread_limit, region, arguments);
      this_thread.passed_on_grid = nullptr;
    });
    return status;
  });
}

// The hooks with `nowait` have four more parameters for dependences, which libomptarget ignores.
#define FUNNEL_DATA_HOOKS(word, kind, name)                                                        \
  FUNNEL_HOOK void __tgt_target_data_##word##_mapper(                                              \
      const Site* site, DeviceNumber device, std::uint32_t count, HostAddress* bases,              \
      HostAddress* begins, std::size_t* sizes, const MapType* types,                               \
      const llvm::MapName* const* names, const llvm::Mapper* mappers) {                            \
    const TraceScope traced{                                                                       \
        TraceScope::Role::construct, {name, observe::Family::target}, site, FUNNEL_CALLER};        \
    run_data(                                                                                      \
        kind, site, device, {count, bases, begins, sizes, types, names, mappers}, false, [&] {     \
          stock().data_##word(site, device, count, bases, begins, sizes, types, names, mappers);   \
        });                                                                                        \
  }                                                                                                \
  FUNNEL_HOOK void __tgt_target_data_##word##_nowait_mapper(                                       \
      const Site* site, DeviceNumber device, std::uint32_t count, HostAddress* bases,              \
      HostAddress* begins, std::size_t* sizes, const MapType* types,                               \
      const llvm::MapName* const* names, const llvm::Mapper* mappers) {                            \
    const TraceScope traced{                                                                       \
        TraceScope::Role::body, {name " nowait", observe::Family::target}, site, FUNNEL_CALLER};   \
    run_data(kind, site, device, {count, bases, begins, sizes, types, names, mappers}, true, [&] { \
      stock().data_##word##_nowait(site, device, count, bases, begins, sizes, types, names,        \
                                   mappers, 0, nullptr, 0, nullptr);                               \
    });                                                                                            \
  }
FUNNEL_DATA_HOOKS(begin, ConstructKind::enter, "target enter data")
FUNNEL_DATA_HOOKS(end, ConstructKind::exit, "target exit data")
FUNNEL_DATA_HOOKS(update, ConstructKind::update, "target update")
#undef FUNNEL_DATA_HOOKS

FUNNEL_HOOK void __tgt_push_mapper_component(llvm::MapperState* state, HostAddress base,
                                             HostAddress begin, std::size_t size, MapType type,
                                             const llvm::MapName* name) {
  const llvm::MapItem component{type, base, {begin, size}, false};
  enter([&] {
    capture::MappingNotes::add_component(component);
    // Of a mapper's components, only whole arrays are implicit.
    const capture::Recording* const recording = capture::Recording::active();
    llvm::push_mapper_component(state, component, name,
                                component.is_implicit() && recording != nullptr &&
                                    recording->is_in_one_piece(component.range));
  });
}

FUNNEL_HOOK std::int64_t __tgt_mapper_num_components(llvm::MapperState* state) {
  return enter([state] { return llvm::count_mapper_components(state); });
}

// libomptarget can report only the constructs that pass through it, so plans stop meanwhile.
FUNNEL_HOOK void __tgt_set_info_flag(std::uint32_t flags) {
  static constinit std::mutex one_at_a_time;
  enter([flags] {
    const std::lock_guard guard{one_at_a_time};
    llvm::note_info_request(flags != 0);
    if (Runtime* const runtime = process::runtime()) {
      capture::Platform& platform = runtime->platform;
      const bool allowed = !runtime->threads.shared_memory && !llvm::is_observed();
      if (platform.plans_allowed.exchange(allowed) && !allowed) {
        platform.start_generation();
        // This comes before the reports begin, since it is none of the program's constructs.
        capture::hand_over_everything(platform);
      }
    }
    stock().set_info_flag(flags);
  });
}

// Without a task team libomptarget takes its blocking path, and is done when it returns.
FUNNEL_HOOK bool __kmpc_omp_has_task_team(llvm::ThreadId thread) {
  return capture::Recording::active() == nullptr && stock().has_task_team(thread);
}

}  // namespace funnel
