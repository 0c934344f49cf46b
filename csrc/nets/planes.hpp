// The CPU's loops around the CNN's arithmetic for many frames of one network, with a frame in each lane.
// Where there are no flat rows to skip, this is quicker than band.hpp, since no value has to change its lane.
// The image streams through the layers a row at a time, which keeps it in the L1 cache. With FixedShape every
// size folds into a constant.
#pragma once

#include "base/lanes.hpp"
#include "nets/cnn.hpp"

namespace pyulerl {
namespace {

struct FramesInLanes {
  const uint8_t* frames[kLanes];
  const float* weights;
  Activation activation;

  PYULERL_INLINE void read_row(int row, int width, float* pixels) const {
    constexpr int kBytes = sizeof(Ints);
    for (int next = 0; next < width; next += kBytes) {
      const int column = next + kBytes <= width || next == 0 ? next : width - kBytes;
      Ints words[kLanes];
      PYULERL_UNROLL for (int lane = 0; lane < kLanes; ++lane) {
        const uint8_t* from = frames[lane] + row * width + column;
        // Only in a frame's last rows could a whole vector reach beyond its end.
        words[lane] =
            width >= kBytes || (width - row) * width >= kBytes ? load<Ints>(from) : load_part(from, width);
        __builtin_prefetch(from + 3 * width);
      }
      transpose(words);
      PYULERL_UNROLL for (int word = 0; word < kLanes; ++word) {
        PYULERL_UNROLL for (int byte = 0; byte < 4; ++byte) {
          store(pixels + (column + 4 * word + byte) * kLanes,
                brightness(to_floats(words[word] >> 8 * byte & 255)));
        }
      }
    }
  }

  __attribute__((noinline)) static Ints load_part(const uint8_t* from, int count) {
    Ints bytes{};
    __builtin_memcpy(&bytes, from, count);
    return bytes;
  }
};

// The sizes of the input of layer `depth`, which at the shape's own depth is its output.
struct Extent {
  int size, cell_floats, row_floats, kept_rows;
};

template <class Shape>
PYULERL_RULE constexpr Extent extent_of(const Shape& shape, int depth) {
  const int size = depth == 0 ? shape.layer(0).size_in : size_out(shape.layer(depth - 1));
  const int cell_floats = (depth == 0 ? 1 : shape.layer(depth - 1).maps) * kLanes;
  // Where sizes are not constants, the last block of a row may reach beyond its end.
  const int padding = Shape::kFixed ? 0 : depth == 0 ? 4 * kLanes : 16;
  return {size, cell_floats, (size + padding) * cell_floats,
          depth == Shape::kDepth || depth == shape.depth() ? 1 : window(shape.layer(depth))};
}

// How many floats the planes below `depth` take.
template <class Shape>
PYULERL_RULE constexpr int plane_offset(const Shape& shape, int depth) {
  int offset = 0;
  for (int i = 0; i < depth; ++i) offset += extent_of(shape, i).kept_rows * extent_of(shape, i).row_floats;
  return offset;
}

constexpr int kLargestWindow = AnyShape::kLargestPool + AnyShape::kLargestFilter - 1;

// What it takes to compute one row of a layer.
struct RowTask {
  Layer layer;
  const float* const* inputs;
  Activation activation;
  bool last;
};

// Works in blocks of `Cells` cells and `Maps` maps. `Filter` is 0 unless the sizes are constants, and only
// then need the blocks fit exactly.
template <int Filter, int Pool, int Cells, int Maps>
PYULERL_RULE void compute_row(const RowTask task, const float* weights, float* __restrict cells) {
  const Layer layer = task.layer;
  const int taps = fan_in(layer), cell_floats = layer.maps * kLanes, input_floats = layer.maps_in * kLanes;
  for (int x = 0; x < size_out(layer); x += Cells) {
    const float* corner[Filter ? Pool + Filter - 1 : kLargestWindow];
    for (int y = 0; y < window(layer); ++y) corner[y] = task.inputs[y] + x * Pool * input_floats;
    PYULERL_NO_UNROLL for (int first = 0; first < layer.maps; first += Maps) {
      const auto map = [&](int i)
                           PYULERL_INLINE { return Filter || first + i < layer.maps ? first + i : first; };
      convolve_and_pool<Filter, Pool, Pool, Cells, Maps, Floats>(
          [&](int y, int column, int in)
              PYULERL_INLINE { return load<Floats>(corner[y] + column * input_floats + in * kLanes); },
          [&](int i, int tap) PYULERL_INLINE { return all<Floats>(weights[map(i) * taps + tap]); },
          [&](int cell, int i, Floats largest) PYULERL_INLINE {
            store(cells + (x + cell) * cell_floats + map(i) * kLanes,
                  largest + weights[layer.maps * taps + map(i)]);
          },
          layer.maps_in, layer.filter);
    }
  }
  for (int at = 0; at < size_out(layer) * cell_floats; at += kLanes) {
    store(cells + at, activate(load<Floats>(cells + at), task.activation, task.last));
  }
}

// The largest divisor of `count` whose sums stay within the registers that they are allowed.
constexpr int block_size(int count, int sums_each, int budget) {
  int size = count;
  while (size > 1 && (count % size != 0 || size * sums_each > budget)) --size;
  return size;
}

constexpr int kRegistersForSums = kRegisters * 5 / 8;

template <int Pool>
__attribute__((noinline)) void compute_any_row(const RowTask& task, const float* weights, float* cells) {
  constexpr int kMaps = block_size(4, Pool * Pool, kRegistersForSums);
  compute_row<0, Pool, block_size(4, Pool * Pool * kMaps, kRegisters / 2), kMaps>(task, weights, cells);
}

// The input of layer `Depth`: the few rows of it that are still needed, and how to make more. Rows must be
// asked for from the top down.
template <class Shape, int Depth>
class Plane;

template <class Shape>
class Plane<Shape, 0> {
 public:
  Plane(const Shape& shape, const FramesInLanes& group, float* memory)
      : shape_(shape), group_(group), rows_(memory) {}

