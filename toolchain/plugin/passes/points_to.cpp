#include "points_to.hpp"

#include <llvm/IR/IntrinsicInst.h>

namespace funnel::plugin {
namespace {

constexpr unsigned kProgramObject = 0;

llvm::SparseBitVector<> only(unsigned object) {
  llvm::SparseBitVector<> set;
  set.set(object);
  return set;
}

/// Clang passes pointers as integers and integers as pointers, so both are followed.
bool may_hold_address(const llvm::Value& value) {
  const llvm::Type* type = value.getType();
  return !type->isVoidTy() && !type->isFPOrFPVectorTy() && !type->isIntegerTy(1);
}

}  // namespace

PointsTo::PointsTo(const CombinedLoop& loop, const Reach& reach) : objects_(1) {
  objects_[kProgramObject].contents = only(kProgramObject);
  for (const llvm::Argument& parameter : loop.kernel->args()) {
    add({&parameter, Phase::thread}, only(kProgramObject));
  }
  while (std::exchange(has_grown_, false)) {
    for (const Step& step : reach) apply(step);
    for (const llvm::Argument& parameter : loop.parallel->args()) {
      if (const llvm::Value* argument = loop.arguments[parameter.getArgNo()]) {
        add({&parameter, Phase::chunk}, targets_of(argument, Phase::thread));
      }
    }
  }
}

Memories PointsTo::memories_of(const llvm::Value* pointer, const Step& step) const {
  Memories memories;
  for (const unsigned object : targets_of(pointer, step.frame)) {
    memories.program |= object == kProgramObject;
    memories.thread |= objects_[object].frame == Phase::thread;
    if (objects_[object].frame == Phase::chunk)
      memories.of_chunk.push_back(objects_[object].variable);
  }
  return memories;
}

PointsTo::Targets PointsTo::targets_of(const llvm::Value* value, Phase frame) const {
  if (llvm::isa<llvm::ConstantData>(value)) return {};
  if (llvm::isa<llvm::Constant>(value)) return only(kProgramObject);
  return targets_.lookup({value, frame});
}

PointsTo::Targets PointsTo::read(const Targets& objects) const {
  Targets contents;
  for (const unsigned object : objects) contents |= objects_[object].contents;
  return contents;
}

void PointsTo::write(const Targets& objects, const Targets& contents) {
  for (const unsigned object : objects) has_grown_ |= objects_[object].contents |= contents;
}

void PointsTo::add(Node node, const Targets& targets) {
  if (!targets.empty() && may_hold_address(*node.first)) has_grown_ |= targets_[node] |= targets;
}

void PointsTo::add_variable(const Step& step) {
  const Node address{step.instruction, step.frame};
  if (targets_.contains(address)) return;
  add(address, only(static_cast<unsigned>(objects_.size())));
  objects_.push_back({.variable = step.instruction, .frame = step.frame, .contents = {}});
}

void PointsTo::apply(const Step& step) {
  const llvm::Instruction& instruction = *step.instruction;
  const Node result{&instruction, step.frame};
  const auto operand = [&](unsigned index) {
    return targets_of(instruction.getOperand(index), step.frame);
  };
  switch (instruction.getOpcode()) {
    case llvm::Instruction::Alloca:
      add_variable(step);
      break;
    case llvm::Instruction::Load:
      if (may_hold_address(instruction)) add(result, read(operand(0)));
      break;
    case llvm::Instruction::Store:
      write(operand(1), operand(0));
      break;
    case llvm::Instruction::AtomicRMW:
      write(operand(0), operand(1));
      break;
    case llvm::Instruction::GetElementPtr:
      // An offset cannot lead out of the variable that it starts in.
      add(result, operand(0));
      break;
    case llvm::Instruction::IntToPtr:
      add(result, operand(0) | only(kProgramObject));
      break;
    case llvm::Instruction::Ret:
      if (instruction.getNumOperands() != 0)
        add({instruction.getFunction(), step.frame}, operand(0));
      break;
    case llvm::Instruction::Call:
    case llvm::Instruction::Invoke:
      apply_call(llvm::cast<llvm::CallBase>(instruction), step);
      break;
    default:
      apply_computation(step);
  }
}

void PointsTo::apply_call(const llvm::CallBase& call, const Step& step) {
  const Callee callee = callee_of(call);
  if (callee == Callee::followed) {
    const llvm::Function* function = call.getCalledFunction();
    for (const llvm::Argument& parameter : function->args()) {
      add({&parameter, step.phase},
          targets_of(call.getArgOperand(parameter.getArgNo()), step.frame));
    }
    add({&call, step.frame}, targets_.lookup({function, step.phase}));
  } else if (callee == Callee::allocation) {
    add_variable(step);
  } else if (const auto* copy = llvm::dyn_cast<llvm::MemTransferInst>(&call)) {
    write(targets_of(copy->getRawDest(), step.frame),
          read(targets_of(copy->getRawSource(), step.frame)));
  } else {
    apply_computation(step);
  }
}

void PointsTo::apply_computation(const Step& step) {
  if (!may_hold_address(*step.instruction)) return;
  for (const llvm::Value* operand : step.instruction->operands()) {
    add({step.instruction, step.frame}, targets_of(operand, step.frame));
  }
}

}  // namespace funnel::plugin
