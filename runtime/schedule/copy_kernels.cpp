#include "schedule/copy_kernels.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>

namespace funnel::schedule {
namespace {

using Word = std::uint64_t;

constexpr std::uint32_t kCopyThreads = 256;
constexpr driver::Duration kCopyTime{2.5F};

struct CopyParameters {
  Word to;
  Word from;
  Word size;
  Word unit;
  Word flag;
};

/// The parameters of a scatter are this many parts, of which the unused ones are empty.
constexpr std::size_t kMostParts = 12;
constexpr std::size_t kBytesPerScatterThread = 16;
/// The device starts on a scatter only when the host has staged all of it.
constexpr std::size_t kLargestScatter = 384 * kKiB;

struct Part {
  Word to;
  Word from;
  Word size;
};

/// A store's parameters are its destination, its size, and then a payload of this many words.
constexpr std::size_t kStoreHead = 2;
constexpr std::array<std::size_t, 3> kPayloadWords{8, 32, 128};
constexpr std::array kStoreNames{"funnel_store_8", "funnel_store_32", "funnel_store_128"};
static_assert(kPayloadWords.back() * sizeof(Word) == InlineUpload::kLargest);

alignas(8) constexpr unsigned char kCopyImage[]{
#include "copy_kernels.inc"
};

void copy_on_cpu(const Grid& /*grid*/, std::span<const std::byte> buffer) {
  CopyParameters copy{};
  std::memcpy(&copy, buffer.data(), sizeof copy);
  std::memcpy(HostRange{copy.to}.data(), HostRange{copy.from}.data(), copy.size);
  if (copy.flag != 0) *reinterpret_cast<std::atomic<std::uint32_t>*>(copy.flag) = 1;
}

void scatter_on_cpu(const Grid& /*grid*/, std::span<const std::byte> buffer) {
  std::array<Part, kMostParts> parts{};
  std::memcpy(parts.data(), buffer.data(), sizeof parts);
  for (const auto [to, from, size] : parts) {
    if (size != 0) std::memcpy(HostRange{to}.data(), HostRange{from}.data(), size);
  }
}

void store_on_cpu(const Grid& /*grid*/, std::span<const std::byte> buffer) {
  std::array<Word, kStoreHead> head{};
  std::memcpy(head.data(), buffer.data(), sizeof head);
  const auto [to, size] = head;
  std::memcpy(HostRange{to}.data(), buffer.data() + sizeof head, size);
}

void store_words_on_cpu(const Grid& /*grid*/, std::span<const std::byte> buffer) {
  std::array<WordStores::Store, WordStores::kMost> stores{};
  std::memcpy(stores.data(), buffer.data(), sizeof stores);
  for (const auto [to, word] : stores) {
    if (to != 0) std::memcpy(HostRange{to}.data(), &word, sizeof word);
  }
}

}  // namespace

CopyKernels::CopyKernels(const driver::Context& context) {
  const driver::Context::Current current{context};
  CUmodule module =
      context.is_emulated() ? nullptr : context.try_load(std::as_bytes(std::span{kCopyImage}));
  const auto load = [&](const char* name, decltype(KernelCode::twin) twin) {
    return context.is_emulated() ? context.twin_of({name, nullptr, twin})
                                 : context.try_find(module, name);
  };
  for (std::size_t i = 0; i < stores_.size(); ++i) {
    stores_.at(i) = load(kStoreNames.at(i), store_on_cpu);
    if (stores_.at(i) == nullptr) return;
  }
  scatter_ = load("funnel_scatter", scatter_on_cpu);
  store_words_ = load("funnel_store_words", store_words_on_cpu);
  if (scatter_ != nullptr && store_words_ != nullptr) copy_ = load("funnel_copy", copy_on_cpu);
}

KernelLaunch CopyKernels::as_command(driver::Launch launch) {
  // These kernels are never launched by themselves, so they are never timed.
  Estimate& estimate = kernel_.estimate(0);
  if (!estimate.duration()) estimate.add(kCopyTime);
  return {std::move(launch), &kernel_, &estimate};
}

bool CopyKernels::can_add_companion(const memory::Transfer& upload, memory::Block to) const {
  const auto overlaps = [to](const auto& part) {
    return to.contains(part.device) ||
           memory::Block{part.device, part.host.size}.contains(to.address);
  };
  return are_loaded() && upload.route == memory::Route::staged && !upload.may_write_constant &&
         upload.companions.size() + 1 < kMostParts &&
         upload.size_with_companions() + to.size <= kLargestScatter && !overlaps(upload) &&
         std::ranges::none_of(upload.companions, overlaps);
}

driver::Launch CopyKernels::scatter(const memory::Transfer& upload) const {
  driver::Launch launch{scatter_, {0, kCopyThreads}, {}};
  launch.geometry.blocks_y = static_cast<std::uint16_t>(upload.companions.size() + 1);
  constexpr std::size_t kWords = kMostParts * sizeof(Part) / sizeof(Word);
  launch.parameters.reserve(kWords);
  const auto add = [&launch](const auto& part) {
    const Word size = part.host.size;
    launch.parameters.insert(launch.parameters.end(),
                             {part.device, reinterpret_cast<Word>(part.staging.get()), size});
    constexpr Word kPerBlock = kCopyThreads * kBytesPerScatterThread;
    launch.geometry.blocks = std::max(
        launch.geometry.blocks, static_cast<std::uint32_t>((size + kPerBlock - 1) / kPerBlock));
  };
  add(upload);
  std::ranges::for_each(upload.companions, add);
  launch.parameters.resize(kWords);
  return launch;
}

std::optional<KernelLaunch> CopyKernels::launch_for(const memory::Transfer& transfer) {
  if (!transfer.companions.empty()) return as_command(scatter(transfer));
  const Word size = transfer.host.size;
  if (!are_loaded() || transfer.route != memory::Route::staged || size == 0 || size > kLargest ||
      transfer.fills_late || transfer.may_write_constant) {
    return std::nullopt;
  }
  Word to = transfer.device;
  Word from = HostRange::of(transfer.pinned()).begin;
  if (transfer.direction == memory::Direction::to_host) std::swap(to, from);
  const Word bits = to | from | size;
  const Word unit = bits % 8 == 0 ? 8 : bits % 4 == 0 ? 4 : 1;
  const auto units = static_cast<std::uint32_t>(size / unit);
  const driver::Geometry geometry{(units + kCopyThreads - 1) / kCopyThreads,
                                  std::min(units, kCopyThreads)};
  return as_command({copy_, geometry, {to, from, size, unit, 0}});
}

KernelLaunch CopyKernels::launch_for(const InlineUpload& upload) {
  driver::Launch launch{nullptr, {}, {upload.to}};
  extend(launch, upload);
  return as_command(std::move(launch));
}

KernelLaunch CopyKernels::launch_for(const WordStores& words) {
  driver::Launch launch{store_words_, {1, static_cast<std::uint32_t>(words.stores.size())}, {}};
  launch.parameters.resize(WordStores::kMost * sizeof(WordStores::Store) / sizeof(Word));
  std::memcpy(launch.parameters.data(), words.stores.data(), std::span{words.stores}.size_bytes());
  return as_command(std::move(launch));
}

void CopyKernels::extend(driver::Launch& inline_upload, const InlineUpload& more) const {
  const std::size_t offset = more.to - destination_of(inline_upload);
  const std::size_t size = offset + more.bytes.size();
  const std::size_t words = (size + sizeof(Word) - 1) / sizeof(Word);
  const auto kind = static_cast<std::size_t>(std::ranges::lower_bound(kPayloadWords, words) -
                                             kPayloadWords.begin());
  inline_upload.function = stores_.at(kind);
  inline_upload.geometry = {1, static_cast<std::uint32_t>(words)};
  driver::Parameters& parameters = inline_upload.parameters;
  parameters.resize(kStoreHead + kPayloadWords.at(kind));
  parameters[1] = size;
  std::ranges::copy(more.bytes, reinterpret_cast<std::byte*>(&parameters[kStoreHead]) + offset);
}

CUdeviceptr CopyKernels::destination_of(const driver::Launch& inline_upload) {
  return inline_upload.parameters[0];
}

std::span<const std::byte> CopyKernels::bytes_of(const driver::Launch& inline_upload) {
  return {reinterpret_cast<const std::byte*>(&inline_upload.parameters[kStoreHead]),
          inline_upload.parameters[1]};
}

bool CopyKernels::can_raise_flag(const driver::Launch& transfer) {
  return transfer.geometry.blocks == 1;
}

void CopyKernels::set_flag(driver::Launch& transfer, const std::atomic<std::uint32_t>* flag) {
  transfer.parameters.back() = reinterpret_cast<Word>(flag);
}

}  // namespace funnel::schedule
