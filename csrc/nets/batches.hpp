// What the network kernels are given. All arrays belong to the caller.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "nets/shape.hpp"

namespace pyulerl {

struct Network {
  const AnyShape* shape;  // null for the paper's
  Activation activation;
  const float* weights;
};

// Every network sees every frame: item i is frame i % frames_count in network i / frames_count.
struct CompressBatch {
  Network first;
  const uint8_t* frames;
  size_t frames_count;
  bool shortcuts;
  float* features;
};

constexpr int kLargestPicture = 2048, kLargestPlane = 256;

// A pixel is one byte, or three or four that begin with R, G and B.
struct Picture {
  const uint8_t* pixels;
  int height, width, channels;
};

}  // namespace pyulerl
