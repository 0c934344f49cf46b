// The CPU's loops around the CNN's arithmetic: many frames with a frame in each lane, or one frame with a map
// in each lane. Both stream the image through the layers a row at a time, which keeps it in the L1 cache.
// With PaperShape every size folds into a constant.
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

// One frame, with a map in each lane.
struct MapsInLanes {
  static constexpr int kMapsPerVector = kLanes, kFloatsPerPixel = 1;
  const uint8_t* frame;
  const Floats* weights;

  PYULERL_INLINE static Floats input(const float* cell, int map) { return all<Floats>(cell[map]); }

  PYULERL_INLINE void read_row(int row, int width, float* __restrict pixels) const {
    for (int column = 0; column < width; ++column)
      pixels[column] = brightness<float>(frame[row * width + column]);
  }
};

// The sizes of the input of layer `depth`, which at the shape's own depth is its output.
struct Extent {
  int size, cell_floats, row_floats, kept_rows;
};

template <class Layout>
constexpr int vectors_for(int maps) {
  return (maps + Layout::kMapsPerVector - 1) / Layout::kMapsPerVector;
}

template <class Layout, class Shape>
PYULERL_RULE constexpr Extent extent_of(const Shape& shape, int depth) {
  const int size = depth == 0 ? shape.layer(0).size_in : size_out(shape.layer(depth - 1));
  const int cell_floats =
      depth == 0 ? Layout::kFloatsPerPixel : vectors_for<Layout>(shape.layer(depth - 1).maps) * kLanes;
  // Where sizes are not constants, the last block of a row may reach beyond its end.
  const int padding = Shape::kFixed ? 0 : depth == 0 ? 4 * kLanes : 16;
  return {size, cell_floats, ((size + padding) * cell_floats + kLanes - 1) / kLanes * kLanes,
          depth == Shape::kDepth || depth == shape.depth() ? 1 : window(shape.layer(depth))};
}

// How much memory the planes below `depth` take. After its rows, each has a block for its flat cell.
template <class Layout, class Shape>
PYULERL_RULE constexpr int plane_offset(const Shape& shape, int depth) {
  int offset = 0;
  for (int i = 0; i < depth; ++i) {
    const Extent extent = extent_of<Layout>(shape, i);
    offset += extent.kept_rows * extent.row_floats + (i > 0) * extent.cell_floats * (Shape::kFixed ? 1 : 16);
  }
  return offset;
}

constexpr int kLargestWindow = AnyShape::kLargestPool + AnyShape::kLargestFilter - 1;

// What it takes to compute some cells of one row of a layer.
struct RowTask {
  Layer layer;
  int count, input_cell_floats;
  const float* const* inputs;
  Activation activation;
  bool last;
};

