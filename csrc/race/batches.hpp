// What the race kernels are given. All arrays belong to the caller.
#pragma once

#include "nets/batches.hpp"
#include "race/range_finders.hpp"
#include "race/trial_step.hpp"

namespace pyulerl {

// The side of the pictures that show people the scene, as materials in the order of Palette.
constexpr int kSceneSize = 384;

// An item is a place.
struct RenderBatch {
  const Segment<float>* segments;
  const Start* places;
  const Tilt<float>* tilts;  // null for a car at rest
  bool scene;
  uint8_t* frames;
};

// An item is a trial: item i is driver i / starts_count, from start i % starts_count.
struct TrialBatch {
  const Segment<float>* segments;
  const Start* starts;
  size_t starts_count;
  Networks drivers;
  TrialRules rules;
  bool shortcuts;
  size_t lanes_at_most;  // below the vector's width, it spreads few trials over all threads
  Outcome* outcomes;
};

struct SteppedCar {
  Racer<float> racer;
  TrialStatistics<float> statistics;
};

// Item i is car `rows[i]`, which is driven from outside, a step at a time.
struct CarBatch {
  const Segment<float>* segments;
  SteppedCar* cars;
  const Row* rows;
  const float* outputs;  // for drive_cars
  bool scene;            // for render_cars
  uint8_t* frames;
  float* sensors;  // for sense_cars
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
