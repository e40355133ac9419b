#include "combined_loop.hpp"

#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

#include <algorithm>
#include <cstdint>

#include "refusal.hpp"

namespace funnel::plugin {
namespace {

constexpr const char* kNotCombined = "it is not a combined 'teams distribute parallel for'";
constexpr const char* kReduces = "it has a reduction";

/// The members of a kernel environment's configuration.
enum class Setting : std::uint8_t { mode = 2, min_threads, max_threads, min_teams, max_teams };
constexpr std::int64_t kSpmdMode = 2;
constexpr std::int64_t kDefaultMaxThreads = 128;

/// The operands of __kmpc_distribute_static_init_* and __kmpc_for_static_init_*.
constexpr unsigned kSchedule = 2, kLowerBound = 4, kUpperBound = 5, kChunkSize = 8;
constexpr std::int64_t kStaticChunked = 33, kDistributeChunked = 91;

/// The function that forks a team's threads, and its operands.
constexpr const char* kFork = __clang_major__ >= 22 ? "__kmpc_parallel_60" : "__kmpc_parallel_51";
constexpr unsigned kCondition = 2, kThreadCount = 3, kOutlined = 5, kArguments = 7;

bool is_integer(const llvm::Value* value, std::int64_t expected) {
  const auto* constant = llvm::dyn_cast_or_null<llvm::ConstantInt>(value);
  return constant != nullptr && constant->getSExtValue() == expected;
}

bool is_call_to(const llvm::Value& value, llvm::StringRef prefix) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&value);
  const llvm::Function* callee = call == nullptr ? nullptr : call->getCalledFunction();
  return callee != nullptr && callee->getName().starts_with(prefix);
}

/// The calls in `function` to the functions whose names start with `prefix`.
std::vector<const llvm::CallInst*> calls_in(const llvm::Function& function,
                                            llvm::StringRef prefix) {
  std::vector<const llvm::CallInst*> calls;
  for (const llvm::Instruction& instruction : llvm::instructions(function)) {
    if (is_call_to(instruction, prefix)) calls.push_back(llvm::cast<llvm::CallInst>(&instruction));
  }
  return calls;
}

const llvm::CallInst& only_call(const llvm::Function& function, llvm::StringRef prefix) {
  const std::vector<const llvm::CallInst*> calls = calls_in(function, prefix);
  require(!calls.empty(), kNotCombined);
  // For `if (simd : ...)`, clang emits the loop twice.
  require(calls.size() == 1, "it has an 'if' clause or a second parallel loop");
  return *calls.front();
}

/// Finds the only such call to the OpenMP runtime, and notes it as a part of the form.
const llvm::CallInst& take_call(CombinedLoop& loop, const llvm::Function& function,
                                llvm::StringRef prefix) {
  const llvm::CallInst& call = only_call(function, prefix);
  loop.runtime_calls.insert(&call);
  return call;
}

/// The loop that clang puts between two calls to the runtime, without the blocks of those calls.
Blocks loop_between(const llvm::CallInst& first, const llvm::CallInst& last) {
  Blocks blocks;
  std::vector<const llvm::BasicBlock*> pending{first.getParent()};
  while (!pending.empty()) {
    const llvm::BasicBlock* block = pending.back();
    pending.pop_back();
    require(!llvm::isa<llvm::ReturnInst>(block->getTerminator()), kNotCombined);
    for (const llvm::BasicBlock* next : llvm::successors(block)) {
      if (next != last.getParent() && blocks.insert(next).second) pending.push_back(next);
    }
  }
  return blocks;
}

/// The variable that an address points into, if it is a fixed part of one.
const llvm::AllocaInst* variable_at(const llvm::Value* address) {
  return llvm::dyn_cast<llvm::AllocaInst>(address->stripInBoundsConstantOffsets());
}

/// Whether the variable is one of the chunk's bounds, or the counter that is set from the lower
/// one.
bool counts_chunks(const llvm::AllocaInst& variable, const llvm::CallInst& distribute) {
  const llvm::Value* lower = distribute.getArgOperand(kLowerBound);
  if (&variable == lower || &variable == distribute.getArgOperand(kUpperBound)) return true;
  return std::any_of(variable.user_begin(), variable.user_end(), [&](const llvm::User* user) {
    const auto* store = llvm::dyn_cast<llvm::StoreInst>(user);
    return store != nullptr && llvm::getLoadStorePointerOperand(store->getValueOperand()) == lower;
  });
}

bool is_used_only_in(const llvm::AllocaInst& variable, const Blocks& blocks) {
  return std::all_of(variable.user_begin(), variable.user_end(), [&](const llvm::User* user) {
    return blocks.contains(llvm::cast<llvm::Instruction>(user)->getParent());
  });
}

/// Clang evaluates the clauses of a nested `parallel` once for each chunk, so their side effects
/// would count the chunks. The loop may only advance its bounds and fill in temporaries.
void check_chunk_loop(const Blocks& blocks, const llvm::CallInst& distribute,
                      const llvm::CallInst& fork) {
  require(blocks.contains(fork.getParent()), kNotCombined);
  for (const llvm::BasicBlock* block : blocks) {
    for (const llvm::Instruction& instruction : *block) {
      if (&instruction == &fork || !instruction.mayWriteToMemory()) continue;
      const auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction);
      const auto* variable = store == nullptr ? nullptr : variable_at(store->getPointerOperand());
      require(variable != nullptr &&
                  (counts_chunks(*variable, distribute) || is_used_only_in(*variable, blocks)),
              "one of its clauses has a side effect");
    }
  }
}