  const float* row(int y) {
    const Extent extent = extent_of(shape_, 0);
    float* pixels = rows_ + y % extent.kept_rows * extent.row_floats;
    if (y > newest_) read(newest_ = y, pixels);
    return pixels;
  }

 private:
  __attribute__((noinline)) void read(int y, float* pixels) const {
    group_.read_row(y, shape_.layer(0).size_in, pixels);
  }

  const Shape& shape_;
  const FramesInLanes& group_;
  float* const rows_;
  int newest_ = -1;
};

template <class Shape, int Depth>
class Plane {
 public:
  Plane(const Shape& shape, const FramesInLanes& group, float* memory)
      : shape_(shape),
        weights_(group.weights + weight_offset(shape, Depth - 1)),
        activation_(group.activation),
        below_(shape, group, memory),
        rows_(memory + plane_offset(shape, Depth)) {}

  const float* row(int y) {
    const Extent extent = extent_of(shape_, Depth);
    float* cells = rows_ + y % extent.kept_rows * extent.row_floats;
    if (y <= newest_) return cells;
    newest_ = y;
    const float* inputs[kLargestWindow];
    for (int i = 0; i < window(layer()); ++i) inputs[i] = below_.row(y * layer().pool + i);
    compute(inputs, cells);
    return cells;
  }

 private:
  PYULERL_INLINE Layer layer() const { return shape_.layer(Depth - 1); }

  __attribute__((noinline)) void compute(const float* const* inputs, float* __restrict cells) const {
    const RowTask task{layer(), inputs, activation_, Depth == shape_.depth()};
    if constexpr (Shape::kFixed) {
      constexpr Layer kLayer = Shape::layer(Depth - 1);
      constexpr int kSums = kLayer.pool * kLayer.pool;
      constexpr int kMaps = block_size(kLayer.maps, kSums, kLayer.maps_in == 1 ? kSums : kRegistersForSums);
      constexpr int kCells = block_size(size_out(kLayer), kSums * kMaps, 8);
      compute_row<kLayer.filter, kLayer.pool, kCells, kMaps>(task, weights_, cells);
    } else {
      static_assert(Shape::kLargestPool == 4);
      if (task.layer.pool == 1) compute_any_row<1>(task, weights_, cells);
      if (task.layer.pool == 2) compute_any_row<2>(task, weights_, cells);
      if (task.layer.pool == 3) compute_any_row<3>(task, weights_, cells);
      if (task.layer.pool == 4) compute_any_row<4>(task, weights_, cells);
    }
  }

  const Shape& shape_;
  const float* const weights_;
  const Activation activation_;
  Plane<Shape, Depth - 1> below_;
  float* const rows_;
  int newest_ = -1;
};

// Writes the features of the first `count` frames. `memory` has room for all planes.
template <class Shape, int Depth = Shape::kDepth>
void compress_in_lanes(const Shape& shape, const FramesInLanes& group, int count, float* memory,
                       float* features) {
  if constexpr (!Shape::kFixed && Depth > 1) {
    if (shape.depth() < Depth)
      return compress_in_lanes<Shape, Depth - 1>(shape, group, count, memory, features);
  }
  const float* cell = Plane<Shape, Depth>(shape, group, memory).row(0);
  for (int lane = 0; lane < count; ++lane) {
    for (int map = 0; map < count_features(shape); ++map) *features++ = cell[map * kLanes + lane];
  }
}

}  // namespace
}  // namespace pyulerl
