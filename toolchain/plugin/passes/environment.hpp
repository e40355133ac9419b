// A kernel's environment: the constant from which libomptarget learns how to launch it.
#pragma once

#include <llvm/IR/Function.h>
#include <llvm/IR/GlobalVariable.h>

#include <cstdint>

namespace funnel::plugin {

/// The members of its configuration.
enum class Setting : std::uint8_t {
  mode = 2,
  min_threads,
  max_threads,
  min_teams,
  max_teams,
  reduction_size,
  reduction_records
};

class Environment {
 public:
  /// Throws a Refusal if the kernel has none.
  explicit Environment(llvm::Function& kernel);

  [[nodiscard]] std::int64_t get(Setting setting) const;
  /// The environment then shares a comdat with the kernel, so that a linker takes both from the
  /// same translation unit.
  void set(Setting setting, std::int64_t value);

  [[nodiscard]] bool is_spmd() const;
  /// Whether a clause or an attribute says anything about the grid.
  [[nodiscard]] bool bounds_grid() const;

  /// Changes the launch bounds too.
  void set_most_threads(unsigned threads);

  /// Adds a constant `<kernel><suffix>` for Funnel's runtime to find in the cubin.
  void add_mark(llvm::StringRef suffix, llvm::Constant& value);

 private:
  void tie_to_kernel(llvm::GlobalVariable& variable);

  llvm::Function* kernel_;
  llvm::GlobalVariable* variable_;
};

}  // namespace funnel::plugin
