#include "pipeline/pipeline.hpp"

#include <funnel/lane.hpp>

#include "pipeline/detector.hpp"
#include "pipeline/former.hpp"
#include "pipeline/mappings.hpp"

namespace funnel::sar {

bool offloads() { return lane() != omp_interop_none; }

bool has_gpu() { return offloads() && driver_kind() == DriverKind::nvidia; }

class Stages final : public Pipeline {
 public:
  /// An image is received, formed, searched and reported in this many turns.
  static constexpr std::size_t kTurns = 4;

  Stages(const Scene& scene, const Settings& settings)
      : scene_{scene},
        threads_{settings.threads},
        forms_on_device_{settings.formation == Formation::gpu},
        searches_on_device_{settings.detection == Detection::gpu ||
                            settings.detection == Detection::batched} {
    slots_.reserve(kTurns);
    while (slots_.size() < kTurns) {
      Slot& slot = slots_.emplace_back(scene.shape());
      if (!searches_on_device_) continue;
      mappings_.allocate(std::span{slot.regions});
      mappings_.copy(std::span{slot.matches});
    }
    former_ = forms_on_device_ ? make_gpu_former(scene, slots_) : make_cpu_former(scene);
    detector_ = make_detector(scene, settings.detection, threads_);
  }

  std::vector<Sighting> run(const Stream& stream,
                            const std::function<void(std::size_t)>& on_progress) override {
    constexpr std::size_t kLag = kTurns - 1;
    std::vector<Sighting> sightings;
    for (std::size_t done = 0; done < stream.end - stream.begin + kLag; ++done) {
      turn(stream, stream.begin + done, sightings);
      if (on_progress) on_progress(std::max(done + 1, kLag) - kLag);
    }
    return sightings;
  }

  Laps time_formation(const Exposure& exposure) override {
    Laps laps;
    in_team([&] { receive(slots_[0], exposure); });
    laps.mark("receive");
    in_team([&] { former_->form(slots_[0], &laps); });
    former_->check();
    return laps;
  }

  Laps time_detection() override {
    Laps laps;
    Slot& slot = slots_[0];
    deliver_regions(slot);
    laps.mark("copy regions");
    detector_->search(slot, slot.region_count(), [&] {
#pragma omp masked
      laps.mark("issue");
    });
    laps.mark("wait");
    std::vector<Sighting> sightings;
    report(slot, 0, sightings);
    laps.mark("report");
    return laps;
  }

  std::vector<double> picture(const Exposure& exposure) override {
    time_formation(exposure);
    return former_->picture();
  }

 private:
  /// Takes each image that is on its way one stage further, and starts `newest`.
  void turn(const Stream& stream, std::size_t newest, std::vector<Sighting>& sightings) {
    const auto slot_of_age = [&](std::size_t age) -> Slot* {
      if (newest < stream.begin + age || newest >= stream.end + age) return nullptr;
      return &slots_[(newest - age) % kTurns];
    };
    Slot* const received = slot_of_age(0);
    Slot* const formed = slot_of_age(1);
    Slot* const searched = slot_of_age(2);
    Slot* const reported = slot_of_age(3);

    const auto meanwhile = [&] {
      // The GPU gets its work first. The CPU's formation comes last, since its barriers also wait
      // for the GPU.
      if (formed != nullptr && forms_on_device_) former_->form(*formed, nullptr);
      if (reported != nullptr) {
#pragma omp single nowait
        report(*reported, newest - 3, sightings);
      }
      if (received != nullptr) receive(*received, stream.exposure(newest));
      if (formed != nullptr && !forms_on_device_) former_->form(*formed, nullptr);
    };
    if (searched != nullptr) {
      detector_->search(*searched, searched->region_count(), meanwhile);
    } else {
      in_team(meanwhile);
    }
    former_->check();
    if (formed != nullptr) deliver_regions(*formed);
  }

  void in_team(const std::function<void()>& work) const {
#pragma omp parallel num_threads(threads_)
    work();
  }

  /// Every thread of a team calls it.
  void receive(Slot& slot, const Exposure& exposure) const {
    const Shape& shape = scene_.shape();
#pragma omp single nowait
    for (unsigned tile = 0; tile < shape.tiles(); ++tile) {
      slot.letters[tile] =
          exposure.has_letters ? draw_letter(shape, exposure.seed, tile) : Letter{};
    }
#pragma omp for nowait schedule(dynamic, 4)
    for (unsigned pulse = 0; pulse < shape.pulses; ++pulse) {
      scene_.receive(exposure, pulse, slot.raw);
    }
  }

  void deliver_regions(Slot& slot) const {
    [[maybe_unused]] double* const regions = slot.regions.data();
    [[maybe_unused]] const std::size_t pixels = slot.region_count() * kTilePixels;
    if (searches_on_device_ && !forms_on_device_) {
#pragma omp target update to(regions[ : pixels])
    }
    if (forms_on_device_ && !searches_on_device_) {
#pragma omp target update from(regions[ : pixels])
    }
  }

  void report(Slot& slot, std::size_t image, std::vector<Sighting>& sightings) const {
    Match* const matches = slot.matches.data();
    if (searches_on_device_) {
#pragma omp target update from(matches[ : slot.matches.size()])
    }
    const Shape& shape = scene_.shape();
    for (unsigned tile = 0; tile < shape.tiles(); ++tile) {
      if (slot.places[tile] == kNoRegion) continue;
      const Match& match = matches[slot.places[tile]];
      sightings.push_back({image, static_cast<unsigned>(match.id), shape.tile_top(tile) + match.dv,
                           shape.tile_left(tile) + match.dw, match.score});
    }
  }

  const Scene& scene_;
  int threads_;
  bool forms_on_device_;
  bool searches_on_device_;
  std::vector<Slot> slots_;
  Mappings mappings_;
  std::unique_ptr<Former> former_;
  std::unique_ptr<Detector> detector_;
};

std::unique_ptr<Pipeline> make_pipeline(const Scene& scene, const Settings& settings) {
  return std::make_unique<Stages>(scene, settings);
}

}  // namespace funnel::sar
