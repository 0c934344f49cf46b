// SplitMix64 (Steele, Lea and Flood, 2014).
#pragma once

#include "base/scalar.hpp"

namespace pyulerl {

using Seed = unsigned long long;
constexpr Seed kSplitMixStep = 0x9E3779B97F4A7C15;

// Advances `state` and returns its next number.
PYULERL_RULE Seed draw(Seed& state) {
  Seed z = state += kSplitMixStep;
  z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9;
  z = (z ^ z >> 27) * 0x94D049BB133111EB;
  return z ^ z >> 31;
}

PYULERL_RULE int draw_below(Seed& state, int limit) {
  return static_cast<int>((draw(state) >> 32) * limit >> 32);
}

// The state of an independent stream for each `index`.
PYULERL_RULE Seed substream(Seed seed, Seed index) {
  Seed mixed = draw(seed) ^ index;
  return draw(mixed);
}

}  // namespace pyulerl
