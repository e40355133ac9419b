#include "combined_loop.hpp"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

#include <algorithm>
#include <cstdint>

#include "calls.hpp"
#include "environment.hpp"
#include "refusal.hpp"

namespace funnel::plugin {
namespace {

/// The operands of __kmpc_distribute_static_init_* and __kmpc_for_static_init_*.
constexpr unsigned kSchedule = 2, kLowerBound = 4, kUpperBound = 5, kChunkSize = 8;
constexpr std::int64_t kStaticChunked = 33, kDistributeChunked = 91;

/// The function that forks a team's threads, and its operands.
constexpr const char* kFork = __clang_major__ >= 22 ? "__kmpc_parallel_60" : "__kmpc_parallel_51";
constexpr unsigned kCondition = 2, kThreadCount = 3, kOutlined = 5, kArguments = 7;
constexpr std::size_t kThreadNumbers = 2;
constexpr const char* kDistribute = "__kmpc_distribute_static_init";

llvm::CallInst& only_call(llvm::Function& function, llvm::StringRef prefix) {
  const std::vector<llvm::CallInst*> calls = calls_in(function, prefix);
  require(!calls.empty(), kNotCombined);
  // For `if (simd : ...)`, clang emits the loop twice.
  require(calls.size() == 1, "it has an 'if' clause or a second parallel loop");
  return *calls.front();
}

/// Finds the only such call to the OpenMP runtime, and notes it as a part of the form.
llvm::CallInst& take_call(CombinedLoop& loop, llvm::Function& function, llvm::StringRef prefix) {
  llvm::CallInst& call = only_call(function, prefix);
  loop.framework.insert(&call);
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

LoopBranches branches_of(const llvm::Loop* loop) {
  require(loop != nullptr && loop->getLoopLatch() != nullptr, kNotCombined);
  const LoopBranches branches{
      llvm::dyn_cast<llvm::BranchInst>(loop->getHeader()->getTerminator()),
      llvm::dyn_cast<llvm::BranchInst>(loop->getLoopLatch()->getTerminator())};
  require(branches.test != nullptr && branches.test->isConditional() &&
              !loop->contains(branches.test->getSuccessor(1)) && branches.latch != nullptr &&
              branches.latch->isUnconditional(),
          kNotCombined);
  return branches;
}

void read_teams(CombinedLoop& loop) {
  llvm::Function& teams = *loop.teams;
  const llvm::CallInst& distribute = take_call(loop, teams, kDistribute);
  const llvm::Value* chunk_size = distribute.getArgOperand(kChunkSize);
  // A loop with a 64-bit counter has a 64-bit chunk size.
  if (const auto* widened = llvm::dyn_cast<llvm::ZExtInst>(chunk_size)) {
    chunk_size = widened->getOperand(0);
  }
  require(is_integer(distribute.getArgOperand(kSchedule), kDistributeChunked) &&
              is_call_to(*chunk_size, "__kmpc_get_hardware_num_threads_in_block"),
          "it has a 'dist_schedule' clause");
  loop.framework.insert(llvm::cast<llvm::CallInst>(chunk_size));

  loop.framework.insert(loop.fork);
  require(is_integer(loop.fork->getArgOperand(kThreadCount), -1), "it has a 'num_threads' clause");
  const llvm::CallInst& finish = take_call(loop, teams, "__kmpc_distribute_static_fini");
  check_chunk_loop(loop_between(distribute, finish), distribute, *loop.fork);
  const llvm::LoopInfo loops{llvm::DominatorTree{teams}};
  loop.chunks = branches_of(loops.getLoopFor(loop.fork->getParent()));
}

void read_parallel(CombinedLoop& loop) {
  constexpr const char* kScheduled = "it has a 'schedule' clause";
  llvm::Function& parallel = *loop.parallel;
  require(calls_in(parallel, "__kmpc_dispatch_init").empty(), kScheduled);
  llvm::CallInst& share = take_call(loop, parallel, "__kmpc_for_static_init");
  require(is_integer(share.getArgOperand(kSchedule), kStaticChunked) &&
              is_integer(share.getArgOperand(kChunkSize), 1),
          kScheduled);
  loop.share = &share;
  for (llvm::Instruction* next = &share; next != nullptr; next = next->getNextNode()) {
    auto* store = llvm::dyn_cast<llvm::StoreInst>(next);
    if (store != nullptr && llvm::getLoadStorePointerOperand(store->getValueOperand()) ==
                                share.getArgOperand(kLowerBound)) {
      loop.counter = llvm::dyn_cast<llvm::AllocaInst>(store->getPointerOperand());
    }
  }
  const llvm::BasicBlock* header = share.getParent()->getSingleSuccessor();
  require(loop.counter != nullptr && header != nullptr, kScheduled);
  loop.accumulators.insert(loop.counter);
  loop.body = loop_between(share, take_call(loop, parallel, "__kmpc_for_static_fini"));
  const llvm::LoopInfo loops{llvm::DominatorTree{parallel}};
  const llvm::Loop* iterations = loops.getLoopFor(header);
  loop.iterations = branches_of(iterations);
  loop.has_inner_loop = !iterations->isInnermost();
}

}  // namespace

Outline read_outline(llvm::Function& kernel) {
  llvm::Function& teams =
      *only_call(kernel, (kernel.getName() + "_omp_outlined").str()).getCalledFunction();
  require(Environment{kernel}.is_spmd(), kNotCombined);
  only_call(teams, kDistribute);
  llvm::CallInst& fork = only_call(teams, kFork);
  // If the condition is false, every thread runs the whole chunk.
  require(is_integer(fork.getArgOperand(kCondition), 1), "it has an 'if' clause");
  auto* parallel = llvm::dyn_cast<llvm::Function>(fork.getArgOperand(kOutlined));
  std::vector<llvm::Value*> arguments = elements_of(fork, kArguments);
  arguments.insert(arguments.begin(), kThreadNumbers, nullptr);
  require(parallel != nullptr && arguments.size() == parallel->arg_size(), kNotCombined);
  return {&kernel, &teams, parallel, &fork, std::move(arguments)};
}

CombinedLoop read_combined_loop(const Outline& outline) {
  CombinedLoop loop{outline};
  for (const char* name :
       {"__kmpc_target_init", "__kmpc_global_thread_num", "__kmpc_target_deinit"}) {
    take_call(loop, *loop.kernel, name);
  }
  read_teams(loop);
  read_parallel(loop);
  return loop;
}

}  // namespace funnel::plugin
