// The CPU's fused loop around a trial's rules: a trial in each lane, and the next one there as soon as it
// ends.
#pragma once

#include "base/job.hpp"
#include "race/batches.hpp"
#include "race/retina.hpp"

namespace pyulerl {
namespace {

class TrialLanes {
 public:
  TrialLanes(const TrialBatch& batch, Worker& worker)
      : batch_(batch),
        design_(batch.drivers.design),
        worker_(worker),
        retina_(design_, batch.shortcuts),
        genomes_(layout_of(design_).size * kLanes) {
    draw_sky<kFrameSize>(kSaturation, frame_);
    // Lanes without a trial are computed too, so they need a car on a track.
    for (int lane = 0; lane < kLanes; ++lane) set_lane(racers_, lane, starter(0));
    __builtin_memset(genomes_.floats(), 0, layout_of(design_).size * sizeof(Floats));
    for (size_t lane = 0; lane < kLanes && lane < batch.lanes_at_most; ++lane) start_next(lane);
  }

  void run() {
    while (running_ != 0 && !worker_.interrupted()) {
      look();
      Floats outputs[kDriverOutputs];
      step_controller(design_, genomes_.vectors, states_, inputs_, outputs);
      drive_one_step(racers_, statistics_, outputs, batch_.segments);
      for_each_running([&](int lane) { settle(lane); });
    }
  }

 private:
  template <class Visit>
  void for_each_running(Visit visit) {
    for (unsigned rest = running_; rest != 0; rest &= rest - 1) visit(__builtin_ctz(rest));
  }

  Racer<float> starter(size_t start) const { return racer_at(batch_.starts[start], batch_.segments); }

  void start_next(int lane) {
    const Span span = worker_.claim(1);
    running_ &= ~(1u << lane);
    if (span.begin == span.end) return;
    running_ |= 1u << lane;
    const size_t trial = trials_[lane] = span.begin, driver = trial / batch_.starts_count;
    compressors_[lane] = compressor_of(batch_.drivers, driver);
    flat_[lane].forget();
    const float* genome = controller_of(batch_.drivers, driver);
    for (int i = 0, size = layout_of(design_).size; i < size; ++i) genomes_.vectors[i][lane] = genome[i];
    set_lane(racers_, lane, starter(trial % batch_.starts_count));
    set_lane(states_, lane, {});
    set_lane(statistics_, lane, {});
  }

  void look() {
    const Location<Floats> eyes = eye_of(racers_.at, batch_.segments);
    const Tilt<Floats> tilts = tilt_of(racers_.car);
    for_each_running([&](int lane) {
      const int rows = draw_ground<kFrameSize>(get_lane(eyes, lane), get_lane(tilts, lane), batch_.segments,
                                               kSaturation, frame_, batch_.shortcuts);
      retina_.look(frame_, {kSkyRows, kSkyRows + rows}, compressors_[lane], flat_[lane],
                   [&](int index, float feature) { inputs_[index][lane] = feature; });
    });
  }

  void settle(int lane) {
    const TrialStatistics<float> statistics = get_lane(statistics_, lane);
    if (ending_of(statistics, batch_.rules) == kRunning) return;
    batch_.outcomes[trials_[lane]] = outcome_of(statistics, batch_.rules);
    start_next(lane);
  }

  const TrialBatch& batch_;
  const Design design_;
  Worker& worker_;
  Retina retina_;
  unsigned running_ = 0;
  size_t trials_[kLanes];
  const float* compressors_[kLanes];
  FlatRows flat_[kLanes];
  Scratch genomes_;
  Floats inputs_[2 * kMostUnits] = {};
  ControllerState<Floats> states_{};
  Racer<Floats> racers_;
  TrialStatistics<Floats> statistics_{};
  alignas(64) uint8_t frame_[kFramePixels];
};

}  // namespace
}  // namespace pyulerl
