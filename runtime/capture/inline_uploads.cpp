// The part of Steps that puts small uploads inside commands, and joins as many as it can in one.
#include <algorithm>
#include <cstring>
#include <utility>

#include "capture/steps.hpp"
#include "observe/journal.hpp"

namespace funnel::capture {
namespace {

constexpr std::size_t kWord = sizeof(std::uint64_t);

bool is_whole_words(CUdeviceptr to, std::size_t size) { return (to | size) % kWord == 0; }

void add_words(schedule::WordStores& words, CUdeviceptr to, std::span<const std::byte> bytes) {
  using Store = schedule::WordStores::Store;
  for (std::size_t offset = 0; offset < bytes.size(); offset += kWord) {
    auto store = std::ranges::find(words.stores, to + offset, &Store::to);
    if (store == words.stores.end()) store = words.stores.insert(store, {to + offset, 0});
    std::memcpy(&store->word, &bytes[offset], kWord);
  }
}

}  // namespace

void Steps::add_inline(const Upload& upload) {
  device_->counters.add(Counter::staged_copies);
  device_->counters.add(Counter::inline_copies);
  const std::span bytes = upload.bytes();
  if (!gathered_block_.contains(upload.to.address)) {
    if (join_inline(upload.to.address, bytes)) return;
    joinable_ = committed_.size();
    committed_.push_back({schedule::InlineUpload{upload.to.address, {bytes.begin(), bytes.end()}}});
    last_upload_ = last_point();
    return;
  }
  if (!gathering_) {
    gathering_ = committed_.size();
    committed_.push_back({schedule::InlineUpload{gathered_block_.address, {}}});
    last_upload_ = last_point();
  }
  auto& gathered = std::get<schedule::InlineUpload>(committed_[*gathering_].command).bytes;
  const std::size_t offset = upload.to.address - gathered_block_.address;
  gathered.resize(std::max(gathered.size(), offset + bytes.size()));
  std::ranges::copy(bytes, gathered.data() + offset);
}

// A Fortran kernel uploads a descriptor for each of its arrays. The journal would take the joint
// command for one of the program's kernels.
bool Steps::join_inline(CUdeviceptr to, std::span<const std::byte> bytes) {
  using schedule::WordStores;
  if (!joinable_ || !is_whole_words(to, bytes.size()) || observe::is_on()) return false;
  schedule::Command& command = committed_[*joinable_].command;
  if (const auto* const first = std::get_if<schedule::InlineUpload>(&command)) {
    if (!is_whole_words(first->to, first->bytes.size()) ||
        first->bytes.size() + bytes.size() > WordStores::kMost * kWord) {
      return false;
    }
    WordStores words;
    words.stores.reserve(WordStores::kMost);
    add_words(words, first->to, {first->bytes.data(), first->bytes.size()});
    command = std::move(words);
  }
  auto& words = std::get<WordStores>(command);
  if (words.stores.size() + (bytes.size() / kWord) > WordStores::kMost) return false;
  add_words(words, to, bytes);
  device_->counters.add(Counter::joined_copies);
  return true;
}

void Steps::try_to_extend() {
  if (!extensible_ || !gathering_ || committed_.size() != 1) return;
  const auto& upload = std::get<schedule::InlineUpload>(committed_.front().command);
  if (!device_->lane.extend_upload(*extensible_, upload)) return;
  device_->counters.add(Counter::joined_copies);
  committed_.clear();
  gathering_.reset();
  last_upload_ = {&device_->lane, *extensible_};
}

std::optional<Serial> Steps::gathered_upload() const {
  return gathering_ ? std::optional{device_->lane.next() + *gathering_} : std::nullopt;
}

}  // namespace funnel::capture
