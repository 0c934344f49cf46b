// The race's entry points on the CPU.
#pragma once

#include "base/job.hpp"
#include "base/lanes.hpp"
#include "nets/kernels.hpp"
#include "race/batches.hpp"
#include "race/drive.hpp"
#include "race/render.hpp"

namespace pyulerl {
namespace {

Moment moment_of(const Racer<float>& racer, const Command<float>& command) {
  const Bearing<float> bearing = bearing_of(racer.at);
  const Direction<float> heading = turned_back(racer.at.pose.heading, bearing.track);
  return {distance_raced(racer.at),
          bearing.left,
          heading.cos,
          heading.sin,
          racer.car.forward,
          racer.damage,
          camera_pitch(racer.car.acceleration),
          command.steer,
          command.pedal};
}

// Runs a trial in each lane, and hands a lane the next trial as soon as its own ends.
class TrialLanes {
 public:
  TrialLanes(const TrialBatch& batch, Worker& worker)
      : batch_(batch), worker_(worker), compressor_(batch.activation, batch.shortcuts ? kSkyRows : 0) {
    for (int lane = 0; lane < kLanes; ++lane) {
      // Lanes without a trial are computed too, so they need a car on a track.
      set_lane(racers_, lane, {car_at_speed(0), locate(batch.starts[0], batch.segments), 0});
      if (static_cast<size_t>(lane) < batch.lanes_at_most && start_next(lane)) draw_sky(frames_[lane]);
    }
  }

  void run() {
    while (running_ != 0 && !worker_.interrupted()) {
      const Command<Floats> command = decide(look());
      drive(command);
      for (unsigned rest = running_; rest != 0; rest &= rest - 1) settle(__builtin_ctz(rest), command);
    }
  }

 private:
  bool start_next(int lane) {
    const Span span = worker_.claim(1);
    running_ &= ~(1u << lane);
    if (span.begin == span.end) return false;
    running_ |= 1u << lane;
    const size_t trial = trials_[lane] = span.begin, driver = trial / batch_.starts_count;
    const Racer<float> racer = {car_at_speed(0),
                                locate(batch_.starts[trial % batch_.starts_count], batch_.segments), 0};
    compressors_[lane] = batch_.compressors + driver * batch_.compressor_stride;
    set_lane(controllers_, lane, batch_.controllers[driver]);
    set_lane(racers_, lane, racer);
    set_lane(memories_, lane, {});
    set_lane(tallies_, lane, {});
    if (batch_.moments) moments(lane)[0] = moment_of(racer, {});
    return true;
  }

  Features<Floats> look() {
    const Location<Floats> eyes = eye_of(racers_.at, batch_.segments);
    const Floats pitches = camera_pitch(racers_.car.acceleration);
    FrameGroup group;
    for (unsigned rest = running_; rest != 0; rest &= rest - 1) {
      const int lane = __builtin_ctz(rest);
      draw_ground(get_lane(eyes, lane), pitches[lane], batch_.segments, frames_[lane]);
      group.add(frames_[lane], compressors_[lane]);
    }
    Features<float> found[kLanes];
    compressor_.compress(group, reinterpret_cast<float*>(found));
    Features<Floats> features{};
    const Features<float>* next = found;
    for (unsigned rest = running_; rest != 0; rest &= rest - 1)
      set_lane(features, __builtin_ctz(rest), *next++);
    return features;
  }

  Command<Floats> decide(const Features<Floats>& features) {
    const Memory<Floats> before = memories_;
    memories_ = think(controllers_, before, features);
    count_outputs(tallies_, before, memories_);
    return command_of(memories_);
  }

  void drive(const Command<Floats>& command) {
    constexpr CarModel kModel;
    choose_gear(racers_.car);
    for (int tick = 0; tick < kTicksPerStep; ++tick) step_racer(kModel, racers_, command, batch_.segments);
    count_step(tallies_, distance_raced(racers_.at), bearing_of(racers_.at).left,
               racers_.car.forward * kKmhPerMps, racers_.damage);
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
  Worker& worker_;
  Compressor<PaperShape> compressor_;
  unsigned running_ = 0;
  size_t trials_[kLanes];
  const float* compressors_[kLanes];
  Controller<Floats> controllers_{};
  Memory<Floats> memories_{};
  Racer<Floats> racers_;
  Tally<Floats> tallies_{};
  // The padding keeps the same row of different frames in different cache sets.
  alignas(64) uint8_t frames_[kLanes][kFramePixels + 64];
};

void run_trials(const void* batch, Worker& worker) {
  TrialLanes(*static_cast<const TrialBatch*>(batch), worker).run();
}

void render_places(const void* untyped, Worker& worker) {
  const auto& batch = *static_cast<const RenderBatch*>(untyped);
  for (Span span; (span = worker.claim(64)).begin < span.end;) {
    for (size_t i = span.begin; i < span.end; ++i) {
      uint8_t* frame = batch.frames + i * kFramePixels;
      draw_sky(frame);
      draw_ground(eye_of(locate(batch.places[i], batch.segments), batch.segments), camera_pitch(0.f),
                  batch.segments, frame);
    }
  }
}

void replay_commands(const void* untyped, Worker& worker) {
  const auto& batch = *static_cast<const ReplayBatch*>(untyped);
  // On the plain, the x axis stands in for the track.
  const Location<float> origin = {{0, 0, {1, 0}}, {}, 0};
  Racer<float> racer = {car_at_speed(batch.speed),
                        batch.segments ? locate(batch.start, batch.segments) : origin, 0};
  batch.moments[0] = moment_of(racer, {});
  for (size_t tick = 0; tick < batch.ticks; ++tick) {
    if (tick % 1000 == 999 && worker.interrupted()) return;
    if (tick % kTicksPerStep == 0) choose_gear(racer.car);
    if (batch.segments) {
      step_racer(batch.model, racer, batch.commands[tick], batch.segments);
    } else {
      step_car(batch.model, racer.car, racer.at.pose, batch.commands[tick], batch.grass, batch.grass);
    }
    batch.moments[tick + 1] = moment_of(racer, batch.commands[tick]);
  }
}

Command<float> step_policy(PolicyState& policy, const uint8_t* frame) {
  Features<float> features;
  compress_frame(policy.compressor, policy.activation, frame, features.values);
  policy.memory = think(*policy.controller, policy.memory, features);
  return command_of(policy.memory);
}

}  // namespace
}  // namespace pyulerl
