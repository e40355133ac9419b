// The launch limits of NVIDIA's devices.
#pragma once

#include <cstddef>

namespace funnel::emulator {

inline constexpr unsigned kMaxBlockThreads = 1024;
/// On one multiprocessor.
inline constexpr unsigned kMaxResidentThreads = 2048;
inline constexpr unsigned kMaxBlockZ = 64;
inline constexpr unsigned kMaxGridX = 0x7FFFFFFF;
inline constexpr unsigned kMaxGridYZ = 65535;
inline constexpr unsigned kMaxSharedBytes = 48U << 10U;
/// For a kernel that has asked for all there is, as <funnel/kernel.cuh> does.
inline constexpr unsigned kMaxLiftedSharedBytes = 227U << 10U;
/// Of one thread. A context has stacks of the default size without taking from the free memory.
inline constexpr std::size_t kDefaultStackBytes = 1024;
inline constexpr std::size_t kMaxStackBytes = std::size_t{512} << 10U;
inline constexpr std::size_t kMaxParameterBytes = 32764;

}  // namespace funnel::emulator
