// One update of a line of cells of the activity landscape. `cells` goes in as their iota and comes out as
// their activity. n(dx, y) is the positive part of the old activity, dx - 1 lines further on and at y - 1 in
// the line.
#pragma once

#include "base/maths.hpp"

namespace pyulerl {

constexpr int kUpdates = 50;
constexpr float kActivityCap = 15.f;

// In the shunting model a cell with negative iota keeps it. Such a cell is updated from an iota that no
// neighbours can outweigh, so that it feeds them nothing, and gets its own back at the end.
template <class F>
PYULERL_RULE F shunting_source(F iota) {
  return iota < 0.f ? all<F>(-1e30f) : iota;
}

template <class F>
PYULERL_RULE F shunting_result(F iota, F activity) {
  return iota < 0.f ? iota : activity;
}

// The sum's order is the same for a cell and its mirror image, so that they stay exactly tied. Adding by a
// multiply-add with `one` gives the same bits, and shares the work with units that would otherwise be idle.
template <class F, int Count, class Neighbours>
PYULERL_RULE void shunt(F (&cells)[Count], Neighbours n, F one) {
  PYULERL_UNROLL for (int y = 0; y < Count; ++y) {
    const auto sides = [&](int dx) PYULERL_INLINE { return n(dx, y) + n(dx, y + 2); };
    const auto line = [&](int dx) PYULERL_INLINE { return fused(sides(dx), one, n(dx, y + 1)); };
    const F around = fused(line(0) + line(2), one, sides(1));
    cells[y] = min(fused(around, all<F>(0.125f), cells[y]), all<F>(kActivityCap));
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
