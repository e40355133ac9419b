#include "operations.hpp"

#include <llvm/IR/Constants.h>
#include <llvm/IR/IntrinsicInst.h>

#include "refusal.hpp"

namespace funnel::plugin {
namespace {

/// NVPTX's address spaces for the memory that all threads see alike.
constexpr unsigned kGenericSpace = 0, kGlobalSpace = 1, kConstantSpace = 4;

void check_address_spaces(const llvm::Value& value) {
  if (value.getType()->isPointerTy()) {
    const unsigned space = value.getType()->getPointerAddressSpace();
    require(space == kGenericSpace || space == kGlobalSpace || space == kConstantSpace,
            "it uses memory that belongs to a team or a thread");
  }
  if (llvm::isa<llvm::ConstantExpr, llvm::ConstantAggregate>(value)) {
    for (const llvm::Value* part : llvm::cast<llvm::User>(value).operands()) {
      check_address_spaces(*part);
    }
  }
}

bool is_plain_intrinsic(const llvm::IntrinsicInst& call) {
  // Reading a thread's number touches no memory either, so none of NVPTX's own counts as pure.
  if (call.getCalledFunction()->isTargetIntrinsic()) return false;
  switch (call.getIntrinsicID()) {
    case llvm::Intrinsic::trap:
      return true;
    case llvm::Intrinsic::threadlocal_address:
      return false;
    default:
      return call.doesNotAccessMemory() || call.isAssumeLikeIntrinsic() ||
             llvm::isa<llvm::MemIntrinsic>(call);
  }
}

void check_call(const llvm::CallBase& call) {
  require(!call.isInlineAsm(), "it has inline assembly");
  require(call.getCalledFunction() != nullptr, "it calls through a pointer");
  const Callee callee = callee_of(call);
  require(callee != Callee::unknown && (callee != Callee::intrinsic ||
                                        is_plain_intrinsic(llvm::cast<llvm::IntrinsicInst>(call))),
          "it calls " + call.getCalledFunction()->getName());
}

/// Updates with the same result here commute with each other. It is BAD_BINOP for those that do
/// not.
llvm::AtomicRMWInst::BinOp family_of(const llvm::AtomicRMWInst& update) {
  using Update = llvm::AtomicRMWInst;
  switch (update.getOperation()) {
    case Update::Sub:
      return Update::Add;
    case Update::Add:
    case Update::And:
    case Update::Max:
    case Update::Min:
    case Update::Or:
    case Update::UMax:
    case Update::UMin:
    case Update::Xor:
      return update.getOperation();
    default:
      return Update::BAD_BINOP;
  }
}

/// Any two atomic updates may meet at one address, so each must commute with the kernel's first.
void check_atomic(const llvm::Instruction& atomic, const llvm::Instruction& first) {
  const auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(&atomic);
  require(update != nullptr && update->use_empty() &&
              family_of(*update) != llvm::AtomicRMWInst::BAD_BINOP,
          "the order of its atomic operations matters");
  require(family_of(*update) == family_of(llvm::cast<llvm::AtomicRMWInst>(first)) &&
              update->getType() == first.getType(),
          "it mixes atomic updates of different kinds");
}

}  // namespace

void check_operations(const Reach& reach) {
  const llvm::Instruction* first_atomic = nullptr;
  for (const Step& step : reach) {
    const llvm::Instruction& instruction = *step.instruction;
    if (const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction)) check_call(*call);
    for (const llvm::Value* operand : instruction.operands()) check_address_spaces(*operand);
    // Programs from before there were atomics use volatile memory to signal between threads.
    require(!instruction.isVolatile(), "it uses volatile memory");
    if (instruction.isAtomic()) {
      if (first_atomic == nullptr) first_atomic = &instruction;
      check_atomic(instruction, *first_atomic);
    }
  }
}

}  // namespace funnel::plugin
