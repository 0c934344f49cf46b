// The compressor's entry points on the CPU.
#pragma once

#include "base/job.hpp"
#include "nets/band.hpp"
#include "nets/planes.hpp"

namespace pyulerl {
namespace {

bool is_fixed(const AnyShape& shape) {
  for (int depth = 0; depth < FixedShape::kDepth; ++depth) {
    const Layer fixed = FixedShape::layer(depth);
    if (__builtin_memcmp(&fixed, &shape.layers[depth], sizeof fixed) != 0) return false;
  }
  return shape.depth() == FixedShape::kDepth;
}

void compress_frames(const void* untyped, Worker& worker) {
  const auto& batch = *static_cast<const CompressBatch*>(untyped);
  const AnyShape& shape = batch.shape;
  const int size = shape.layer(0).size_in, features = count_features(shape);
  const bool fixed = is_fixed(shape);
  // A row on its own costs this many tenths of its share of a full vector of frames.
  const int row_tenths = fixed ? 15 : 12;
  BandCompressor compressor(shape, batch.activation);
  Scratch planes(batch.frames_count > kLanes / 2 ? plane_offset(shape, shape.depth() + 1) : 0);
  FlatRows flat;
  FramesInLanes group{{}, nullptr, batch.activation};
  for (Span span; (span = worker.claim(2 * kLanes)).begin < span.end;) {
    while (span.begin < span.end) {
      const float* weights = batch.weights + span.begin / batch.frames_count * count_weights(shape);
      if (weights != group.weights) flat.forget();
      group.weights = weights;
      Band bands[kLanes];
      int count = 0, rows = 0;
      for (size_t frame = span.begin % batch.frames_count;
           count < kLanes && frame < batch.frames_count && span.begin + count < span.end; ++count, ++frame) {
        group.frames[count] = batch.frames + frame * count_pixels(shape);
        bands[count] = batch.shortcuts ? band_of(group.frames[count], size, {0, size}) : Band{0, size};
        rows += bands[count].end - bands[count].begin;
      }
      float* to = batch.features + span.begin * features;
      span.begin += count;
      if (rows * row_tenths > 10 * kLanes * size) {
        for (int lane = count; lane < kLanes; ++lane) group.frames[lane] = group.frames[0];
        fixed ? compress_in_lanes(FixedShape{}, group, count, planes.floats(), to)
              : compress_in_lanes(shape, group, count, planes.floats(), to);
        continue;
      }
      for (int i = 0; i < count; ++i) {
        const float* found = compressor.compress({group.frames[i], bands[i]}, weights, flat, shape.depth());
        __builtin_memcpy(to + i * features, found, features * sizeof(float));
      }
    }
  }
}

// The output of the first `depth` layers for the batch's one frame, as [map][row][column].
void map_features(const CompressBatch& batch, int depth) {
  const Layer layer = batch.shape.layer(depth - 1);
  FlatRows flat;
  BandCompressor compressor(batch.shape, batch.activation);
  const Frame frame{batch.frames, {0, batch.shape.layer(0).size_in}};
  __builtin_memcpy(batch.features, compressor.compress(frame, batch.weights, flat, depth),
                   layer.maps * size_out(layer) * size_out(layer) * sizeof(float));
}

}  // namespace
}  // namespace pyulerl
