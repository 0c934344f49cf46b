// What the race kernels are given. All arrays belong to the caller.
#pragma once

#include "race/drive.hpp"
#include "race/trial.hpp"

namespace pyulerl {

// The side of the pictures that show people the scene, as materials in the order of Palette.
constexpr int kSceneSize = 384;

// An item is a place.
struct RenderBatch {
  const Segment<float>* segments;
  const Place* places;
  const Tilt<float>* tilts;  // null for a car at rest
  bool scene;
  uint8_t* frames;
};

// The car at one moment. The heading is relative to the track, or to the x axis where there is none.
struct Moment {
  float distance_m, left_m, heading_cos, heading_sin, speed, damage, pitch, roll;
  float steer, pedal;  // the command that led here
};

struct Drivers {
  Design design;
  size_t count;
  const float* compressors;
  size_t compressor_stride;  // 0 if all share one
  const float* controllers;
};

PYULERL_RULE size_t controller_size(const Design& design) {
  return kControllerWeights + design.senses_speed * kSpeedSenseWeights;
}

PYULERL_RULE const float* compressor_of(const Drivers& drivers, size_t index) {
  return drivers.compressors + index * drivers.compressor_stride;
}

PYULERL_RULE Genome<float> genome_of(const Drivers& drivers, size_t index) {
  const size_t size = controller_size(drivers.design);
  Genome<float> genome{};
  PYULERL_BUILTIN(memcpy)(static_cast<void*>(&genome), drivers.controllers + index * size,
                          size * sizeof(float));
  return genome;
}

// An item is a trial: item i is driver i / starts_count, from start i % starts_count.
struct TrialBatch {
  const Segment<float>* segments;
  const Place* starts;
  const Quirks<float>* quirks;  // of the car at each start; null for the plain car
  size_t starts_count;
  Drivers drivers;
  TrialRules rules;
  bool shortcuts;
  size_t lanes_at_most;  // below the vector's width, it spreads few trials over all threads
  Outcome* outcomes;
  Moment* moments;  // null, or rules.steps + 1 for each trial
};

// An item is a car that is driven from outside, a step at a time.
struct CarBatch {
  const Segment<float>* segments;
  Racer<float>* racers;
  const Command<float>* commands;  // for drive_cars
  bool scene;                      // for render_cars
  uint8_t* frames;
};

// One item: a car that follows a list of commands, one a tick.
struct ReplayBatch {
  CarModel model;
  const Segment<float>* segments;  // null for an endless plain
  Place start;
  float grass;  // of the plain: 0 or 1
  Car<float> car;
  const Command<float>* commands;
  size_t ticks;
  Moment* moments;  // ticks + 1
};

}  // namespace pyulerl
