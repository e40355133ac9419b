#include "flatten.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/MDBuilder.h>

#include "calls.hpp"

namespace funnel::plugin {
namespace {

constexpr unsigned kUnrolled = 4;
/// The parameter of `parallel` that has the last iteration of the chunk.
constexpr unsigned kChunkEnd = 3;

void erase_calls(llvm::Function& function, llvm::StringRef prefix) {
  for (llvm::CallInst* call : calls_in(function, prefix)) call->eraseFromParent();
}

/// Without the runtime's call, the first chunk is the whole loop.
void run_one_chunk(const CombinedLoop& loop) {
  llvm::IRBuilder builder{loop.fork};
  llvm::AllocaInst* number =
      llvm::IRBuilder{&loop.teams->getEntryBlock().front()}.CreateAlloca(builder.getInt32Ty());
  builder.CreateStore(builder.getInt32(0), number);
  std::vector<llvm::Value*> arguments;
  for (const llvm::Argument& parameter : loop.parallel->args()) {
    llvm::Value* argument = loop.arguments[parameter.getArgNo()];
    arguments.push_back(argument != nullptr
                            ? builder.CreateBitOrPointerCast(argument, parameter.getType())
                            : number);
  }
  builder.CreateCall(loop.parallel, arguments);
  loop.fork->eraseFromParent();
  loop.chunks.latch->setSuccessor(0, loop.chunks.test->getSuccessor(1));
  loop.chunks.latch->setMetadata(llvm::LLVMContext::MD_loop, nullptr);
  erase_calls(*loop.teams, "__kmpc_distribute_static_");
}

void set_unrolling(llvm::BranchInst& latch, Unroll unroll) {
  llvm::LLVMContext& context = latch.getContext();
  llvm::MDBuilder metadata{context};
  llvm::Constant* count = llvm::ConstantInt::get(llvm::Type::getInt32Ty(context),
                                                 unroll == Unroll::yes ? kUnrolled : 1);
  llvm::MDNode* hint = llvm::MDNode::get(
      context, {metadata.createString("llvm.loop.unroll.count"), metadata.createConstant(count)});
  llvm::MDNode* identity = llvm::MDNode::getDistinct(context, {nullptr, hint});
  identity->replaceOperandWith(0, identity);
  latch.setMetadata(llvm::LLVMContext::MD_loop, identity);
}

// The counter may wrap round after the last iteration, so the loop ends by a count of its own. That
// is of the iterations if the loop is to be unrolled. Otherwise it only says whether there is
// another, which needs no division.
void step_by_grid(const CombinedLoop& loop, Unroll unroll) {
  llvm::Type* type = loop.counter->getAllocatedType();
  llvm::AllocaInst* left =
      llvm::IRBuilder{&loop.parallel->getEntryBlock().front()}.CreateAlloca(type);
  llvm::IRBuilder builder{loop.share->getParent()->getTerminator()};
  const auto read = [&](llvm::Intrinsic::ID which) {
    return builder.CreateZExt(builder.CreateIntrinsic(builder.getInt32Ty(), which, {}),
                              builder.getInt64Ty());
  };
  llvm::Value* threads = read(llvm::Intrinsic::nvvm_read_ptx_sreg_ntid_x);
  llvm::Value* before =
      builder.CreateNUWMul(read(llvm::Intrinsic::nvvm_read_ptx_sreg_ctaid_x), threads);
  llvm::Value* number =
      builder.CreateNUWAdd(before, read(llvm::Intrinsic::nvvm_read_ptx_sreg_tid_x));
  llvm::Value* grid =
      builder.CreateNUWMul(read(llvm::Intrinsic::nvvm_read_ptx_sreg_nctaid_x), threads);
  llvm::Value* most =
      builder.CreateZExt(llvm::ConstantInt::getAllOnesValue(type), builder.getInt64Ty());
  llvm::Value* stride =
      builder.CreateTrunc(builder.CreateBinaryIntrinsic(llvm::Intrinsic::umin, grid, most), type);
  llvm::Value* first = builder.CreateTrunc(number, type);
  llvm::Value* last = builder.CreateTrunc(loop.parallel->getArg(kChunkEnd), type);
  llvm::Value* has_any = builder.CreateICmpULE(number, loop.parallel->getArg(kChunkEnd));
  llvm::Value* zero = llvm::ConstantInt::get(type, 0);
  llvm::Value* one = llvm::ConstantInt::get(type, 1);
  llvm::Value* count =
      unroll == Unroll::yes
          ? builder.CreateAdd(builder.CreateUDiv(builder.CreateSub(last, first), stride), one)
          : one;
  builder.CreateStore(first, loop.counter);
  builder.CreateStore(builder.CreateSelect(has_any, count, zero), left);

  builder.SetInsertPoint(loop.iterations.test);
  loop.iterations.test->setCondition(builder.CreateICmpNE(builder.CreateLoad(type, left), zero));

  llvm::BasicBlock& latch = *loop.iterations.latch->getParent();
  builder.SetInsertPoint(&latch.front());
  llvm::Value* done = builder.CreateLoad(type, loop.counter);
  builder.SetInsertPoint(loop.iterations.latch);
  builder.CreateStore(builder.CreateAdd(done, stride), loop.counter);
  builder.CreateStore(
      unroll == Unroll::yes
          ? builder.CreateSub(builder.CreateLoad(type, left), one)
          : builder.CreateZExt(builder.CreateICmpUGE(builder.CreateSub(last, done), stride), type),
      left);
  set_unrolling(*loop.iterations.latch, unroll);
  erase_calls(*loop.parallel, "__kmpc_for_static_");
}

}  // namespace

void flatten(const CombinedLoop& loop, Unroll unroll) {
  run_one_chunk(loop);
  step_by_grid(loop, unroll);
}

}  // namespace funnel::plugin
