// What one construct does on the device, on its way to becoming commands.
#pragma once

#include <boost/container/small_vector.hpp>

#include <cstddef>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "capture/chain.hpp"
#include "capture/effects.hpp"
#include "capture/thread_device.hpp"

namespace funnel::capture {

/// Where an upload goes.
struct Destination {
  CUdeviceptr address;
  /// A `declare target` variable may be in constant memory, which no kernel can write.
  bool may_be_constant = false;
};

/// A recording or a plan adds the construct's steps in their order, which changes nothing yet.
/// `commit` then chooses a route for each copy, and promises the commands. `enqueue` queues them,
/// after the caller has let go of its locks. The serials are known before that, since only this
/// thread feeds its lane.
class Steps {
 public:
  Steps(ThreadDevice& device, Chain& chain);

  /// Uploads mapped data, as the commands before it leave it.
  void upload(Destination to, HostRange from);
  /// Uploads a firstprivate, whose value is that of this moment.
  void upload_value(Destination to, HostRange from);
  /// The same for bytes that are gone after this call.
  void store(Destination to, std::span<const std::byte> bytes);
  /// For a source that may be either mapped data, or gone after this call. It is read at once
  /// even if it is pinned, unless a queued copy or an interop stream may write it.
  void upload_or_store(Destination to, HostRange from);
  /// `holes` are the offsets of attached pointers, which the host keeps as they are.
  void download(HostRange to, CUdeviceptr from, std::vector<std::size_t> holes);
  void launch(schedule::KernelLaunch launch);

  /// The construct has this small block to itself, so one command may fill all its parts.
  void gather_uploads_to(memory::Block block) { gathered_block_ = block; }
  /// The construct follows this inline upload, which ends before that block. No other command uses
  /// the memory in between before it has run.
  void may_extend(std::optional<Serial> upload) { extensible_ = upload; }
  /// The construct ends the mapping in this block, which earlier constructs made.
  void unmaps(memory::Block block) { unmapped_.push_back(block); }

  /// Whether both copy the same mapped data in the same order. Neither may have been committed.
  [[nodiscard]] bool copies_like(const Steps& other) const;
  /// The launch, if there is exactly one. It is valid until `commit`.
  [[nodiscard]] schedule::KernelLaunch* sole_launch();

  void commit();
  /// The command that fills the gathered block, if one has been committed.
  [[nodiscard]] std::optional<Serial> gathered_upload() const;
  /// The last upload that has been committed.
  [[nodiscard]] std::optional<schedule::Point> last_upload() const { return last_upload_; }
  /// The command after which the construct's new mappings are ready for use. Another thread may
  /// find them before the construct has returned. A block that was inherited must then be free of
  /// its earlier users, even if nothing is uploaded.
  [[nodiscard]] std::optional<schedule::Point> ready_after() const {
    return last_upload_ ? last_upload_ : chain_->early_work;
  }
  /// More steps may follow.
  void enqueue();

  Effects effects;

 private:
  using Bytes = boost::container::small_vector<std::byte, 16>;

  struct Upload {
    Destination to;
    HostRange from;
    bool is_value;
    bool is_pinned;
    /// If it is not empty, it has the bytes that were at `from`.
    Bytes saved;

    [[nodiscard]] std::span<const std::byte> bytes() const {
      return saved.empty() ? from.bytes() : std::span{saved.data(), saved.size()};
    }
  };
  struct Download {
    HostRange to;
    CUdeviceptr from;
    bool is_pinned;
    std::vector<std::size_t> holes;
  };
  using Step = std::variant<Upload, Download, schedule::KernelLaunch>;

  struct Committed {
    schedule::Command command;
    /// What it follows, besides the command before.
    schedule::Points predecessors{};
    /// What `enqueue` must copy into the transfer.
    std::span<const std::byte> source{};
    /// Whether it is a small copy back for which no staging buffer was free.
    bool lacks_staging = false;
  };

  [[nodiscard]] bool is_pinned(HostRange range, memory::Direction direction) const;
  /// The place that the last committed command will have.
  [[nodiscard]] schedule::Point last_point() const;
  void commit(const Upload& upload);
  void commit(Download& download);
  void commit(schedule::KernelLaunch& launch);
  /// Adds an upload whose source may not be ready before its predecessors have finished. Returns
  /// false if this is not one.
  [[nodiscard]] bool add_ordered(const Upload& upload);
  /// Makes the upload a companion of the last command. Returns false if it cannot be one.
  [[nodiscard]] bool add_companion(const Upload& upload);
  void add_unordered(const Upload& upload);
  void add_inline(const Upload& upload);
  /// Has the last inline upload to mapped data do this one too. Returns false if it cannot.
  [[nodiscard]] bool join_inline(CUdeviceptr to, std::span<const std::byte> bytes);
  /// Leaves the gathered upload to the extensible one, if that can still take it.
  void try_to_extend();
  void try_to_stage(memory::Transfer& transfer) const;
  void stage_late(memory::Transfer& download) const;
  void add_transfer(const schedule::TransferCommand& transfer, schedule::Points predecessors);
  /// The last committed command will touch the program's memory.
  void note_host_access(const schedule::TransferCommand& transfer);
  void follow_earlier_users(const memory::Transfer& download) const;

  ThreadDevice* device_;
  Chain* chain_;
  /// Whether work on an interop stream may come before the construct.
  bool follows_foreign_work_;
  boost::container::small_vector<Step, 4> steps_;
  boost::container::small_vector<Committed, 4> committed_;
  memory::Block gathered_block_;
  /// The index in `committed_` of the command that fills the gathered block.
  std::optional<std::size_t> gathering_;
  std::optional<Serial> extensible_;
  /// The index of the last inline upload elsewhere, while only inline uploads have followed it.
  std::optional<std::size_t> joinable_;
  boost::container::small_vector<memory::Block, 4> unmapped_;
  std::optional<schedule::Point> last_upload_;
  std::optional<Reservation> reservation_;
};

}  // namespace funnel::capture
