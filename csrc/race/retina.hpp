// What a driver does to a frame before its compressor sees it.
#pragma once

#include "race/render.hpp"

namespace pyulerl {
namespace {

// The sky is drawn apart.
void clean_ground(const uint8_t* frame, uint8_t* seen) {
  for (int at = kSkyRows * kFrameSize; at < kFramePixels; ++at)
    seen[at] = static_cast<uint8_t>(cleaned(frame[at]));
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
