// The sizes of the networks.
#pragma once

namespace pyulerl {

// A convolution (stride 1, no padding) and the non-overlapping max-pooling after it.
struct Layer {
  int size_in, maps_in, maps, filter, pool;
};

struct PaperShape {
  static constexpr bool kFixed = true;
  static constexpr int kDepth = 4;
  static constexpr int depth() { return kDepth; }
  // A function, since a GPU's code cannot refer to a constant array.
  static constexpr Layer layer(int depth) {
    constexpr Layer kLayers[kDepth] = {
        {64, 1, 10, 2, 3}, {21, 10, 10, 2, 2}, {10, 10, 10, 2, 3}, {3, 10, 3, 2, 2}};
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
// How many of a layer's top rows depend only on the top `rows` rows of its input.
static constexpr int rows_within(Layer layer, int rows) {
  return rows < window(layer) ? 0 : (rows - window(layer)) / layer.pool + 1;
}
static constexpr int fan_in(Layer layer) { return layer.maps_in * layer.filter * layer.filter; }

// Where a layer's weights begin when `group` maps share each entry; at its depth, how many there are in all.
// A layer holds its filters as [out][in][row][column], then its biases.
template <class Shape>
static constexpr int weight_offset(int depth, int group = 1, const Shape& shape = {}) {
  int offset = 0;
  for (int i = 0; i < depth; ++i) {
    offset += (shape.layer(i).maps + group - 1) / group * (fan_in(shape.layer(i)) + 1);
  }
  return offset;
}

template <class Shape>
static constexpr int count_weights(const Shape& shape) {
  return weight_offset(shape.depth(), 1, shape);
}

template <class Shape>
static constexpr int count_features(const Shape& shape) {
  return shape.layer(shape.depth() - 1).maps;
}

template <class Shape>
static constexpr int count_pixels(const Shape& shape) {
  return shape.layer(0).size_in * shape.layer(0).size_in;
}

constexpr int kFrameSize = PaperShape::layer(0).size_in;
constexpr int kFramePixels = count_pixels(PaperShape{});
constexpr int kFeatures = count_features(PaperShape{});
constexpr int kCompressorWeights = count_weights(PaperShape{});

constexpr int kHidden = 3, kOutputs = 3;
constexpr int kControllerWeights = kHidden * (kFeatures + kHidden + 1) + kOutputs * (kHidden + 1);

// With kRelu the last layer is linear.
enum class Activation : int { kTanh, kRelu };

}  // namespace pyulerl
