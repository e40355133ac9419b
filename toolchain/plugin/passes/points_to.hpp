// Finds out which variables each pointer of a kernel may point into.
//
// This is Andersen's analysis. It ignores the order of instructions and the members of a variable,
// and it tells the calls of a function apart only by their phase. So it may name too many variables
// for a pointer, but never too few.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SparseBitVector.h>

#include <utility>
#include <vector>

#include "reach.hpp"

namespace funnel::plugin {

/// What kinds of memory a pointer may point into.
struct Memories {
  /// Memory that is not one of the kernel's local variables.
  bool program = false;
  /// A local variable of Phase::thread, which outlives the chunks.
  bool thread = false;
  /// The local variables of Phase::chunk among them.
  std::vector<const llvm::Value*> of_chunk;
};

class PointsTo {
 public:
  /// The reach must have passed check_operations, since other instructions are not modelled.
  PointsTo(const CombinedLoop& loop, const Reach& reach);

  /// `pointer` is an operand of the step.
  [[nodiscard]] Memories memories_of(const llvm::Value* pointer, const Step& step) const;

 private:
  /// Indices into `objects_`.
  using Targets = llvm::SparseBitVector<>;
  /// A value in the frames of one phase. A function stands for the values that it returns.
  using Node = std::pair<const llvm::Value*, Phase>;

  /// A local variable, or at index 0 all other memory.
  struct Object {
    const llvm::Value* variable = nullptr;
    Phase frame = Phase::iteration;
    /// Where the pointers that are stored in it may point.
    Targets contents;
  };

  [[nodiscard]] Targets targets_of(const llvm::Value* value, Phase frame) const;
  [[nodiscard]] Targets read(const Targets& objects) const;
  void write(const Targets& objects, const Targets& contents);
  void add(Node node, const Targets& targets);
  void add_variable(const Step& step);
  void apply(const Step& step);
  void apply_call(const llvm::CallBase& call, const Step& step);
  void apply_computation(const Step& step);

  std::vector<Object> objects_;
  llvm::DenseMap<Node, Targets> targets_;
  bool has_grown_ = true;
};

}  // namespace funnel::plugin
