// Whether two kernels share an SM. Each block records its SM and when it was there.
#include <algorithm>

#include "experiments.hpp"
#include "kernels.hpp"
#include "offload.hpp"

namespace funnel::experiments {
namespace {

/// What a kernel asks of each SM.
struct Demand {
  std::uint32_t blocks_per_sm = 1;
  std::uint32_t threads = 256;
  /// Which of the `occupiers`, and so how many registers.
  std::size_t occupier = 0;
  std::uint32_t shared_bytes = 0;
};

constexpr std::uint32_t kStayNanoseconds = 500'000;

/// Blocks that only meet as one takes over from the other have not shared their SM.
bool were_together(const Stay& one, const Stay& other) {
  return one.sm == other.sm &&
         std::min(one.end, other.end) > std::max(one.begin, other.begin) + kStayNanoseconds / 2;
}

/// The percentage of the blocks of `second` that ran beside one of `first`.
double share_together(const std::vector<Stay>& first, const std::vector<Stay>& second) {
  const auto together = std::ranges::count_if(second, [&](const Stay& stay) {
    return std::ranges::any_of(first,
                               [&](const Stay& other) { return were_together(stay, other); });
  });
  return 100.0 * static_cast<double>(together) / static_cast<double>(second.size());
}

/// The most blocks that any SM held at once.
std::ptrdiff_t most_together(const std::vector<Stay>& stays) {
  std::ptrdiff_t most = 0;
  for (const Stay& stay : stays) {
    const std::uint64_t moment = stay.begin + kStayNanoseconds / 2;
    most = std::max(most, std::ranges::count_if(stays, [&](const Stay& other) {
                      return other.sm == stay.sm && other.begin <= moment && moment < other.end;
                    }));
  }
  return most;
}

class Tenant {
 public:
  explicit Tenant(const Demand& demand)
      : demand_{demand},
        blocks_{demand.blocks_per_sm * static_cast<std::uint32_t>(bench::multiprocessors())},
        function_{occupiers.at(demand.occupier)},
        stays_{blocks_} {
    function_.prefer_shared_memory();
  }

  void forget() const { stays_.upload(std::vector<Stay>(blocks_)); }
  void launch(cudaStream_t stream) const {
    function_(stream, {blocks_, demand_.threads, demand_.shared_bytes}, stays_.data(),
              kStayNanoseconds);
  }
  [[nodiscard]] std::vector<Stay> stays() const { return stays_.download(blocks_); }

  void describe(const std::string& prefix, Measured& measured) const {
    measured.details.insert(measured.details.end(),
                            {{prefix + "blocks_per_sm", demand_.blocks_per_sm},
                             {prefix + "threads", demand_.threads},
                             {prefix + "registers", function_.registers()},
                             {prefix + "shared_bytes", demand_.shared_bytes}});
  }

 private:
  Demand demand_;
  std::uint32_t blocks_;
  cuda::Function<Stay*, std::uint32_t> function_;
  cuda::Array<Stay> stays_;
};

Measured run_together(const Tenant& first, const Tenant& second, const cuda::Streams& streams) {
  Measured measured;
  std::ptrdiff_t most = 0;
  measured.samples = sample({1, 3}, [&] {
    first.forget();
    second.forget();
    first.launch(streams[0]);
    second.launch(streams[1]);
    streams.wait();
    std::vector<Stay> stays = first.stays();
    const std::vector<Stay> seconds_stays = second.stays();
    const double share = share_together(stays, seconds_stays);
    stays.insert(stays.end(), seconds_stays.begin(), seconds_stays.end());
    most = std::max(most, most_together(stays));
    measured.right &= std::ranges::all_of(
        stays, [](const Stay& stay) { return stay.end >= stay.begin + kStayNanoseconds; });
    return share;
  });
  first.describe("first_", measured);
  second.describe("second_", measured);
  measured.details.emplace_back("most_blocks_on_an_sm", most);
  return measured;
}

/// Each step's place on the x axis, and its demand.
using Steps = std::vector<std::pair<double, Demand>>;

void grow(const char* name, const char* title, const char* caption, const char* label,
          Steps (*steps)()) {
  constexpr Demand kFixed{.blocks_per_sm = 2, .threads = 640, .shared_bytes = 32 << 10};
  Figure figure{name, title, caption, {label}, {"Second kernel's blocks beside the first's (%)"}};
  const auto measure = [&](const char* series_name, std::uint32_t blocks_per_sm, bool both_grow) {
    figure.measure_on_gpu(series_name, [&] {
      const cuda::Streams streams{2};
      for (auto [x, demand] : steps()) {
        demand.blocks_per_sm = blocks_per_sm;
        figure.add(x, run_together(Tenant{both_grow ? demand : kFixed}, Tenant{demand}, streams));
      }
    });
  };
  measure("Both grow, 1 block an SM each", 1, true);
  measure("Both grow, 2 blocks an SM each", 2, true);
  measure("The first stays at 2 blocks of 640 threads, 32 KiB", 1, false);
}

}  // namespace

void sharing() {
  grow("sharing-threads", "Two kernels on one SM: threads",
       "Two streams; few registers and no shared memory", "Threads in a block", [] {
         Steps steps;
         for (const std::uint32_t threads :
              {128U, 256U, 384U, 512U, 544U, 672U, 704U, 768U, 800U, 896U, 1024U}) {
           steps.emplace_back(threads, Demand{.threads = threads});
         }
         return steps;
       });
  grow("sharing-registers", "Two kernels on one SM: registers",
       "Two streams; 256 threads in a block and no shared memory", "Registers of a thread", [] {
         Steps steps;
         for (std::size_t index = 0; index < occupiers.size(); ++index) {
           steps.emplace_back(cuda::Function{occupiers[index]}.registers(),
                              Demand{.occupier = index});
         }
         return steps;
       });
  grow("sharing-memory", "Two kernels on one SM: shared memory",
       "Two streams; 256 threads in a block and few registers", "Shared memory of a block (KiB)",
       [] {
         const int most = cuda::device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin) >> 10;
         Steps steps;
         for (const int kib : {0, 24, 48, 56, 57, 75, 76, 96, 113, 114, 136, 161, 162, 200}) {
           if (kib > most) break;
           steps.emplace_back(kib, Demand{.shared_bytes = static_cast<std::uint32_t>(kib) << 10});
         }
         return steps;
       });
}

}  // namespace funnel::experiments