// Works in blocks of `Cells` cells and `Maps` vectors of maps. `Filter` is 0 unless the sizes are constants,
// and only then need the blocks fit exactly.
template <int MapsIn, int Filter, int Pool, int Cells, int Maps, class Layout, class Weight>
PYULERL_RULE void compute_row(const RowTask task, const Weight* weights, float* __restrict cells) {
  const Layer layer = task.layer;
  const int vectors = vectors_for<Layout>(layer.maps), taps = fan_in(layer), cell_floats = vectors * kLanes;
  for (int x = 0; x < task.count; x += Cells) {
    const float* corner[Filter ? Pool + Filter - 1 : kLargestWindow];
    for (int y = 0; y < window(layer); ++y) corner[y] = task.inputs[y] + x * Pool * task.input_cell_floats;
    PYULERL_NO_UNROLL for (int first = 0; first < vectors; first += Maps) {
      const auto vector = [&](int map) PYULERL_INLINE {
        return Filter || first + map < vectors ? first + map : first;
      };
      convolve_and_pool<MapsIn, Filter, Pool, Cells, Maps, Floats>(
          [&](int y, int column, int in)
              PYULERL_INLINE { return Layout::input(corner[y] + column * task.input_cell_floats, in); },
          [&](int map, int tap) PYULERL_INLINE { return all<Floats>(weights[vector(map) * taps + tap]); },
          [&](int cell, int map, Floats largest) PYULERL_INLINE {
            store(cells + (x + cell) * cell_floats + vector(map) * kLanes,
                  largest + weights[vectors * taps + vector(map)]);
          },
          layer.maps_in, layer.filter);
    }
  }
  for (int at = 0; at < task.count * cell_floats; at += kLanes) {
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

template <int Pool, class Layout, class Weight>
__attribute__((noinline)) void compute_any_row(const RowTask& task, const Weight* weights, float* cells) {
  constexpr int kMaps = block_size(Layout::kMapsPerVector == 1 ? 4 : 1, Pool * Pool, kRegistersForSums);
  constexpr int kCells = block_size(Layout::kMapsPerVector == 1 ? 4 : 8, Pool * Pool * kMaps, kRegisters / 2);
  compute_row<0, 0, Pool, kCells, kMaps, Layout>(task, weights, cells);
}

// The input of layer `Depth`: the few rows of it that are still needed, and how to make more.
template <class Shape, class Layout, int Depth>
class Plane;

template <class Shape, class Layout>
class Plane<Shape, Layout, 0> {
 public:
  const int flat_rows;

  Plane(const Shape& shape, const Layout& layout, Activation, int flat_rows, float* memory)
      : flat_rows(flat_rows), shape_(shape), layout_(layout), rows_(memory) {}

  PYULERL_INLINE Extent extent() const { return extent_of<Layout>(shape_, 0); }

  const float* row(int y) {
    float* pixels = rows_ + y % extent().kept_rows * extent().row_floats;
    if (y > newest_) read(newest_ = y, pixels);
    return pixels;
  }

  // A row that holds the value of the flat rows in all its cells.
  const float* flat_row() {
    read(0, rows_);
    return rows_;
  }

 private:
  __attribute__((noinline)) void read(int y, float* pixels) const {
    layout_.read_row(y, extent().size, pixels);
  }

  const Shape& shape_;
  const Layout& layout_;
  float* const rows_;
  int newest_ = -1;
};

template <class Shape, class Layout, int Depth>
class Plane {
 public:
  // If the top `flat_rows` rows of every frame hold one value, so do the top rows of each plane, and one cell
  // stands for them all. It goes through the same arithmetic, so the shortcut is exact.
  Plane(const Shape& shape, const Layout& layout, Activation activation, int flat_rows, float* memory)
      : shape_(shape),
        weights_(layout.weights + weight_offset(Depth - 1, Layout::kMapsPerVector, shape)),
        activation_(activation),
        below_(shape, layout, activation, flat_rows, memory),
        rows_(memory + plane_offset<Layout>(shape, Depth)),
        flat_rows(rows_within(layer(), below_.flat_rows)) {
    if (this->flat_rows == 0) return;
    const float* inputs[kLargestWindow];
    inputs[0] = below_.flat_row();
    for (int y = 1; y < window(layer()); ++y) inputs[y] = inputs[0];
    compute<true>(inputs, flat_cell());
  }

  PYULERL_INLINE Extent extent() const { return extent_of<Layout>(shape_, Depth); }

  // Rows must be asked for from the top down; the last few of them stay valid.
  const float* row(int y) {
    float* cells = rows_ + y % extent().kept_rows * extent().row_floats;
    if (y <= newest_) return cells;
    newest_ = y;
    if (y < flat_rows) return fill_flat(cells);
    const float* inputs[kLargestWindow];
    for (int i = 0; i < window(layer()); ++i) inputs[i] = below_.row(y * layer().pool + i);
    compute<false>(inputs, cells);
    return cells;
  }

  const float* flat_row() { return fill_flat(rows_); }

 private:
  PYULERL_INLINE Layer layer() const { return shape_.layer(Depth - 1); }
  PYULERL_INLINE float* flat_cell() const { return rows_ + extent().kept_rows * extent().row_floats; }

  const float* fill_flat(float* cells) const {
    const int floats = extent().cell_floats;
    for (int x = 0; x < extent().size; ++x)
      __builtin_memcpy(cells + x * floats, flat_cell(), floats * sizeof(float));
    return cells;
  }

  template <bool OneCell>
  __attribute__((noinline)) void compute(const float* const* inputs, float* __restrict cells) const {
    const RowTask task{layer(),     OneCell ? 1 : extent().size, below_.extent().cell_floats, inputs,
                       activation_, Depth == shape_.depth()};
    if constexpr (Shape::kFixed) {
      constexpr Layer kLayer = Shape::layer(Depth - 1);
      constexpr int kSums = kLayer.pool * kLayer.pool;
      constexpr int kMaps = block_size(vectors_for<Layout>(kLayer.maps), kSums,
                                       kLayer.maps_in == 1 ? kSums : kRegistersForSums);
      constexpr int kCells = block_size(OneCell ? 1 : size_out(kLayer), kSums * kMaps, 8);
      compute_row<kLayer.maps_in, kLayer.filter, kLayer.pool, kCells, kMaps, Layout>(task, weights_, cells);
    } else {
      static_assert(Shape::kLargestPool == 4);
      if (task.layer.pool == 1) compute_any_row<1, Layout>(task, weights_, cells);
      if (task.layer.pool == 2) compute_any_row<2, Layout>(task, weights_, cells);
      if (task.layer.pool == 3) compute_any_row<3, Layout>(task, weights_, cells);
      if (task.layer.pool == 4) compute_any_row<4, Layout>(task, weights_, cells);
    }
  }

  const Shape& shape_;
  const decltype(Layout::weights) weights_;
  const Activation activation_;
  Plane<Shape, Layout, Depth - 1> below_;
  float* const rows_;
  int newest_ = -1;

 public:
  const int flat_rows;
};

}  // namespace
}  // namespace pyulerl
