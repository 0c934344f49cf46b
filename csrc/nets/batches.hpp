// What the network kernels are given. All arrays belong to the caller.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "nets/shape.hpp"

namespace pyulerl {

// Every network sees every frame: item i is frame i % frames_count in network i / frames_count.
struct CompressBatch {
  const float* weights;
  const uint8_t* frames;
  size_t frames_count;
  Activation activation;
  bool shortcuts;
  float* features;
};

}  // namespace pyulerl
