// Whether a target task may be behind a host task that has not finished.
#pragma once

#include <array>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <span>

#include "abi/kmp.hpp"

namespace funnel::order {

/// A summary of the host tasks with dependences that one thread has created. Only libomp knows
/// which of them have finished; this says when there is no need to ask. Every host task passes
/// through here, so it allocates nothing and errs towards yes.
class HostChildren {
 public:
  [[nodiscard]] static HostChildren& of_this_thread();

  [[nodiscard]] bool empty() const { return count_ == 0; }

  /// How many there have ever been.
  [[nodiscard]] std::uint64_t submitted() const { return submitted_; }

  void add(abi::ThreadId thread, std::span<const abi::Dependence> dependences);
  /// The running task's children have all finished.
  void forget(abi::ThreadId thread);

  /// Whether the running task may have such children.
  [[nodiscard]] bool has_parent(abi::ThreadId thread) const;

  /// Whether a task with these dependences would have to wait for one.
  [[nodiscard]] bool holds_back(const abi::Ident* site, abi::ThreadId thread,
                                abi::Dependences dependences) const;

 private:
  static constexpr std::size_t kParents = 8;
  static constexpr std::size_t kBits = 1024;

  [[nodiscard]] static std::size_t bit_of(const abi::Dependence& dependence);

  /// If `count_` is above kParents, any task may be a parent.
  std::array<abi::TaskId, kParents> parents_{};
  std::size_t count_ = 0;
  std::uint64_t submitted_ = 0;
  std::bitset<kBits> addresses_;
};

}  // namespace funnel::order
