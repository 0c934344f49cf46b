// The race's entry points on the CPU.
#pragma once

#include "nets/kernels.hpp"
#include "race/trial_lanes.hpp"

namespace pyulerl {
namespace {

void run_trials(const void* batch, Worker& worker) {
  TrialLanes(*static_cast<const TrialBatch*>(batch), worker).run();
}

template <int Size>
void draw_view(const Location<float>& at, const Tilt<float>& tilt, const Segment<float>* segments,
               const Palette& palette, uint8_t* frame) {
  draw_sky<Size>(palette, frame);
  draw_ground<Size>(eye_of(at, segments), tilt, segments, palette, frame);
}

template <class Batch>
void draw_item(const Batch& batch, size_t index, const Location<float>& at, const Tilt<float>& tilt) {
  batch.scene
      ? draw_view<kSceneSize>(at, tilt, batch.segments, {0, 1, 2, 3, 4},
                              batch.frames + index * kSceneSize * kSceneSize)
      : draw_view<kFrameSize>(at, tilt, batch.segments, kSaturation, batch.frames + index * kFramePixels);
}

void render_places(const void* untyped, Worker& worker) {
  const auto& batch = *static_cast<const RenderBatch*>(untyped);
  for (Span span; (span = worker.claim(64)).begin < span.end;) {
    for (size_t i = span.begin; i < span.end; ++i) {
      draw_item(batch, i, locate(batch.places[i], batch.segments),
                batch.tilts ? batch.tilts[i] : tilt_of(car_at_speed(0)));
    }
  }
}

void render_cars(const void* untyped, Worker& worker) {
  const auto& batch = *static_cast<const CarBatch*>(untyped);
  for (Span span; (span = worker.claim(64)).begin < span.end;) {
    for (size_t i = span.begin; i < span.end; ++i)
      draw_item(batch, i, batch.racers[i].at, tilt_of(batch.racers[i].car));
  }
}

void drive_cars(const void* untyped, Worker& worker) {
  const auto& batch = *static_cast<const CarBatch*>(untyped);
  for (Span span; (span = worker.claim(kLanes)).begin < span.end;) {
    Racer<float>* some = batch.racers + span.begin;
    const Command<float>* given = batch.commands + span.begin;
    const int count = static_cast<int>(span.end - span.begin);
    if (count == 1) {
      Tally<float> unused{};
      drive_one_step(*some, unused, *given, batch.segments);
      continue;
    }
    Racer<Floats> racers;
    Command<Floats> commands;
    for (int lane = 0; lane < kLanes; ++lane) {
      set_lane(racers, lane, some[lane < count ? lane : 0]);
      set_lane(commands, lane, given[lane < count ? lane : 0]);
    }
    Tally<Floats> unused{};
    drive_one_step(racers, unused, commands, batch.segments);
    for (int lane = 0; lane < count; ++lane) some[lane] = get_lane(racers, lane);
  }
}

void replay_commands(const void* untyped, Worker& worker) {
  const auto& batch = *static_cast<const ReplayBatch*>(untyped);
  // On the plain, the x axis stands in for the track.
  const Location<float> origin = {{0, 0, {1, 0}}, {}, 0};
  Racer<float> racer = {batch.car, batch.segments ? locate(batch.start, batch.segments) : origin, 0};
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

void perceive(const Design& design, const uint8_t* frame, uint8_t* seen) {
  if (!design.cleans) return void(__builtin_memcpy(seen, frame, kFramePixels));
  draw_sky<kFrameSize>(kSaturation, seen);
  clean_ground(frame, seen);
}

// One step of one driver, on a frame from anywhere.
void step_driver(const Drivers& drivers, size_t index, Mind<float>& mind, const uint8_t* frame) {
  const Design& design = drivers.design;
  alignas(64) uint8_t seen[kFramePixels], mirrored[kFramePixels];
  perceive(design, frame, seen);
  Compressor<PaperShape> compressor({}, design.activation, count_flat_rows(seen, kFrameSize));
  Features<float> features[2] = {};
  compressor.compress_one(seen, compressor_of(drivers, index), features[0].values);
  if (design.symmetric) {
    mirror_rows(seen, 0, mirrored);
    compressor.compress_one(mirrored, compressor_of(drivers, index), features[1].values);
  }
  mind = decide(design, genome_of(drivers, index), mind, features[0], features[1]);
}

}  // namespace
}  // namespace pyulerl
