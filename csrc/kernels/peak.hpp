// Multiply-adds and nothing else: the limit that the benchmarks compare the kernels with.
#pragma once

#include <stddef.h>

#include "base/lanes.hpp"

namespace pyulerl {
namespace {

// Does at least `count` of them, and returns a value that depends on all.
float multiply_add(size_t count, float factor) {
  constexpr int kChains = 12;
  Floats chains[kChains];
  for (int i = 0; i < kChains; ++i) chains[i] = to_floats(lane_numbers() + i);
  for (size_t done = 0; done < count; done += kChains * kLanes) {
    PYULERL_UNROLL for (int i = 0; i < kChains; ++i) chains[i] =
        fused(chains[i], all<Floats>(factor), all<Floats>(1.f));
  }
  for (int i = 1; i < kChains; ++i) chains[0] += chains[i];
  for (int lane = 1; lane < kLanes; ++lane) chains[0][0] += chains[0][lane];
  return chains[0][0];
}

}  // namespace
}  // namespace pyulerl
