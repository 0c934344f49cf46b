// The race on the GPU. A block compresses one frame, draws one, or runs one whole trial.
// Several calls can share a launch: block (i, j) takes item `first` + i of call j, if that is less than
// `end`.
#include "cuda/cnn.cuh"
#include "race/batches.hpp"

namespace pyulerl {

// Two threads share each column of the ground, and take its rows in turn.
PYULERL_RULE void draw_in_block(const Location<float>& eye, const Tilt<float>& tilt,
                                const Segment<float>* segments, bool cleans, uint8_t* frame) {
  constexpr int kGroundRows = kFrameSize - kSkyRows, kStride = kCnnThreads / kFrameSize;
  const int column = threadIdx.x % kFrameSize, first_row = threadIdx.x / kFrameSize;
  const float left = column_left<kFrameSize>(static_cast<float>(column)), dip = column_dip(tilt, left);
  const auto paint = [&](float from, auto colour_at) {
    for (int row = first_row; row < kGroundRows; row += kStride) {
      const float onward = ground_distance<kFrameSize>(dip, row) - from;
      if (onward < 0) break;
      const int colour = colour_at(onward);
      frame[(kSkyRows + row) * kFrameSize + column] = static_cast<uint8_t>(cleans ? cleaned(colour) : colour);
    }
  };
  Rays<float> ray = rays_from(eye.pose, left);
  Segment<float> segment = eye.segment;
  float blocked = kNever;
  // A ray goes on the way that it first left, forwards or backwards.
  for (int way = 0; ray.entered <= ground_distance<kFrameSize>(dip, 0);) {
    const Crossing<float> crossing = crossing_of(ray.pose, segment.curvature);
    paint(ray.entered, [&](float onward) {
      return ground_colour(crossing, segment.curvature, onward, kSaturation.road, kSaturation.kerb,
                           kSaturation.grass);
    });
    Rays<float> ahead, behind;
    cross_segment(ray, crossing, segment, kBarrier, blocked, ahead, behind);
    if (way == 0) way = ahead.entered < behind.entered ? 1 : -1;
    segment = gather(segments, way > 0 ? segment.next : segment.previous);
    ray = way > 0 ? ahead : Rays<float>{out_of_frame(behind.pose, segment.end), behind.entered};
  }
  paint(blocked, [](float) { return kSaturation.barrier; });
}

PYULERL_RULE void draw_sky_in_block(uint8_t* frame) {
  for (int at = threadIdx.x; at < kSkyRows * kFrameSize; at += kCnnThreads) frame[at] = kSaturation.sky;
}

// Its items are those of a CompressBatch.
struct CompressCall {
  size_t first, end;
  const float* weights;
  const uint8_t* frames;
  size_t frames_count, activation;
  float* features;
};

extern "C" __global__ void __launch_bounds__(kCnnThreads) compress_frames(const CompressCall* calls) {
  __shared__ CnnMemory memory;
  const auto [first, end, weights, frames, frames_count, activation, features] = calls[blockIdx.y];
  const size_t item = first + blockIdx.x;
  if (item >= end) return;
  load_weights(memory, weights + item / frames_count * kCompressorWeights);
  // Whole frames are a multiple of 16 bytes apart, unless their side is odd or twice an odd number.
  struct alignas(kPlanePixels % 16 ? 1 : 16) Chunk {
    uint8_t bytes[kPlanePixels % 16 ? 1 : 16];
  };
  const auto* from = reinterpret_cast<const Chunk*>(frames + item % frames_count * kPlanePixels);
  for (int at = threadIdx.x; at < kPlanePixels / static_cast<int>(sizeof(Chunk)); at += kCnnThreads)
    reinterpret_cast<Chunk*>(memory.frame)[at] = from[at];
  compress_in_block(memory, static_cast<Activation>(activation), 0, false);
  if (threadIdx.x < kFeatures) features[item * kFeatures + threadIdx.x] = memory.features()[threadIdx.x];
}

struct RenderCall {
  size_t first, end;
  const Segment<float>* segments;
  const Start* places;
  const Tilt<float>* tilts;
  uint8_t* frames;
};

extern "C" __global__ void __launch_bounds__(kCnnThreads) render_places(const RenderCall* calls) {
  const auto [first, end, segments, places, tilts, frames] = calls[blockIdx.y];
  const size_t item = first + blockIdx.x;
  if (item >= end) return;
  draw_sky_in_block(frames + item * kFramePixels);
  draw_in_block(eye_of(locate(places[item].place, segments), segments),
                tilts ? tilts[item] : tilt_of(car_at_speed(0)), segments, false,
                frames + item * kFramePixels);
}

// What the first thread keeps for the block. In shared memory, it does not take every thread's registers.
struct TrialMemory {
  Design design;
  ControllerState<float> controller;
  Racer<float> racer;
  TrialStatistics<float> statistics;
  Location<float> eye;
  float inputs[2 * kFeatures];
};

// Its items are those of a TrialBatch.
struct TrialCall {
  size_t first, end;
  const Segment<float>* segments;
  const Start* starts;
  size_t starts_count;
  const float* compressors;
  size_t compressor_stride;
  const float* controllers;
  const uint8_t* settings;  // a Design and then TrialRules
  Outcome* outcomes;
};

extern "C" __global__ void __launch_bounds__(kCnnThreads, 5) run_trials(const TrialCall* calls) {
  __shared__ CnnMemory cnn;
  __shared__ TrialMemory own;
  const auto& [first, end, segments, starts, starts_count, compressors, compressor_stride, controllers,
               settings, outcomes] = calls[blockIdx.y];
  const TrialRules rules = *reinterpret_cast<const TrialRules*>(settings + sizeof(Design));
  const size_t trial = first + blockIdx.x, driver = trial / starts_count;
  if (trial >= end) return;
  const bool leads = threadIdx.x == 0;
  load_weights(cnn, compressors + driver * compressor_stride);
  draw_sky_in_block(cnn.frame);
  if (leads) {
    own.design = *reinterpret_cast<const Design*>(settings);
    own.controller = {}, own.statistics = {};
    own.racer = racer_at(starts[trial % starts_count], segments);
    own.eye = eye_of(own.racer.at, segments);
  }
  const Design& design = own.design;
  for (int unchanged_rows = 0; __syncthreads(), ending_of(own.statistics, rules) == kRunning;) {
    draw_in_block(own.eye, tilt_of(own.racer.car), segments, design.cleans, cnn.frame);
    for (int side = 0; side <= design.symmetric; ++side, unchanged_rows = kSkyRows) {
      compress_in_block(cnn, design.activation, unchanged_rows, side);
      for (int i = 0; leads && i < kFeatures; ++i) own.inputs[side * kFeatures + i] = cnn.features()[i];
    }
    if (!leads) continue;
    float outputs[kDriverOutputs];
    step_controller(design, controllers + driver * layout_of(design).size, own.controller, own.inputs,
                    outputs);
    Racer<float> racer = own.racer;
    drive_one_step(racer, own.statistics, outputs, segments);
    own.racer = racer;
    own.eye = eye_of(racer.at, segments);
  }
  if (leads) outcomes[trial] = outcome_of(own.statistics, rules);
}

}  // namespace pyulerl
