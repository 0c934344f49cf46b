// Frames to features on the CPU: chooses what the lanes stand for, and arranges the weights to match.
#pragma once

#include "nets/planes.hpp"

namespace pyulerl {
namespace {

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

// Where the parts of a compressor's memory end, in vectors. They come in this order.
struct MemoryPlan {
  int regrouped, planes, weights_in_lanes;
};

template <class Shape>
constexpr MemoryPlan plan_of(const Shape& shape) {
  const int regrouped = weight_offset(shape.depth(), kLanes, shape);
  const int planes = regrouped + plane_offset<FramesInLanes<float>>(shape, shape.depth() + 1) / kLanes;
  return {regrouped, planes, planes + count_weights(shape)};
}

template <class Shape>
struct CompressorMemory {
  explicit CompressorMemory(const Shape&) {}
  Floats vectors[plan_of(Shape{}).weights_in_lanes];
};

template <>
struct CompressorMemory<AnyShape> {
  explicit CompressorMemory(const AnyShape& shape) : vectors(new Floats[plan_of(shape).weights_in_lanes]) {}
  CompressorMemory(const CompressorMemory&) = delete;
  ~CompressorMemory() { delete[] vectors; }
  Floats* const vectors;
};

template <class Shape>
class Compressor {
  // A frame on its own takes about 1.7 times its share of a full vector.
  static constexpr int kFewestInLanes = kLanes * 6 / 10 + 1;

 public:
  // The caller promises that this many rows at the top of each frame hold a single value.
  int flat_rows;

  Compressor(const Shape& shape, Activation activation, int flat_rows)
      : flat_rows(flat_rows), shape_(shape), activation_(activation), memory_(shape) {}

  // Writes the features of each frame in turn.
  void compress(FrameGroup group, float* features) {
    const int count = group.count;
    if (count < kFewestInLanes) {
      for (int i = 0; i < count; ++i)
        compress_one(group.frames[i], group.weights[i], features + i * count_features(shape_));
      return;
    }
    while (group.count < kLanes) group.add(group.frames[0], group.weights[0]);
    bool shared = true;
    for (const float* weights : group.weights) shared &= weights == group.weights[0];
    if (shared) return compress_lanes<float>({group.frames, group.weights[0]}, count, features);
    compress_lanes<Floats>({group.frames, spread_over_lanes(group)}, count, features);
  }

  void compress_one(const uint8_t* frame, const float* weights, float* features) {
    compress_one(frame, weights, shape_.depth(), features);
  }

  // Writes the output of the first `depth` layers as [row][column][map]. A fixed shape runs them all.
  void compress_one(const uint8_t* frame, const float* weights, int depth, float* output) {
    if (weights != regrouped_from_) regroup(weights);
    with_top_plane(MapsInLanes{frame, memory_.vectors}, depth, [&](auto& top) {
      const int maps = shape_.layer(Shape::kFixed ? Shape::kDepth - 1 : depth - 1).maps;
      for (int y = 0; y < top.extent().size; ++y) {
        const float* row = top.row(y);
        for (int x = 0; x < top.extent().size; ++x, output += maps)
          __builtin_memcpy(output, row + x * top.extent().cell_floats, maps * sizeof(float));
      }
    });
  }

 private:
  template <int Depth = Shape::kDepth, class Layout, class Use>
  void with_top_plane(const Layout& layout, int depth, Use use) {
    if constexpr (!Shape::kFixed && Depth > 1) {
      if (depth < Depth) return with_top_plane<Depth - 1>(layout, depth, use);
    }
    auto* memory = reinterpret_cast<float*>(memory_.vectors + plan_of(shape_).regrouped);
    Plane<Shape, Layout, Depth> top(shape_, layout, activation_, flat_rows, memory);
    use(top);
  }

  template <class Weight>
  void compress_lanes(const FramesInLanes<Weight>& layout, int count, float* features) {
    with_top_plane(layout, shape_.depth(), [&](auto& top) {
      const float* cell = top.row(0);
      for (int lane = 0; lane < count; ++lane) {
        for (int map = 0; map < count_features(shape_); ++map) *features++ = cell[map * kLanes + lane];
      }
    });
  }

  // Puts the same weight of each frame's network side by side.
  const Floats* spread_over_lanes(const FrameGroup& group) {
    Floats* weights = memory_.vectors + plan_of(shape_).planes;
    const int count = count_weights(shape_), in_squares = count / kLanes * kLanes;
    for (int first = 0; first < in_squares; first += kLanes) {
      Floats square[kLanes];
      PYULERL_UNROLL for (int lane = 0; lane < kLanes; ++lane) square[lane] =
          load<Floats>(group.weights[lane] + first);
      transpose(square);
      PYULERL_UNROLL for (int i = 0; i < kLanes; ++i) weights[first + i] = square[i];
    }
    for (int i = in_squares; i < count; ++i) {
      for (int lane = 0; lane < kLanes; ++lane) weights[i][lane] = group.weights[lane][i];
    }
    return weights;
  }

  // Puts the weights of neighbouring maps side by side.
  void regroup(const float* weights) {
    regrouped_from_ = weights;
    Floats* to = memory_.vectors;
    for (int i = 0, count = plan_of(shape_).regrouped; i < count; ++i) to[i] = Floats{};
    for (int depth = 0; depth < shape_.depth(); ++depth) {
      const Layer layer = shape_.layer(depth);
      const int taps = fan_in(layer), vectors = vectors_for<MapsInLanes>(layer.maps);
      for (int map = 0; map < layer.maps; ++map) {
        for (int tap = 0; tap < taps; ++tap) to[map / kLanes * taps + tap][map % kLanes] = *weights++;
      }
      to += vectors * taps;
      for (int map = 0; map < layer.maps; ++map) to[map / kLanes][map % kLanes] = *weights++;
      to += vectors;
    }
  }

  const Shape shape_;
  const Activation activation_;
  const float* regrouped_from_ = nullptr;
  CompressorMemory<Shape> memory_;
};

}  // namespace
}  // namespace pyulerl
