// The CPU's loops around the CNN's arithmetic: many frames with a frame in each lane, or one frame with a map
// in each lane. Both stream the image through the layers a row at a time, which keeps it in the L1 cache.
#pragma once

#include "base/lanes.hpp"
#include "nets/cnn.hpp"

namespace pyulerl {
namespace {

// A frame in each lane. Weight is float if the frames share a network, and Floats if each has its own.
template <class Weight>
struct FramesInLanes {
  static constexpr int kMapsPerVector = 1, kFloatsPerPixel = kLanes;
  const uint8_t* const* frames;
  const Weight* weights;

  PYULERL_INLINE static Floats input(const float* cell, int map) { return load<Floats>(cell + map * kLanes); }

  void read_row(int row, int width, float* pixels) const {
    for (int column = 0; column < width; column += 4 * kLanes) {
      Ints words[kLanes];
      PYULERL_UNROLL for (int lane = 0; lane < kLanes; ++lane) {
        const uint8_t* from = frames[lane] + row * width + column;
        words[lane] = load<Ints>(from);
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
};

// One frame, with a map in each lane.
struct MapsInLanes {
  static constexpr int kMapsPerVector = kLanes, kFloatsPerPixel = 1;
  const uint8_t* frame;
  const Floats* weights;

  PYULERL_INLINE static Floats input(const float* cell, int map) { return all<Floats>(cell[map]); }

  void read_row(int row, int width, float* pixels) const {
    for (int column = 0; column < width; ++column)
      pixels[column] = brightness<float>(frame[row * width + column]);
  }
};

// The input of layer `Depth`: the few rows of it that are still needed, and how to make more.
template <class Shape, class Layout, int Depth>
class Plane;

template <class Shape, class Layout>
class Plane<Shape, Layout, 0> {
 public:
  static constexpr int kSize = Shape::layer(0).size_in, kCellFloats = Layout::kFloatsPerPixel;
  static constexpr int kKept = window(Shape::layer(0));
  const int flat_rows;

  Plane(const Layout& layout, Activation, int flat_rows) : flat_rows(flat_rows), layout_(layout) {}

  const float* row(int y) {
    float* pixels = rows_[y % kKept];
    if (y > newest_) layout_.read_row(newest_ = y, kSize, pixels);
    return pixels;
  }

  // A row that holds the value of the flat rows in all its cells.
  const float* flat_row() {
    layout_.read_row(0, kSize, rows_[0]);
    return rows_[0];
  }

 private:
  const Layout& layout_;
  int newest_ = -1;
  alignas(64) float rows_[kKept][kSize * kCellFloats];
};

template <class Shape, class Layout, int Depth>
class Plane {
  using Below = Plane<Shape, Layout, Depth - 1>;
  static constexpr Layer kLayer = Shape::layer(Depth - 1);
  static constexpr bool kLast = Depth == Shape::kDepth;
  static constexpr int kWindow = window(kLayer), kFanIn = fan_in(kLayer);
  static constexpr int kVectors = (kLayer.maps + Layout::kMapsPerVector - 1) / Layout::kMapsPerVector;
  static constexpr int kOffset = weight_offset<Shape>(Depth - 1, Layout::kMapsPerVector);

 public:
  static constexpr int kSize = size_out(kLayer), kCellFloats = kVectors * kLanes;
  static constexpr int kKept = kLast ? 1 : window(Shape::layer(kLast ? 0 : Depth));

  // If the top `flat_rows` rows of every frame hold one value, so do the top rows of each plane, and one cell
  // stands for them all. It goes through the same arithmetic, so the shortcut is exact.
  Plane(const Layout& layout, Activation activation, int flat_rows)
      : layout_(layout),
        activation_(activation),
        below_(layout, activation, flat_rows),
        flat_rows(rows_within(kLayer, below_.flat_rows)) {
    if (this->flat_rows == 0) return;
    const float* inputs[kWindow];
    inputs[0] = below_.flat_row();
    for (int y = 1; y < kWindow; ++y) inputs[y] = inputs[0];
    compute<1>(inputs, flat_cell_);
  }

  // Rows must be asked for from the top down; the last kKept of them stay valid.
  const float* row(int y) {
    float* cells = rows_[y % kKept];
    if (y <= newest_) return cells;
    newest_ = y;
    if (y < flat_rows) return fill_flat(cells);
    const float* inputs[kWindow];
    for (int i = 0; i < kWindow; ++i) inputs[i] = below_.row(y * kLayer.pool + i);
    compute<kSize>(inputs, cells);
    return cells;
  }

  const float* flat_row() { return fill_flat(rows_[0]); }

 private:
  const float* fill_flat(float* cells) const {
    for (int x = 0; x < kSize; ++x) __builtin_memcpy(cells + x * kCellFloats, flat_cell_, sizeof flat_cell_);
    return cells;
  }

  // The largest divisor of `count` whose sums leave enough registers for weights and inputs.
  static constexpr int block_size(int count, int sums_each, int budget) {
    int size = count;
    while (size > 1 && (count % size != 0 || size * sums_each > budget)) --size;
    return size;
  }

  template <int Count>
  __attribute__((noinline)) void compute(const float* const (&inputs)[kWindow],
                                         float* __restrict cells) const {
    constexpr int kSums = kLayer.pool * kLayer.pool;
    constexpr int kMaps = block_size(kVectors, kSums, kLayer.maps_in == 1 ? kSums : kRegisters * 5 / 8);
    constexpr int kCells = block_size(Count, kSums * kMaps, 8);
    const auto* weights = layout_.weights + kOffset;
    for (int x = 0; x < Count; x += kCells) {
      const float* corner[kWindow];
      for (int y = 0; y < kWindow; ++y) corner[y] = inputs[y] + x * kLayer.pool * Below::kCellFloats;
      PYULERL_NO_UNROLL for (int first = 0; first < kVectors; first += kMaps) {
        convolve_and_pool<kLayer.maps_in, kLayer.filter, kLayer.pool, kCells, kMaps, Floats>(
            [&](int y, int column, int in)
                PYULERL_INLINE { return Layout::input(corner[y] + column * Below::kCellFloats, in); },
            [&](int map, int tap)
                PYULERL_INLINE { return all<Floats>(weights[(first + map) * kFanIn + tap]); },
            [&](int cell, int map, Floats largest) PYULERL_INLINE {
              store(cells + (x + cell) * kCellFloats + (first + map) * kLanes,
                    largest + weights[kVectors * kFanIn + first + map]);
            });
      }
    }
    const Activation activation = activation_;
    for (int at = 0; at < Count * kCellFloats; at += kLanes) {
      store(cells + at, activate(load<Floats>(cells + at), activation, kLast));
    }
  }

  const Layout& layout_;
  const Activation activation_;
  Below below_;
  int newest_ = -1;
  alignas(64) float flat_cell_[kCellFloats];
  alignas(64) float rows_[kKept][kSize * kCellFloats];

 public:
  const int flat_rows;
};

// Up to kLanes frames, each with the weights that it is to be compressed with.
struct FrameGroup {
  int count = 0;
  const uint8_t* frames[kLanes];
  const float* weights[kLanes];

  void add(const uint8_t* frame, const float* its_weights) {
    frames[count] = frame;
    weights[count++] = its_weights;
  }
};

template <class Shape>
class Compressor {
  static constexpr int kWeights = weight_offset<Shape>(Shape::kDepth);
  static constexpr int kMapsOut = Shape::layer(Shape::kDepth - 1).maps;
  // A frame on its own takes about 1.7 times its share of a full vector.
  static constexpr int kFewestInLanes = kLanes * 6 / 10 + 1;

 public:
  // The caller promises that the top `flat_rows` rows of each frame hold a single value.
  Compressor(Activation activation, int flat_rows) : activation_(activation), flat_rows_(flat_rows) {}

  // Writes the features of each frame in turn.
  void compress(FrameGroup group, float* features) {
    const int count = group.count;
    if (count < kFewestInLanes) {
      for (int i = 0; i < count; ++i)
        compress_one(group.frames[i], group.weights[i], features + i * kMapsOut);
      return;
    }
    while (group.count < kLanes) group.add(group.frames[0], group.weights[0]);
    bool shared = true;
    for (const float* weights : group.weights) shared &= weights == group.weights[0];
    if (shared) return compress_lanes<float>({group.frames, group.weights[0]}, count, features);

    Floats weights[kWeights];
    for (int next = 0; next < kWeights; next += kLanes) {
      const int first = next + kLanes <= kWeights ? next : kWeights - kLanes;
      Floats square[kLanes];
      PYULERL_UNROLL for (int lane = 0; lane < kLanes; ++lane) square[lane] =
          load<Floats>(group.weights[lane] + first);
      transpose(square);
      PYULERL_UNROLL for (int i = 0; i < kLanes; ++i) weights[first + i] = square[i];
    }
    compress_lanes<Floats>({group.frames, weights}, count, features);
  }

  // Writes the output of the first `Depth` layers as [row][column][map]; for all of them, the features.
  template <int Depth = Shape::kDepth>
  void compress_one(const uint8_t* frame, const float* weights, float* output) {
    if (weights != regrouped_from_) regroup(weights);
    const MapsInLanes layout{frame, regrouped_};
    Plane<Shape, MapsInLanes, Depth> top(layout, activation_, flat_rows_);
    constexpr int kMaps = Shape::layer(Depth - 1).maps;
    for (int y = 0; y < top.kSize; ++y) {
      const float* row = top.row(y);
      for (int x = 0; x < top.kSize; ++x, output += kMaps)
        __builtin_memcpy(output, row + x * top.kCellFloats, kMaps * sizeof(float));
    }
  }

 private:
  template <class Weight>
  void compress_lanes(const FramesInLanes<Weight>& layout, int count, float* features) const {
    Plane<Shape, FramesInLanes<Weight>, Shape::kDepth> top(layout, activation_, flat_rows_);
    const float* cell = top.row(0);
    for (int lane = 0; lane < count; ++lane) {
      for (int map = 0; map < kMapsOut; ++map) *features++ = cell[map * kLanes + lane];
    }
  }

  // Puts the weights of neighbouring maps side by side.
  void regroup(const float* weights) {
    regrouped_from_ = weights;
    for (Floats& entry : regrouped_) entry = Floats{};
    Floats* to = regrouped_;
    for (int depth = 0; depth < Shape::kDepth; ++depth) {
      const Layer layer = Shape::layer(depth);
      const int taps = fan_in(layer), vectors = (layer.maps + kLanes - 1) / kLanes;
      for (int map = 0; map < layer.maps; ++map) {
        for (int tap = 0; tap < taps; ++tap) to[map / kLanes * taps + tap][map % kLanes] = *weights++;
      }
      to += vectors * taps;
      for (int map = 0; map < layer.maps; ++map) to[map / kLanes][map % kLanes] = *weights++;
      to += vectors;
    }
  }

  const Activation activation_;
  const int flat_rows_;
  const float* regrouped_from_ = nullptr;
  Floats regrouped_[weight_offset<Shape>(Shape::kDepth, kLanes)];
};

}  // namespace
}  // namespace pyulerl
