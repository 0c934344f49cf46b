// The networks' entry points on the CPU.
#pragma once

#include "base/job.hpp"
#include "base/lanes.hpp"
#include "nets/batches.hpp"
#include "nets/compress.hpp"

namespace pyulerl {
namespace {

// How many of a frame's top rows, up to `limit`, hold one and the same value.
int count_flat_rows(const uint8_t* frame, int limit) {
  const Ints first = all<Ints>(static_cast<int>(frame[0] * 0x01010101u));
  for (int at = 0; at < limit * kFrameSize; at += sizeof(Ints)) {
    if (any(load<Ints>(frame + at) != first)) return at / kFrameSize;
  }
  return limit;
}

void compress_frames(const void* untyped, Worker& worker) {
  const auto& batch = *static_cast<const CompressBatch*>(untyped);
  for (Span span; (span = worker.claim(kLanes)).begin < span.end;) {
    FrameGroup group;
    int flat_rows = batch.shortcuts ? kFrameSize : 0;
    for (size_t i = span.begin; i < span.end; ++i) {
      const uint8_t* frame = batch.frames + i % batch.frames_count * kFramePixels;
      group.add(frame, batch.weights + i / batch.frames_count * kCompressorWeights);
      flat_rows = count_flat_rows(frame, flat_rows);
    }
    Compressor<PaperShape>(batch.activation, flat_rows)
        .compress(group, batch.features + span.begin * kFeatures);
  }
}

void compress_frame(const float* weights, Activation activation, const uint8_t* frame, float* features) {
  Compressor<PaperShape>(activation, count_flat_rows(frame, kFrameSize))
      .compress_one(frame, weights, features);
}

// The output of one layer, counted from 0, as [row][column][map].
void map_features(const float* weights, Activation activation, const uint8_t* frame, int layer, float* maps) {
  Compressor<PaperShape> compressor(activation, 0);
  if (layer == 0) return compressor.compress_one<1>(frame, weights, maps);
  if (layer == 1) return compressor.compress_one<2>(frame, weights, maps);
  if (layer == 2) return compressor.compress_one<3>(frame, weights, maps);
  compressor.compress_one(frame, weights, maps);
}

}  // namespace
}  // namespace pyulerl
