// Finds the kernels that write constant memory, which CUDA forbids.
#pragma once

#include <cstddef>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <vector>

namespace funnel::emulator {

/// In a twin, a constant variable shares its pages with others, so it cannot be protected. Instead
/// this keeps the value that the last copy gave it, and compares the two after each kernel. A write
/// that changes nothing goes unseen. Any thread may use it.
class ConstantMemory {
 public:
  using Variables = std::map<std::string, std::span<std::byte>>;

  void add(const Variables& added);
  void remove(const Variables& removed);

  /// Carries out a copy, whether its destination is constant or not.
  void copy(std::byte* destination, std::span<const std::byte> source);

  /// If something other than a copy has changed a variable, says which, and faults.
  void check();

 private:
  struct Variable {
    std::string name;
    std::vector<std::byte> value;
  };

  std::mutex mutex_;
  std::map<const std::byte*, Variable> variables_;
};

}  // namespace funnel::emulator
