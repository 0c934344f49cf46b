// One update of one cell of the activity landscape. n[k] is the positive part of the activity at offset
// (k / 3 - 1, k % 3 - 1).
#pragma once

#include "base/maths.hpp"

namespace pyulerl {

constexpr int kUpdates = 50;
constexpr float kActivityCap = 15.f;

// The sum's order is the same for a cell and its mirror image, so that they stay exactly tied.
template <class F>
PYULERL_RULE F shunted(F iota, const F (&n)[9]) {
  const F around = (((n[0] + n[2]) + n[1]) + ((n[6] + n[8]) + n[7])) + (n[3] + n[5]);
  return iota < 0.f ? iota : min(fused(around, all<F>(0.125f), iota), all<F>(kActivityCap));
}

template <class F>
PYULERL_RULE F filtered(F iota, const F (&n)[9], const F (&filter)[9]) {
  PYULERL_UNROLL for (int k = 0; k < 9; ++k) iota = fused(filter[k], n[k], iota);
  return min(iota, all<F>(kActivityCap));
}

}  // namespace pyulerl
