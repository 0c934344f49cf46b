// From a frame to a controller's inputs on the CPU, for any design.
#pragma once

#include "nets/band.hpp"
#include "race/render.hpp"

namespace pyulerl {
namespace {

void clean_frame(const uint8_t* frame, uint8_t* seen) {
  draw_sky<kFrameSize>(kSaturation, seen);
  for (int at = kSkyRows * kFrameSize; at < kFramePixels; ++at)
    seen[at] = static_cast<uint8_t>(cleaned(frame[at]));
}

class Retina {
 public:
  Retina(const Design& design, bool shortcuts)
      : design_(design), shortcuts_(shortcuts), compressor_(design.shape, design.activation) {}

  // Gives emit(index, value) the features of the frame, and for a symmetric design then its mirror image's.
  template <class Emit>
  PYULERL_INLINE void look(const uint8_t* pixels, Band within, const float* weights, FlatRows& flat,
                           Emit emit) {
    if (design_.cleans) clean_frame(pixels, seen_), pixels = seen_;
    const int size = design_.shape.layer(0).size_in;
    const Band band = shortcuts_ ? band_of(pixels, size, within) : Band{0, size};
    for (int side = 0, index = 0; side <= design_.symmetric; ++side) {
      const float* features =
          compressor_.compress({pixels, band, side == 1}, weights, flat, design_.shape.depth());
      for (int i = 0; i < design_.inputs; ++i) emit(index++, features[i]);
    }
  }

 private:
  const Design& design_;
  const bool shortcuts_;
  BandCompressor compressor_;
  alignas(64) uint8_t seen_[kFramePixels];
};

}  // namespace
}  // namespace pyulerl
