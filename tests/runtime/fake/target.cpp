#include "target.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>

#include "capture/data/handover.hpp"
#include "capture/record/notes.hpp"
#include "directives.hpp"
#include "llvm/offloading.hpp"
#include "llvm/repairs.hpp"
#include "order/constructs.hpp"
#include "order/tasks/creation.hpp"
#include "process.hpp"

namespace funnel::test {

void map::push(llvm::MapperState* state, const Item& component) {
  const llvm::MapItem item{{component.bits}, component.base, component.range, false};
  capture::MappingNotes::add_component(item);
  llvm::push_mapper_component(state, item, nullptr, false);
}

namespace omp {
namespace {

using llvm::ConstructKind;

order::HostThread& host_thread() { return fake::Process::current().threads->current(); }

/// The arrays that clang passes to a construct's hook, and what the hook makes of them.
class Encoded {
 public:
  Encoded(const Directive& directive, bool nowait) : directive_{&directive}, nowait_{nowait} {
    for (const map::Item& item : directive.items) {
      bases.push_back(item.base);
      begins_.push_back(item.range.begin);
      sizes_.push_back(item.range.size);
      types_.push_back({item.bits});
      mappers_.push_back(item.mapper);
    }
    const llvm::GridRequest& grid = directive.grid;
    arguments_ = {.version = llvm::KernelArguments::kVersion,
                  .count = static_cast<std::uint32_t>(bases.size()),
                  .bases = bases.data(),
                  .begins = begins_.data(),
                  .sizes = sizes_.data(),
                  .types = types_.data(),
                  .names = nullptr,
                  .mappers = mappers_.data(),
                  .trip_count = grid.trip_count,
                  .flags = nowait ? 1U : 0U,
                  .teams = {grid.teams},
                  .thread_limit = {grid.thread_limit},
                  .dynamic_memory = grid.dynamic_memory};
  }
  Encoded(const Encoded&) = delete;
  Encoded& operator=(const Encoded&) = delete;

  [[nodiscard]] llvm::Construct decode() const {
    if (directive_->kind != ConstructKind::kernel) {
      return llvm::decode_data(directive_->kind, &llvm::kNowhere, directive_->device,
                               arguments_.arrays(), nowait_);
    }
    return llvm::decode_kernel(&llvm::kNowhere, directive_->device, directive_->region->id(),
                               {.arguments = &arguments_});
  }

  /// Runs the region on the host's own data.
  void run_on_host() const {
    std::vector<HostAddress> slots{0};
    for (const map::Item& item : directive_->items) {
      if (llvm::MapType{item.bits}.is_parameter()) slots.push_back(item.base);
    }
    directive_->region->body({1, 1}, std::as_bytes(std::span{slots}));
  }

  void offload() const {
    const llvm::Construct construct = decode();
    capture::Platform& platform = *fake::Process::current().platform;
    if (platform.enabled) {
      if (!order::run_construct(host_thread(), construct)) run_on_host();
      return;
    }
    const capture::MappingNotes notes{construct.items, construct.kind};
    if (!llvm::run(construct)) run_on_host();
    notes.commit_while_off(platform, construct.device);
  }

  std::vector<HostAddress> bases;

