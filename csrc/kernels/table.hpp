// The kernels of one instruction set.
#pragma once

#include "base/job.hpp"
#include "nets/batches.hpp"
#include "race/batches.hpp"
#include "river/batches.hpp"

namespace pyulerl {

using BatchKernel = void (*)(const void* batch, Worker& worker);

struct Kernels {
  BatchKernel compress_frames, step_policies;
  BatchKernel render_places, run_trials, replay_commands, drive_cars, render_cars, sense_cars;
  BatchKernel settle_landscapes, score_animats, find_ages;
  // The caller of these flushes denormals.
  void (*map_features)(const CompressBatch& one, int depth);
  void (*reduce_picture)(const Picture& picture, bool saturation, int size, uint8_t* plane);
  void (*clean_frame)(const uint8_t* frame, uint8_t* seen);
  void (*step_policy)(const Networks& networks, size_t index, PolicyState& state, const void* observation,
                      float* outputs);
  Fate (*play_world)(World& world, const Population& one, Choice* choices);
  float (*multiply_add)(size_t count, float factor);
};

// setup.py compiles table.cpp once for each. Only x86-64 has the first two.
extern const Kernels avx512_kernels, avx2_kernels, baseline_kernels;

}  // namespace pyulerl
