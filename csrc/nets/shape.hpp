// The sizes of a compressor.
#pragma once

namespace pyulerl {

// The most maps in a layer, and the most inputs, hidden units or outputs of a controller.
constexpr int kMostUnits = 64;

// A convolution (stride 1, no padding) and the non-overlapping max-pooling after it.
struct Layer {
  int size_in, maps_in, maps, filter, pool;
};

// A GPU's kernels are compiled for each shape that they meet. The CPU's know only the paper's in advance.
#if !defined(PYULERL_LAYERS)
#define PYULERL_DEPTH 4
#define PYULERL_LAYERS {64, 1, 10, 2, 3}, {21, 10, 10, 2, 2}, {10, 10, 10, 2, 3}, {3, 10, 3, 2, 2}
#endif

struct FixedShape {
  static constexpr bool kFixed = true;
  static constexpr int kDepth = PYULERL_DEPTH;
  static constexpr int depth() { return kDepth; }
  // A function, since a GPU's code cannot refer to a constant array.
  static constexpr Layer layer(int depth) {
    constexpr Layer kLayers[kDepth] = {PYULERL_LAYERS};
    return kLayers[depth];
  }
};

// A shape that is known only at run time. Its last layer has one cell, whose maps are the features.
struct AnyShape {
  static constexpr bool kFixed = false;
  static constexpr int kDepth = 6, kLargestFilter = 8, kLargestPool = 4;  // at most
  int count;
  Layer layers[kDepth];
  constexpr int depth() const { return count; }
  constexpr Layer layer(int depth) const { return layers[depth]; }
};

static constexpr int size_out(Layer layer) { return (layer.size_in - layer.filter + 1) / layer.pool; }
// The side of the square of inputs that one pooled cell depends on.
static constexpr int window(Layer layer) { return layer.pool + layer.filter - 1; }
static constexpr int fan_in(Layer layer) { return layer.maps_in * layer.filter * layer.filter; }

// Where a layer's weights begin; at the shape's depth, how many there are in all. A layer holds its filters
// as [out][in][row][column], then its biases.
template <class Shape>
static constexpr int weight_offset(const Shape& shape, int depth) {
  int offset = 0;
  for (int i = 0; i < depth; ++i) offset += shape.layer(i).maps * (fan_in(shape.layer(i)) + 1);
  return offset;
}

template <class Shape>
static constexpr int count_weights(const Shape& shape) {
  return weight_offset(shape, shape.depth());
}

template <class Shape>
static constexpr int count_features(const Shape& shape) {
  return shape.layer(shape.depth() - 1).maps;
}

template <class Shape>
static constexpr int count_pixels(const Shape& shape) {
  return shape.layer(0).size_in * shape.layer(0).size_in;
}

// With kRelu the last layer is linear.
enum class Activation : int { kTanh, kRelu };

}  // namespace pyulerl
