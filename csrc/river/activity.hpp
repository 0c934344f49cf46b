// One update of a line of cells of the activity landscape. `cells` goes in as their iota and comes out as
// their activity. n(dx, y) is the positive part of the old activity, dx - 1 lines further on and at y - 1 in
// the line.
#pragma once

#include "base/maths.hpp"

namespace pyulerl {

constexpr int kUpdates = 50;
constexpr float kActivityCap = 15.f;

// The sum's order is the same for a cell and its mirror image, so that they stay exactly tied.
template <class F, int Count, class Neighbours>
PYULERL_RULE void shunt(F (&cells)[Count], Neighbours n) {
  PYULERL_UNROLL for (int y = 0; y < Count; ++y) {
    const auto sides = [&](int dx) PYULERL_INLINE { return n(dx, y) + n(dx, y + 2); };
    const F around = ((sides(0) + n(0, y + 1)) + (sides(2) + n(2, y + 1))) + sides(1);
    cells[y] = cells[y] < 0.f ? cells[y] : min(fused(around, all<F>(0.125f), cells[y]), all<F>(kActivityCap));
  }
}

// Taking a tap for all cells before the next keeps independent multiply-adds next to each other.
template <class F, int Count, class Neighbours>
PYULERL_RULE void filter(F (&cells)[Count], Neighbours n, const F (&taps)[9]) {
  PYULERL_UNROLL for (int k = 0; k < 9; ++k) {
    PYULERL_UNROLL for (int y = 0; y < Count; ++y) cells[y] = fused(taps[k], n(k / 3, y + k % 3), cells[y]);
  }
  PYULERL_UNROLL for (int y = 0; y < Count; ++y) cells[y] = min(cells[y], all<F>(kActivityCap));
}

}  // namespace pyulerl
