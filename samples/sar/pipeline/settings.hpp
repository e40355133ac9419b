#pragma once

#include <cstdint>

namespace funnel::sar {

enum class Formation : std::uint8_t { cpu, gpu };

enum class Detection : std::uint8_t {
  cpu,
  gpu,       ///< Each region is a task.
  batched,   ///< One launch has all of an image's regions.
  contexts,  ///< Raw CUDA, with a context for each thread.
};

struct Settings {
  Formation formation = Formation::cpu;
  Detection detection = Detection::gpu;
  int threads = 1;
};

/// Whether target regions run on a device, which may be the emulator.
[[nodiscard]] bool offloads();

/// Whether they run on a real GPU.
[[nodiscard]] bool has_gpu();

/// Whether `Formation::gpu` transforms there too.
[[nodiscard]] bool uses_cufft();

}  // namespace funnel::sar
