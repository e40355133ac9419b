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
  void add(const std::string& name, std::span<std::byte> variable);
  /// Does nothing if no constant variable starts there.
  void remove(const std::byte* start);

  /// Carries out a copy, whether its destination is constant or not.
  void copy(std::byte* destination, std::span<const std::byte> source);

  /// If something other than a copy has changed a variable, says which, and faults.
  void check();

 private:
  struct Variable {
    std::string name;
    std::vector<std::byte> value;
  };

  [[nodiscard]] bool copy_if_constant(std::byte* destination, std::span<const std::byte> source);
  [[nodiscard]] bool report_changes();

  std::mutex mutex_;
  std::map<const std::byte*, Variable> variables_;
};

}  // namespace funnel::emulator
