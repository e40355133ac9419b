// Remembers what constructs have done with each array, to find work that they do again and again.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <utility>

#include "observe/records.hpp"
#include "support/locks.hpp"

namespace funnel::observe {

/// What one construct does with one of its items.
struct DataUse {
  llvm::DeviceNumber device = 0;
  HostRange range;
  /// Whether the data was not on the device before.
  bool maps = false;
  bool uploads = false;
  bool may_download = false;
  /// Whether it is the end of a region or an `exit data`.
  bool may_unmap = false;
};

class DataHistory {
 public:
  /// Says how the use repeats an earlier one, if it does. This may read all that is uploaded.
  [[nodiscard]] std::optional<Repetition> add(const DataUse& use);

 private:
  struct Array {
    std::uint64_t mappings = 0;
    std::optional<std::size_t> hash;
    /// How many more uploads have changed the bytes than have not.
    std::int64_t changes = 0;
    /// Kernels write to such an array, so an upload of the same bytes is no waste.
    bool is_downloaded = false;
    /// Nothing has been uploaded since it was last mapped.
    bool is_fresh = false;
  };

  Mutex mutex_;
  std::map<std::pair<llvm::DeviceNumber, HostAddress>, Array> arrays_;
};

}  // namespace funnel::observe
