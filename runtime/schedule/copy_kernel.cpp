#include "schedule/copy_kernel.hpp"

#include <array>
#include <cstdint>
#include <cstring>

namespace funnel::schedule {
namespace {

constexpr std::uint32_t kCopyThreads = 256;
constexpr driver::Duration kCopyTime{2.5F};

alignas(8) constexpr unsigned char kCopyImage[]{
#include "copy_kernel.inc"
};

void copy_on_cpu(const Grid& /*grid*/, std::span<const std::byte> buffer) {
  std::array<std::uint64_t, 4> parameters{};
  std::memcpy(parameters.data(), buffer.data(), sizeof parameters);
  const auto [to, from, size, unit] = parameters;
  std::memcpy(HostRange{to, size}.data(), HostRange{from, size}.data(), size);
}

CUfunction load_copy_kernel(const driver::Context& context) {
  if (context.is_emulated()) return context.twin_of({"funnel_copy", nullptr, copy_on_cpu});
  const driver::Context::Current current{context};
  return context.try_load(std::as_bytes(std::span{kCopyImage}), "funnel_copy");
}

}  // namespace

CopyKernel::CopyKernel(const driver::Context& context) : function_{load_copy_kernel(context)} {}

std::optional<KernelLaunch> CopyKernel::launch_for(const memory::Transfer& transfer) {
  const std::uint64_t size = transfer.host.size;
  if (function_ == nullptr || transfer.route != memory::Route::staged || size == 0 ||
      size > kLargest || transfer.fills_late) {
    return std::nullopt;
  }
  std::uint64_t to = transfer.device;
  std::uint64_t from = HostRange::of(transfer.pinned()).begin;
  if (transfer.direction == memory::Direction::to_host) std::swap(to, from);
  const std::uint64_t bits = to | from | size;
  const std::uint64_t unit = bits % 8 == 0 ? 8 : bits % 4 == 0 ? 4 : 1;
  const auto blocks = static_cast<std::uint32_t>(((size / unit) + kCopyThreads - 1) / kCopyThreads);

  // It is never launched by itself, so it is never timed.
  Estimate& estimate = kernel_.estimate(0);
  if (!estimate.duration()) estimate.add(kCopyTime);
  return KernelLaunch{
      {function_, {blocks, kCopyThreads}, {to, from, size, unit}}, &kernel_, &estimate};
}

}  // namespace funnel::schedule