/// Clang stores the arguments in an array just before the call, and the runtime unpacks them.
std::vector<const llvm::Value*> arguments_of(const llvm::CallInst& fork,
                                             const llvm::Function& parallel) {
  constexpr std::size_t kThreadNumbers = 2;
  std::vector<const llvm::Value*> arguments(kThreadNumbers, nullptr);
  for (const llvm::Instruction& instruction : *fork.getParent()) {
    const auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction);
    if (store != nullptr &&
        variable_at(store->getPointerOperand()) == fork.getArgOperand(kArguments)) {
      arguments.push_back(store->getValueOperand());
    }
  }
  require(arguments.size() == parallel.arg_size(), kNotCombined);
  return arguments;
}

void check_configuration(const llvm::CallInst& initialise) {
  const auto* environment =
      llvm::dyn_cast<llvm::GlobalVariable>(initialise.getArgOperand(0)->stripPointerCasts());
  require(environment != nullptr && environment->hasInitializer(), kNotCombined);
  const llvm::Constant* configuration = environment->getInitializer()->getAggregateElement(0U);
  const auto has = [&](Setting setting, std::int64_t value) {
    return is_integer(configuration->getAggregateElement(static_cast<unsigned>(setting)), value);
  };
  require(has(Setting::mode, kSpmdMode), kNotCombined);
  require(has(Setting::min_threads, 1) && has(Setting::max_threads, kDefaultMaxThreads) &&
              has(Setting::min_teams, 0) && has(Setting::max_teams, 0),
          "a clause or an attribute bounds its grid");
}

void read_kernel(CombinedLoop& loop) {
  const llvm::Function& kernel = *loop.kernel;
  loop.teams = only_call(kernel, (kernel.getName() + "_omp_outlined").str()).getCalledFunction();
  check_configuration(take_call(loop, kernel, "__kmpc_target_init"));
  take_call(loop, kernel, "__kmpc_global_thread_num");
  take_call(loop, kernel, "__kmpc_target_deinit");
}

void read_teams(CombinedLoop& loop) {
  const llvm::Function& teams = *loop.teams;
  require(calls_in(teams, "__kmpc_nvptx_teams_reduce").empty(), kReduces);
  const llvm::CallInst& distribute = take_call(loop, teams, "__kmpc_distribute_static_init");
  const llvm::Value* chunk_size = distribute.getArgOperand(kChunkSize);
  // A loop with a 64-bit counter has a 64-bit chunk size.
  if (const auto* widened = llvm::dyn_cast<llvm::ZExtInst>(chunk_size)) {
    chunk_size = widened->getOperand(0);
  }
  require(is_integer(distribute.getArgOperand(kSchedule), kDistributeChunked) &&
              is_call_to(*chunk_size, "__kmpc_get_hardware_num_threads_in_block"),
          "it has a 'dist_schedule' clause");
  loop.runtime_calls.insert(llvm::cast<llvm::CallInst>(chunk_size));

  const llvm::CallInst& fork = take_call(loop, teams, kFork);
  // If the condition is false, every thread runs the whole chunk.
  require(is_integer(fork.getArgOperand(kCondition), 1), "it has an 'if' clause");
  require(is_integer(fork.getArgOperand(kThreadCount), -1), "it has a 'num_threads' clause");
  const llvm::CallInst& finish = take_call(loop, teams, "__kmpc_distribute_static_fini");
  check_chunk_loop(loop_between(distribute, finish), distribute, fork);

  loop.parallel = llvm::dyn_cast<llvm::Function>(fork.getArgOperand(kOutlined));
  require(loop.parallel != nullptr, kNotCombined);
  loop.arguments = arguments_of(fork, *loop.parallel);
}

void read_parallel(CombinedLoop& loop) {
  constexpr const char* kScheduled = "it has a 'schedule' clause";
  const llvm::Function& parallel = *loop.parallel;
  require(calls_in(parallel, "__kmpc_nvptx_parallel_reduce").empty(), kReduces);
  require(calls_in(parallel, "__kmpc_dispatch_init").empty(), kScheduled);
  const llvm::CallInst& share = take_call(loop, parallel, "__kmpc_for_static_init");
  require(is_integer(share.getArgOperand(kSchedule), kStaticChunked) &&
              is_integer(share.getArgOperand(kChunkSize), 1),
          kScheduled);
  loop.share = &share;
  for (const llvm::Instruction* next = &share; next != nullptr; next = next->getNextNode()) {
    const auto* store = llvm::dyn_cast<llvm::StoreInst>(next);
    if (store != nullptr && llvm::getLoadStorePointerOperand(store->getValueOperand()) ==
                                share.getArgOperand(kLowerBound)) {
      loop.counter = store->getPointerOperand();
    }
  }
  require(loop.counter != nullptr, kNotCombined);
  loop.body = loop_between(share, take_call(loop, parallel, "__kmpc_for_static_fini"));
}

}  // namespace

CombinedLoop read_combined_loop(const llvm::Function& kernel) {
  CombinedLoop loop;
  loop.kernel = &kernel;
  read_kernel(loop);
  read_teams(loop);
  read_parallel(loop);
  return loop;
}

}  // namespace funnel::plugin
