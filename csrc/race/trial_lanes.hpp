// The CPU's loop around a trial's rules: a trial in each lane, and the next one there as soon as it ends.
#pragma once

#include "base/job.hpp"
#include "base/lanes.hpp"
#include "nets/compress.hpp"
#include "race/retina.hpp"
#include "race/trial_step.hpp"

namespace pyulerl {
namespace {

class TrialLanes {
 public:
  TrialLanes(const TrialBatch& batch, Worker& worker)
      : batch_(batch),
        design_(batch.drivers.design),
        worker_(worker),
        compressor_({}, design_.activation, batch.shortcuts ? kSkyRows : 0) {
    for (size_t lane = 0; lane < kLanes; ++lane) {
      // Lanes without a trial are computed too, so they need a car on a track.
      set_lane(racers_, lane, starter(0));
      if (lane >= batch.lanes_at_most || !start_next(lane)) continue;
      for (auto& side : frames_) draw_sky<kFrameSize>(kSaturation, side[lane]);
    }
  }

  void run() {
    while (running_ != 0 && !worker_.interrupted()) {
      look();
      const Mind<Floats> before = minds_;
      minds_ = decide(design_, genomes_, before, compress(kPlain),
                      design_.symmetric ? compress(kMirrored) : Features<Floats>{});
      count_outputs(tallies_, before, minds_);
      const Command<Floats> command = command_of(minds_);
      drive_one_step(racers_, tallies_, command, batch_.segments);
      for_each_running([&](int lane) { settle(lane, command); });
    }
  }

 private:
  enum Side { kPlain, kMirrored };

  template <class Visit>
  void for_each_running(Visit visit) {
    for (unsigned rest = running_; rest != 0; rest &= rest - 1) visit(__builtin_ctz(rest));
  }

  Racer<float> starter(size_t start) const {
    return racer_at(batch_.starts, batch_.quirks, start, batch_.segments);
  }

  bool start_next(int lane) {
    const Span span = worker_.claim(1);
    running_ &= ~(1u << lane);
    if (span.begin == span.end) return false;
    running_ |= 1u << lane;
    const size_t trial = trials_[lane] = span.begin, driver = trial / batch_.starts_count;
    const Racer<float> racer = starter(trial % batch_.starts_count);
    compressors_[lane] = compressor_of(batch_.drivers, driver);
    set_lane(genomes_, lane, genome_of(batch_.drivers, driver));
    set_lane(racers_, lane, racer);
    set_lane(minds_, lane, {});
    set_lane(tallies_, lane, {});
    if (batch_.moments) moments(lane)[0] = moment_of(racer, {});
    return true;
  }

  void look() {
    const Location<Floats> eyes = eye_of(racers_.at, batch_.segments);
    const Tilt<Floats> tilts = tilt_of(racers_.car);
    for_each_running([&](int lane) {
      uint8_t* frame = frames_[kPlain][lane];
      draw_ground<kFrameSize>(get_lane(eyes, lane), get_lane(tilts, lane), batch_.segments, kSaturation,
                              frame);
      if (design_.cleans) clean_ground(frame, frame);
      if (design_.symmetric) mirror_rows(frame, kSkyRows, frames_[kMirrored][lane]);
    });
  }

  Features<Floats> compress(Side side) {
    FrameGroup group;
    for_each_running([&](int lane) { group.add(frames_[side][lane], compressors_[lane]); });
    Features<float> found[kLanes];
    compressor_.compress(group, reinterpret_cast<float*>(found));
    Features<Floats> features{};
    const Features<float>* next = found;
    for_each_running([&](int lane) { set_lane(features, lane, *next++); });
    return features;
  }

  void settle(int lane, const Command<Floats>& command) {
    const Tally<float> tally = get_lane(tallies_, lane);
    if (batch_.moments)
      moments(lane)[static_cast<int>(tally.steps)] =
          moment_of(get_lane(racers_, lane), get_lane(command, lane));
    if (ending_of(tally, batch_.rules) == kRunning) return;
    batch_.outcomes[trials_[lane]] = outcome_of(tally, batch_.rules);
    start_next(lane);
  }

  Moment* moments(int lane) const { return batch_.moments + trials_[lane] * (batch_.rules.steps + 1); }

  const TrialBatch& batch_;
  const Design design_;
  Worker& worker_;
  Compressor<PaperShape> compressor_;
  unsigned running_ = 0;
  size_t trials_[kLanes];
  const float* compressors_[kLanes];
  Genome<Floats> genomes_{};
  Mind<Floats> minds_{};
  Racer<Floats> racers_;
  Tally<Floats> tallies_{};
  // The padding keeps the same row of different frames in different cache sets.
  alignas(64) uint8_t frames_[2][kLanes][kFramePixels + 64];
};

}  // namespace
}  // namespace pyulerl
