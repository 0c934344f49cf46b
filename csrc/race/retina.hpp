// What a driver does to a frame before its compressor sees it.
#pragma once

#include "race/render.hpp"

namespace pyulerl {
namespace {

// Leaves only what both simulators agree on: whether the ground is bright or dark. The sky is drawn apart.
void clean_ground(const uint8_t* frame, uint8_t* cleaned) {
  constexpr uint8_t kBrightAbove = 76;
  for (int at = kSkyRows * kFrameSize; at < kFramePixels; ++at) {
    cleaned[at] = frame[at] > kBrightAbove ? kSaturation.grass : kSaturation.road;
  }
}

void mirror_rows(const uint8_t* __restrict frame, int first_row, uint8_t* __restrict mirrored) {
  for (int row = first_row * kFrameSize; row < kFramePixels; row += kFrameSize) {
    for (int at = 0; at < kFrameSize; at += 8) {
      store(mirrored + row + at, __builtin_bswap64(load<uint64_t>(frame + row + kFrameSize - 8 - at)));
    }
  }
}

}  // namespace
}  // namespace pyulerl
