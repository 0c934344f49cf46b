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

template <class Shape>
void compress_frames_with(const Shape& shape, const CompressBatch& batch, Worker& worker) {
  Compressor<Shape> compressor(shape, batch.first.activation, 0);
  for (Span span; (span = worker.claim(kLanes)).begin < span.end;) {
    FrameGroup group;
    compressor.flat_rows = Shape::kFixed && batch.shortcuts ? kFrameSize : 0;
    for (size_t i = span.begin; i < span.end; ++i) {
      const uint8_t* frame = batch.frames + i % batch.frames_count * count_pixels(shape);
      group.add(frame, batch.first.weights + i / batch.frames_count * count_weights(shape));
      if (Shape::kFixed) compressor.flat_rows = count_flat_rows(frame, compressor.flat_rows);
    }
    compressor.compress(group, batch.features + span.begin * count_features(shape));
  }
}

void compress_frames(const void* untyped, Worker& worker) {
  const auto& batch = *static_cast<const CompressBatch*>(untyped);
  batch.first.shape ? compress_frames_with(*batch.first.shape, batch, worker)
                    : compress_frames_with(PaperShape{}, batch, worker);
}

void compress_frame(const float* weights, Activation activation, const uint8_t* frame, float* features) {
  Compressor<PaperShape>({}, activation, count_flat_rows(frame, kFrameSize))
      .compress_one(frame, weights, features);
}

// The output of the first `depth` layers, as [row][column][map]. The network must name its shape.
void map_features(const Network& network, const uint8_t* frame, int depth, float* maps) {
  Compressor<AnyShape>(*network.shape, network.activation, 0)
      .compress_one(frame, network.weights, depth, maps);
}

}  // namespace
}  // namespace pyulerl
