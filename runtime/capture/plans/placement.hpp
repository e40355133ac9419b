// Where the items of one run of a target region are on the device, worked out without libomptarget.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "capture/steps.hpp"
#include "capture/thread_device.hpp"
#include "llvm/construct.hpp"

namespace funnel::capture {

/// It follows OpenMP's rules for the usual cases, and refuses the rest. An item that is not mapped,
/// and a private copy, get a *temporary*: device memory that lasts as long as the construct.
///
/// One object serves all of a thread's launches, so that it stops allocating. The caller holds the
/// lock of the mappings from `resolve` to the last use.
class Placement {
 public:
  /// The indices of the items that have a temporary.
  using Pattern = std::vector<std::uint32_t>;

  explicit Placement(ThreadDevice& device) : device_{&device} {}

  /// Returns false if the construct needs libomptarget.
  [[nodiscard]] bool resolve(const llvm::MapItems& items);

  [[nodiscard]] const Pattern& pattern() const { return pattern_; }
  /// How much the small temporaries need together. If it is more than nothing, they share the first
  /// block.
  [[nodiscard]] std::size_t shared_size() const { return shared_size_; }
  /// The sizes of the blocks that the temporaries need.
  [[nodiscard]] std::span<const std::size_t> block_sizes() const { return block_sizes_; }
  /// Puts the small temporaries in `shared`, and the others in the last of `blocks`.
  void place(memory::Block shared, std::span<const memory::Block> blocks);

  /// Adds the commands that the construct must follow, because they set up its mapped data.
  void add_predecessors(schedule::Points& predecessors) const;
  void add_uploads(const llvm::MapItems& items, Steps& steps) const;
  void add_parameters(const llvm::MapItems& items, driver::Parameters& parameters) const;
  void add_downloads(const llvm::MapItems& items, Steps& steps) const;

  /// Whether libomptarget gave the kernel the same parameters, but for the temporaries.
  [[nodiscard]] bool agrees_with(const llvm::MapItems& items,
                                 const driver::Parameters& observed) const;
  /// Teaches the thread's translations where the mapped data is.
  void remember(const llvm::MapItems& items) const;

 private:
  struct Item {
    /// Null for a value, and for a pointer that matches no mapping.
    const Mapping* mapping = nullptr;
    /// Whether the construct maps this data itself, and so copies it even without `always`.
    bool is_new = false;
    bool is_uploaded = false;
    /// For a pointee or a capture, the mapping that holds the pointer.
    const Mapping* holder = nullptr;
    /// Where the array would begin.
    HostAddress array = 0;
  };
  struct Temporary {
    /// It has no lease. Until `place`, its device address is an offset in its block.
    Mapping mapping;
    bool is_small;
    bool is_private;
  };

  [[nodiscard]] const Mapping* find(HostRange range);
  [[nodiscard]] bool resolve_mapped(const llvm::MapItems& items, std::size_t index);
  [[nodiscard]] bool resolve_upload(const llvm::MapItem& item, Item& placed);
  [[nodiscard]] bool resolve_pointer(const llvm::MapItems& items, std::size_t index);
  [[nodiscard]] bool resolve_attachment(const llvm::MapItem& item, Item& placed);
  [[nodiscard]] bool is_attached(const llvm::MapItem& item, const Item& placed);
  const Mapping& add_temporary(const llvm::MapItems& items, std::size_t index);
  /// What the kernel gets for the item, or what its pointer is set to.
  [[nodiscard]] static std::uint64_t value_of(const llvm::MapItem& item, const Item& placed);

  ThreadDevice* device_;
  std::vector<Item> items_;
  /// It never grows beyond its capacity during a run, since the items point into it.
  std::vector<Temporary> temporaries_;
  Pattern pattern_;
  std::vector<std::size_t> block_sizes_;
  std::size_t shared_size_ = 0;
  memory::Block shared_block_;
  /// The commands that have attached the pointers.
  schedule::Points attachments_;
};

}  // namespace funnel::capture
