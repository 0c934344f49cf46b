// One byte from each colour pixel of `Stride` bytes that begin with R, G and B. The loops are written to
// vectorise.
#pragma once

#include "base/scalar.hpp"

namespace pyulerl {

// Rounded down, and 0 for black.
template <int Stride>
static void saturations(const uint8_t* __restrict pixels, size_t count, uint8_t* __restrict plane) {
  for (size_t i = 0; i < count; ++i, pixels += Stride) {
    const uint8_t red = pixels[0], green = pixels[1], blue = pixels[2];
    const uint8_t greater = red > green ? red : green, lesser = red > green ? green : red;
    const int high = greater > blue ? greater : blue, low = lesser < blue ? lesser : blue;
    // Floats divide in vectors. No quotient of bytes lies close enough to a whole number to round up to it.
    plane[i] =
        static_cast<uint8_t>(static_cast<float>(255 * (high - low)) / static_cast<float>(high + (high == 0)));
  }
}

// The luma of ITU-R BT.601, in 256ths.
template <int Stride>
static void greys(const uint8_t* __restrict pixels, size_t count, uint8_t* __restrict plane) {
  for (size_t i = 0; i < count; ++i, pixels += Stride) {
    plane[i] = static_cast<uint8_t>(
        static_cast<unsigned short>(77 * pixels[0] + 150 * pixels[1] + 29 * pixels[2] + 128) >> 8);
  }
}

}  // namespace pyulerl
