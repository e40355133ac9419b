// A wait for dependences, with a repair.
//
// libomp gives the wait a node in its graph of dependences, and keeps that node in its own stack
// frame. If the last predecessor finishes on another thread just as the wait begins, the wait
// returns while that thread still has a reference to the node. The thread then lowers the count in
// whatever has taken the frame's place. So the frame is claimed again right after the return, and
// kept until the reference is gone.
#include <alloca.h>

#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <span>

#include "llvm/stock.hpp"
#include "llvm/tasking.hpp"
#include "support/backoff.hpp"

namespace funnel::llvm {
namespace {

/// The node from its lock on. The lock holds its own address, by which the node can be found.
struct alignas(64) NodeTail {
  std::uint64_t is_initialised;
  const NodeTail* self;
  std::array<std::byte, 48> rest_of_lock;
  std::int32_t predecessors;
  std::int32_t references;
};
static_assert(offsetof(NodeTail, references) == 68);

/// Debian's libomp 19 takes about 600 bytes, on x86-64 and on AArch64.
constexpr std::size_t kLargestFrame = 1024;
/// A signal may have overwritten the count before the frame was claimed.
constexpr std::chrono::seconds kPatience{2};

/// A libomp that has mended the fault, as 21 has, counts in twos from 3. The others count from 1.
constinit std::atomic<bool> counts_from_one = false;

/// Makes the compiler take the bytes to be read and written here.
void expose(std::span<std::byte> bytes) { asm volatile("" : : "r"(bytes.data()) : "memory"); }

/// Wipes out the nodes of earlier waits, since libomp does not always make one.
[[gnu::noinline]] void clear_next_frame() {
  std::array<std::byte, kLargestFrame> frame{};
  expose(frame);
}

const volatile NodeTail* find_node(std::span<std::byte> frame) {
  const auto end = reinterpret_cast<HostAddress>(frame.data() + frame.size());
  for (HostAddress place = (end - sizeof(NodeTail)) & ~(alignof(NodeTail) - 1);
       place >= end - frame.size(); place -= alignof(NodeTail)) {
    const auto* const node = reinterpret_cast<const volatile NodeTail*>(place);
    if (node->self == node && node->predecessors == 0) return node;
  }
  return nullptr;
}

void wait_until_unreferenced(const volatile NodeTail& node) {
  const std::int32_t references = node.references;
  const bool is_known = counts_from_one.load(std::memory_order_relaxed);
  if (references == 1) {
    if (!is_known) counts_from_one = true;
  } else if (is_known || references % 2 == 0) {
    wait_at_most(kPatience, [&] { return node.references <= 1; });
  }
  // The frame is written again only after all that the other thread did with the node.
  std::atomic_thread_fence(std::memory_order_acquire);
}

}  // namespace

[[gnu::noinline]] void wait_for_dependences(const Creation& creation) {
  const auto& [site, thread, dependences] = creation;
  // The compiler would move an allocation of a constant size ahead of the call.
  const volatile std::size_t size = kLargestFrame;
  clear_next_frame();
  stock.taskwait_deps(site, thread, static_cast<std::int32_t>(dependences.size()),
                      dependences.data(), 0, nullptr, 0);
  // No call may come before this, since it would use that part of the stack.
  auto* const claimed = static_cast<std::byte*>(alloca(size));
  const std::span frame{claimed, kLargestFrame};
  expose(frame);
  if (const volatile NodeTail* const node = find_node(frame)) wait_until_unreferenced(*node);
}

}  // namespace funnel::llvm
