// Only running a task's body tells which of its arguments are firstprivate. So the task saves the
// memory of every item that could be one.
//
// Among a task's private variables, at a place that is not known, clang keeps three arrays in a
// row: the items' bases, their starts and their sizes. The base of a firstprivate is its start, and
// it is smaller than the task, which has a copy of it. So a *candidate* is an address that the task
// holds twice, with such a size as far behind the second as that is behind the first.
//
// The copy of a large array can have that pattern many times. Candidates are therefore taken from
// the largest down, and those that lie in the copy of an earlier one are passed over.
#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <functional>

#include "llvm/repairs.hpp"
#include "llvm/v19/lambda_repair.hpp"
#include "support/error.hpp"
#include "support/processor.hpp"

namespace funnel::llvm {
namespace {

constexpr HostAddress kPage = 4096;
/// Four times as many as a kernel can have parameters.
constexpr std::size_t kMostTaskItems = 2048;
/// Looking for a copy takes a pass over the task, so it is done only for a good part of the task.
constexpr std::size_t kMostSearchedParts = 64;

/// Fills `bytes` from the address, as far as that can be read, and returns the count. A write to a
/// pipe fails as a whole at a bad address, so no piece spans two pages.
std::size_t read_through_pipe(HostAddress address, std::span<std::byte> bytes) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) {
    throw Error{"cannot save a task's firstprivate variables without a pipe; raise 'ulimit -n'"};
  }
  std::size_t done = 0;
  while (done < bytes.size()) {
    const std::size_t size = std::min(bytes.size() - done, kPage - ((address + done) % kPage));
    const auto whole = static_cast<ssize_t>(size);
    if (write(ends[1], HostRange{address + done}.data(), size) != whole ||
        read(ends[0], &bytes[done], size) != whole) {
      break;
    }
    done += size;
  }
  for (const int end : ends) close(end);
  return done;
}

/// As much of the range as can be read. The kernel does the reading, so a bad address is harmless.
std::vector<std::byte> read_if_mapped(HostRange range) {
  std::vector<std::byte> bytes(range.size);
  const iovec local{bytes.data(), bytes.size()};
  const iovec remote{range.data(), range.size};
  const auto count = process_vm_readv(getpid(), &local, 1, &remote, 1, 0);
  // QEMU lacks that call, and a container may forbid it.
  const bool is_refused = count < 0 && errno != EFAULT;
  bytes.resize(is_refused ? read_through_pipe(range.begin, bytes)
                          : static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
  bytes.shrink_to_fit();
  return bytes;
}

/// A task's private variables, as words.
class TaskWords {
 public:
  explicit TaskWords(std::span<const std::byte> privates)
      : privates_{privates},
        words_(privates.size() / sizeof(HostAddress)),
        copy_begins_(words_.size(), kInNoCopy) {
    if (!words_.empty()) std::memcpy(words_.data(), privates.data(), words_.size() * kWord);
  }

  /// The indices of the words that could be the size of a firstprivate, with the largest first.
  [[nodiscard]] std::vector<std::size_t> sizes() const {
    std::vector<std::size_t> indices;
    for (std::size_t index = 0; index < words_.size(); ++index) {
      if (words_[index] != 0 && words_[index] < privates_.size()) indices.push_back(index);
    }
    std::ranges::sort(indices, std::greater{}, [this](std::size_t index) { return words_[index]; });
    return indices;
  }

  /// The candidates that have this word for their size.
  [[nodiscard]] std::vector<HostRange> candidates(std::size_t size_index) const {
    std::vector<HostRange> found;
    // A small variable may equal a part of clang's arrays by chance. So a candidate is passed over
    // only if all three of its words lie in one copy.
    const std::size_t copy_begin = copy_begins_[size_index];
    const std::size_t fewest = copy_begin != kInNoCopy ? ((size_index - copy_begin) / 2) + 1 : 1;
    for (std::size_t count = fewest; count <= std::min(size_index / 2, kMostTaskItems); ++count) {
      const HostAddress start = words_[size_index - count];
      if (start == words_[size_index - (2 * count)] && start >= kPage &&
          start < processor::kEndOfUserSpace) {
        found.push_back({start, words_[size_index]});
      }
    }
    return found;
  }

  /// Looks for a copy of the variable in the task, and notes where it is.
  void find_copy(std::span<const std::byte> variable) {
    if (variable.size() * kMostSearchedParts < privates_.size()) return;
    const auto* const copy = static_cast<const std::byte*>(
        memmem(privates_.data(), privates_.size(), variable.data(), variable.size()));
    if (copy == nullptr) return;
    const auto offset = static_cast<std::size_t>(copy - privates_.data());
    const std::size_t begin = (offset + kWord - 1) / kWord;
    for (std::size_t index = begin; index < (offset + variable.size()) / kWord; ++index) {
      copy_begins_[index] = std::min(copy_begins_[index], begin);
    }
  }

 private:
  static constexpr std::size_t kWord = sizeof(HostAddress);
  static constexpr std::size_t kInNoCopy = SIZE_MAX;

  std::span<const std::byte> privates_;
  std::vector<HostAddress> words_;
  /// For each word, the index of the first word of the copy that it lies in.
  std::vector<std::size_t> copy_begins_;
};

}  // namespace

SavedFirstprivates::SavedFirstprivates(std::span<const std::byte> privates) {
  TaskWords words{privates};
  for (const std::size_t size_index : words.sizes()) {
    for (const HostRange candidate : words.candidates(size_index)) {
      // An address that comes again does so with a size that is no larger.
      const auto [entry, is_new] = saved_.try_emplace(candidate.begin);
      std::vector<std::byte>& bytes = entry->second;
      if (is_new) bytes = read_if_mapped(candidate);
      if (bytes.size() >= candidate.size) words.find_copy(std::span{bytes}.first(candidate.size));
    }
  }
}

void SavedFirstprivates::substitute(const MapItems& items) const {
  const MapArrays& arrays = items.arrays();
  for (std::size_t index = 0; index < items.size(); ++index) {
    const MapItem item = items[index];
    if (!item.is_firstprivate()) continue;
    const auto saved = saved_.find(item.range.begin);
    if (saved == saved_.end() || saved->second.size() < item.range.size) continue;
    const HostAddress shift = HostRange::of(saved->second).begin - item.range.begin;
    if (is_inner_lambda(items, index)) {
      for (std::size_t other = 0; other < items.size(); ++other) {
        if (refers_to(items[other], item)) arrays.begins[other] += shift;
      }
    }
    arrays.bases[index] += shift;
    arrays.begins[index] += shift;
    // A lambda's captures follow it, and libomptarget finds them by their offsets within it.
    for (std::size_t next = index + 1;
         next < items.size() && items[next].kind() == ItemKind::capture; ++next) {
      if (!item.range.contains({items[next].base, 1})) continue;
      if (names_own_place(items[next])) arrays.begins[next] += shift;
      arrays.bases[next] += shift;
    }
  }
}

}  // namespace funnel::llvm
