// What the network kernels are given. All arrays belong to the caller.
#pragma once

#include "nets/controller.hpp"

namespace pyulerl {

// What each layer of one compressor makes of rows that hold nothing but `pixel`.
struct FlatCell {
  bool known;
  uint8_t pixel;
  float inputs[AnyShape::kDepth][kMostUnits], sums[AnyShape::kDepth][kMostUnits];
};

// Kept from frame to frame, for as long as the weights stay the same.
struct FlatRows {
  FlatCell above, below;
  PYULERL_INLINE void forget() { above.known = below.known = false; }
};

// Every network sees every frame: item i is frame i % frames_count in network i / frames_count.
struct CompressBatch {
  AnyShape shape;
  Activation activation;
  const float* weights;
  const uint8_t* frames;
  size_t frames_count;
  bool shortcuts;
  float* features;
};

// A controller each, and one compressor for all or one each.
struct Networks {
  Design design;
  size_t count;
  const float* compressors;
  size_t compressor_stride;  // 0 if all share one
  const float* controllers;
};

PYULERL_RULE const float* compressor_of(const Networks& networks, size_t index) {
  return networks.compressors + index * networks.compressor_stride;
}

PYULERL_RULE const float* controller_of(const Networks& networks, size_t index) {
  return networks.controllers + index * layout_of(networks.design).size;
}

// Zero at the start of an episode.
struct PolicyState {
  ControllerState<float> controller;
  FlatRows flat;
};

// Item i is one step of the networks `rows[i]`, on frame i; or where they have no compressor, on inputs i.
struct PolicyBatch {
  const Networks& networks;
  const Row* rows;
  PolicyState* states;  // one for each of the networks
  const void* observations;
  float* outputs;
};

constexpr int kLargestPicture = 2048, kLargestPlane = 256;

// A pixel is one byte, or three or four that begin with R, G and B.
struct Picture {
  const uint8_t* pixels;
  int height, width, channels;
};

}  // namespace pyulerl
