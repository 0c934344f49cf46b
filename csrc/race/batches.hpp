// What the race kernels are given. All arrays belong to the caller.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "race/car_model.hpp"
#include "race/trial.hpp"

namespace pyulerl {

// An item is a place.
struct RenderBatch {
  const Segment<float>* segments;
  const Place* places;
  uint8_t* frames;
};

// The car at one moment. The heading is relative to the track, or to the x axis where there is none.
struct Moment {
  float distance_m, left_m, heading_cos, heading_sin, speed, damage, pitch;
  float steer, pedal;  // the command that led here
};

// An item is a trial: item i is driver i / starts_count, from start i % starts_count.
struct TrialBatch {
  const Segment<float>* segments;
  const Place* starts;
  size_t starts_count;
  const float* compressors;
  size_t compressor_stride;  // 0 if all drivers share one
  const Controller<float>* controllers;
  Activation activation;
  TrialRules rules;
  bool shortcuts;
  size_t lanes_at_most;  // below the vector's width, it spreads few trials over all threads
  Outcome* outcomes;
  Moment* moments;  // null, or rules.steps + 1 for each trial
};

// One item: a car that follows a list of commands, one a tick.
struct ReplayBatch {
  CarModel model;
  const Segment<float>* segments;  // null for an endless plain
  Place start;
  float grass;  // of the plain: 0 or 1
  float speed;
  const Command<float>* commands;
  size_t ticks;
  Moment* moments;  // ticks + 1
};

// A driver outside any simulator.
struct PolicyState {
  const float* compressor;
  const Controller<float>* controller;
  Activation activation;
  Memory<float> memory;
};

}  // namespace pyulerl
