#include "reduction.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <algorithm>

#include "calls.hpp"
#include "device_code.hpp"
#include "environment.hpp"
#include "refusal.hpp"

namespace funnel::plugin {
namespace {

constexpr const char* kAcrossThreads = "__kmpc_nvptx_parallel_reduce_nowait_v2";
constexpr const char* kAcrossTeams = "__kmpc_nvptx_teams_reduce_nowait_v2";
constexpr const char* kReplacement = "funnel_reduce_teams";

/// The operands of the two calls. The list of the second is followed by six functions.
constexpr unsigned kThreadsList = 2, kBuffer = 1, kTeamsList = 4;

/// The buffer for the teams' results may grow to this size, so that no team waits for a record.
constexpr std::int64_t kLargestBuffer = std::int64_t{256} * 1024;

/// What an address points into. It looks through variables that are written only once.
const llvm::Value* origin_of(const llvm::Value* address) {
  const llvm::Value* origin = llvm::getUnderlyingObject(address, 0);
  const auto* load = llvm::dyn_cast<llvm::LoadInst>(origin);
  if (load == nullptr || !llvm::isa<llvm::AllocaInst>(load->getPointerOperand())) return origin;
  const llvm::Value* stored = nullptr;
  for (const llvm::User* user : load->getPointerOperand()->users()) {
    const auto* store = llvm::dyn_cast<llvm::StoreInst>(user);
    if (store == nullptr) {
      if (llvm::isa<llvm::LoadInst>(user) ||
          llvm::cast<llvm::Instruction>(user)->isLifetimeStartOrEnd())
        continue;
      return origin;
    }
    if (stored != nullptr || store->getPointerOperand() != load->getPointerOperand()) return origin;
    stored = store->getValueOperand();
  }
  return stored != nullptr ? origin_of(stored) : origin;
}

bool belongs_to_one_thread(const llvm::Value* variable) {
  return llvm::isa<llvm::AllocaInst>(variable) || is_call_to(*variable, "__kmpc_alloc_shared");
}

/// The code that runs if the call returns 1.
Blocks blocks_after(llvm::CallInst& reduce) {
  const auto* branch = llvm::dyn_cast<llvm::BranchInst>(reduce.getParent()->getTerminator());
  require(branch != nullptr && branch->isConditional(), kNotCombined);
  llvm::SmallVector<llvm::BasicBlock*> blocks;
  llvm::DominatorTree{*reduce.getFunction()}.getDescendants(branch->getSuccessor(0), blocks);
  return {blocks.begin(), blocks.end()};
}

bool mention(const Blocks& blocks, const llvm::Argument& parameter) {
  for (const llvm::BasicBlock* block : blocks) {
    for (const llvm::Instruction& instruction : *block) {
      for (const llvm::Value* operand : instruction.operands()) {
        if (operand->getType()->isPointerTy() && origin_of(operand) == &parameter) return true;
      }
    }
  }
  return false;
}

/// Whether `parallel` adds a result to this variable of `teams`.
bool gets_result(const llvm::Value* variable, const Outline& outline, const Blocks& combining) {
  return llvm::any_of(outline.parallel->args(), [&](const llvm::Argument& parameter) {
    const llvm::Value* argument = outline.arguments[parameter.getArgNo()];
    return argument != nullptr && origin_of(argument) == variable && mention(combining, parameter);
  });
}

/// LLVM's own grids have fewer teams than a program may name.
std::int64_t records_for(const Environment& environment) {
  const std::int64_t usual = environment.get(Setting::reduction_records);
  const std::int64_t teams = environment.get(Setting::max_teams);
  const std::int64_t most =
      kLargestBuffer / std::max<std::int64_t>(environment.get(Setting::reduction_size), 1);
  return std::max(usual, teams < 0 ? most : std::min(teams, most));
}

}  // namespace

std::optional<Reduction> read_reduction(const Outline& outline) {
  constexpr const char* kDiffers = "its 'teams' and its loop do not reduce the same variables";
  const auto across_threads = calls_in(*outline.parallel, kAcrossThreads);
  const auto across_teams = calls_in(*outline.teams, kAcrossTeams);
  if (across_threads.empty() && across_teams.empty()) return std::nullopt;
  require(across_threads.size() == 1 && across_teams.size() == 1, kDiffers);

  Reduction reduction{across_threads.front(), across_teams.front(),
                      blocks_after(*across_threads.front()),
                      elements_of(*across_threads.front(), kThreadsList)};
  const std::vector<llvm::Value*> results = elements_of(*reduction.across_teams, kTeamsList);
  require(!results.empty() && results.size() == reduction.copies.size(), kDiffers);
  for (const llvm::Value* result : results) {
    require(belongs_to_one_thread(result) && gets_result(result, outline, reduction.combining),
            kDiffers);
  }
  require(llvm::all_of(reduction.copies, belongs_to_one_thread), kDiffers);
  const Blocks last = blocks_after(*reduction.across_teams);
  reduction.combining.insert(last.begin(), last.end());
  return reduction;
}

void leave_out(const Reduction& reduction, CombinedLoop& loop) {
  loop.framework.insert(
      {reduction.across_threads, reduction.across_teams,
       llvm::cast<llvm::Instruction>(reduction.across_teams->getArgOperand(kBuffer))});
  for (const llvm::BasicBlock* block : reduction.combining) {
    for (const llvm::Instruction& instruction : *block) loop.framework.insert(&instruction);
  }
  loop.accumulators.insert(reduction.copies.begin(), reduction.copies.end());
}

void reshape_reduction(const Outline& outline, const Reduction& reduction) {
  reduction.across_threads->replaceAllUsesWith(
      llvm::ConstantInt::get(reduction.across_threads->getType(), 1));
  reduction.across_threads->eraseFromParent();

  // The buffer comes with the kernel's first parameter.
  llvm::Function& kernel = *outline.kernel;
  llvm::InlineFunctionInfo inlined;
  llvm::InlineFunction(*calls_in(kernel, outline.teams->getName()).front(), inlined);
  if (outline.teams->use_empty()) outline.teams->eraseFromParent();

  Environment environment{kernel};
  const std::int64_t records = records_for(environment);
  environment.set(Setting::reduction_records, records);
  llvm::CallInst& old = *calls_in(kernel, kAcrossTeams).front();
  llvm::IRBuilder builder{&old};
  std::vector<llvm::Value*> operands{kernel.getArg(0),
                                     builder.getInt32(static_cast<unsigned>(records))};
  operands.insert(operands.end(), old.arg_begin() + kTeamsList, old.arg_end());
  old.replaceAllUsesWith(
      builder.CreateCall(&device_function(*kernel.getParent(), kReplacement), operands));
  auto* buffer = llvm::cast<llvm::Instruction>(old.getArgOperand(kBuffer));
  old.eraseFromParent();
  buffer->eraseFromParent();
}

}  // namespace funnel::plugin
