// The GPU's loops around the CNN's arithmetic: a block of threads works on one frame, in shared memory.
#pragma once

#include "nets/cnn.hpp"

namespace pyulerl {

constexpr int kCnnThreads = 128;
constexpr int kCompressorWeights = count_weights(FixedShape{}), kFeatures = count_features(FixedShape{});
constexpr int kPlaneSize = FixedShape::layer(0).size_in, kPlanePixels = count_pixels(FixedShape{});

// How many of a layer's top rows depend only on the top `rows` rows of its input.
static constexpr int rows_within(Layer layer, int rows) {
  return rows < window(layer) ? 0 : (rows - window(layer)) / layer.pool + 1;
}

// The most maps, up to `limit`, that a layer's can be split into equal groups of.
static constexpr int maps_in_group(Layer layer, int limit) {
  while (layer.maps % limit != 0) --limit;
  return limit;
}

// The input of layer `depth`, counted from 1, begins here in the block's planes. Each is [map][row][column].
static constexpr int plane_offset(int depth) {
  int offset = 0;
  for (int i = 1; i < depth; ++i) {
    offset += FixedShape::layer(i).maps_in * FixedShape::layer(i).size_in * FixedShape::layer(i).size_in;
  }
  return offset;
}

struct alignas(16) CnnMemory {
  // Padded so that each layer's filters can be loaded four weights at a time.
  float weights[kCompressorWeights + 4 * FixedShape::kDepth];
  alignas(16) uint8_t frame[kPlanePixels];
  float planes[plane_offset(FixedShape::kDepth) + kFeatures];

  PYULERL_INLINE const float* features() const { return planes + plane_offset(FixedShape::kDepth); }
};

static constexpr int padded_offset(int depth) {
  return (weight_offset(FixedShape{}, depth) + 4 * depth) / 4 * 4;
}

template <int Depth = 0>
PYULERL_RULE void load_weights(CnnMemory& memory, const float* weights) {
  constexpr int kFirst = weight_offset(FixedShape{}, Depth),
                kCount = weight_offset(FixedShape{}, Depth + 1) - kFirst;
  constexpr int kTo = padded_offset(Depth);
  for (int i = threadIdx.x; i < kCount; i += kCnnThreads) memory.weights[kTo + i] = weights[kFirst + i];
  if constexpr (Depth + 1 < FixedShape::kDepth) load_weights<Depth + 1>(memory, weights);
}

// Computes the features of the block's frame, or of its mirror image. Cells that depend only on the top
// `unchanged_rows` rows keep what the last call left in them.
template <int Depth = 0>
PYULERL_RULE void compress_in_block(CnnMemory& memory, Activation activation, int unchanged_rows,
                                    bool mirrored) {
  constexpr Layer kLayer = FixedShape::layer(Depth);
  constexpr int kSize = size_out(kLayer), kFanIn = fan_in(kLayer), kWindow = window(kLayer);
  constexpr int kIn = plane_offset(Depth), kOut = plane_offset(Depth + 1), kWeights = padded_offset(Depth);
  // The early layers have cells enough for all threads, so a thread takes several maps and loads its inputs
  // once.
  constexpr int kMaps = Depth == 0   ? kLayer.maps
                        : Depth == 1 ? maps_in_group(kLayer, 5)
                                     : 1,
                kAtOnce = Depth == 1 ? kMaps : 1;
  constexpr bool kLast = Depth + 1 == FixedShape::kDepth;
  const int first_row = rows_within(kLayer, unchanged_rows), cells = (kSize - first_row) * kSize;
  const float* weights = memory.weights + kWeights;
  __syncthreads();
  for (int item = threadIdx.x; item < cells * (kLayer.maps / kMaps); item += kCnnThreads) {
    const int cell = first_row * kSize + item % cells, y = cell / kSize * kLayer.pool,
              x = cell % kSize * kLayer.pool;
    float pixels[kWindow][kWindow];
    PYULERL_UNROLL for (int at = 0; at < (Depth == 0 ? kWindow * kWindow : 0); ++at) {
      const int column = x + at % kWindow;
      pixels[at / kWindow][at % kWindow] = brightness<float>(
          memory.frame[(y + at / kWindow) * kPlaneSize + (mirrored ? kPlaneSize - 1 - column : column)]);
    }
    PYULERL_UNROLL for (int group = 0; group < kMaps; group += kAtOnce) {
      const int first = item / cells * kMaps + group;
      convolve_and_pool<kLayer.filter, kLayer.pool, kLayer.pool, 1, kAtOnce, float>(
          [&](int row, int column, int in) {
            return Depth == 0
                       ? pixels[row][column]
                       : memory.planes[kIn + (in * kLayer.size_in + y + row) * kLayer.size_in + x + column];
          },
          [&](int map, int tap) { return weights[(first + map) * kFanIn + tap]; },
          [&](int, int map, float largest) {
            memory.planes[kOut + (first + map) * kSize * kSize + cell] =
                activate(largest + weights[kLayer.maps * kFanIn + first + map], activation, kLast);
          },
          kLayer.maps_in, kLayer.filter);
    }
  }
  if constexpr (kLast) {
    __syncthreads();
  } else {
    compress_in_block<Depth + 1>(memory, activation, first_row, mirrored);
  }
}

}  // namespace pyulerl