 private:
  const Directive* directive_;
  bool nowait_;
  std::vector<HostAddress> begins_;
  std::vector<std::size_t> sizes_;
  std::vector<llvm::MapType> types_;
  std::vector<llvm::Mapper> mappers_;
  llvm::KernelArguments arguments_{};
};

/// What a target task's `shareds` point to. The task deletes it at its end.
struct Deferred {
  Directive directive;
  TaskClauses clauses;
};

Deferred*& deferred_of(const llvm::Task* task) {
  return *reinterpret_cast<Deferred**>(task->shareds);
}

/// Each value of the parameter gives the same code another address.
template <std::size_t>
std::int32_t run_target_task(llvm::ThreadId thread, llvm::Task* task) {
  const auto& [directive, clauses] = *deferred_of(task);
  if (clauses.thread_limit != 0) {
    order::set_thread_limit(&llvm::kNowhere, thread, clauses.thread_limit);
  }
  if (clauses.in_reduction) order::note_task_reduction();
  if (const Encoded encoded{directive, true}; clauses.stays_on_host) {
    encoded.run_on_host();
  } else {
    encoded.offload();
  }
  if (!clauses.destructor) delete deferred_of(task);
  return 0;
}

llvm::TaskRoutine routine_for(const TaskClauses& clauses, bool has_firstprivates) {
  constexpr auto kRoutines = []<std::size_t... kNumbers>(std::index_sequence<kNumbers...>) {
    return std::array{run_target_task<kNumbers>...};
  }(std::make_index_sequence<16>{});
  return kRoutines.at((clauses.stays_on_host ? 1U : 0U) + (clauses.in_reduction ? 2U : 0U) +
                      (clauses.is_another_pragma ? 4U : 0U) + (has_firstprivates ? 8U : 0U));
}

/// What Funnel can see of a task's firstprivates: their bases, their starts and their sizes, and
/// room for their copies.
std::vector<HostAddress> privates_for(Items items) {
  std::erase_if(items, [](const map::Item& item) {
    return llvm::MapType{item.bits}.kind() != llvm::ItemKind::private_copy;
  });
  std::vector<HostAddress> words;
  for (const map::Item& item : items) words.push_back(item.base);
  for (const map::Item& item : items) words.push_back(item.range.begin);
  for (const map::Item& item : items) words.push_back(item.range.size);
  for (const map::Item& item : items) {
    words.resize(words.size() + 1 + (item.range.size / sizeof(HostAddress)));
  }
  return words;
}

}  // namespace

std::vector<HostAddress> Directive::run(depend::List dependences) const {
  const Encoded encoded{*this, false};
  if (dependences.empty()) {
    encoded.offload();
  } else {
    undeferred_task(std::move(dependences), [&] { encoded.offload(); });
  }
  return encoded.bases;
}

void Directive::nowait(depend::List dependences, TaskClauses clauses) const {
  using llvm::TaskFlags;
  const std::vector<HostAddress> privates = privates_for(items);
  const auto bytes = std::as_bytes(std::span{privates});
  llvm::Task& task = order::allocate_target_task(
      host_thread(),
      clauses.destructor ? TaskFlags::tied | TaskFlags::destructors : TaskFlags::tied,
      sizeof task + bytes.size(), sizeof(Deferred*), routine_for(clauses, !privates.empty()),
      device);
  std::ranges::copy(bytes, reinterpret_cast<std::byte*>(&task + 1));
  deferred_of(&task) = new Deferred{*this, std::move(clauses)};
  task.destructors = [](llvm::ThreadId, llvm::Task* ended) {
    const std::unique_ptr<Deferred> deferred{deferred_of(ended)};
    deferred->clauses.destructor();
    return 0;
  };
  submit(task, std::move(dependences));
}

capture::Effects Directive::effects() const {
  const Encoded encoded{*this, false};
  capture::Offloader& offloader = host_thread().offloader;
  capture::Chain chain;
  const capture::Effects effects = offloader.run(encoded.decode(), chain);
  offloader.complete(chain);
  return effects;
}

Directive target(const fake::Region& region, Items items) {
  for (map::Item& item : items) {
    if (!llvm::MapType{item.bits}.is_member()) item.bits |= llvm::MapType::kParameter;
  }
  return {ConstructKind::kernel, std::move(items), &region};
}

Directive enter_data(Items items) { return {ConstructKind::enter, std::move(items)}; }
Directive exit_data(Items items) { return {ConstructKind::exit, std::move(items)}; }
Directive update(Items items) { return {ConstructKind::update, std::move(items)}; }

int associate(Memory host, CUdeviceptr memory) {
  fake::Process& process = fake::Process::current();
  return capture::change_mappings(
      *process.platform, *process.platform->target(0), 0,
      [&] { return process.libomptarget->associate(host, memory, 0); },
      [&](capture::Mappings& mappings) { mappings.associate(host, memory); });
}

int disassociate(Memory host) {
  fake::Process& process = fake::Process::current();
  return capture::change_mappings(
      *process.platform, *process.platform->target(0), 0,
      [&] { return process.libomptarget->disassociate(host.begin, 0); },
      [&](capture::Mappings& mappings) { mappings.disassociate(host.begin); });
}

}  // namespace omp
}  // namespace funnel::test
