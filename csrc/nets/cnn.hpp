// The arithmetic of the max-pooling CNN. Each sum has one order, whatever the lanes of F stand for.
#pragma once

#include "base/maths.hpp"
#include "nets/shape.hpp"

namespace pyulerl {

template <class F>
PYULERL_RULE F brightness(F byte) {
  return byte * (1.f / 255);
}

// Convolves and pools `Cells` neighbouring cells of `Maps` maps at once, so that the sums stay in registers.
// input(row, column, map_in) and weight(map, tap) give an F; emit(cell, map, largest) takes the results.
// Where `Filter` is 0, `filter` gives it at run time. With fewer `Rows` than `Pool`, the caller pools the
// rest.
template <int Filter, int Pool, int Rows, int Cells, int Maps, class F, class Input, class Weight, class Emit>
PYULERL_RULE void convolve_and_pool(Input input, Weight weight, Emit emit, int maps_in, int filter) {
  if constexpr (Filter > 0) filter = Filter;
  F sums[Maps][Rows][Pool * Cells];
  const auto add_tap = [&](int in, int row, int column, bool first) PYULERL_INLINE {
    PYULERL_UNROLL for (int map = 0; map < Maps; ++map) {
      const F w = weight(map, (in * filter + row) * filter + column);
      PYULERL_UNROLL for (int y = 0; y < Rows; ++y) {
        PYULERL_UNROLL for (int x = 0; x < Pool * Cells; ++x) {
          const F value = input(y + row, x + column, in);
          sums[map][y][x] = first ? w * value : fused(w, value, sums[map][y][x]);
        }
      }
    }
  };
  if constexpr (Filter > 0) {
    const auto add_map = [&](int in, bool first) PYULERL_INLINE {
      PYULERL_UNROLL for (int tap = 0; tap < Filter * Filter; ++tap)
          add_tap(in, tap / Filter, tap % Filter, first && tap == 0);
    };
    add_map(0, true);
    PYULERL_NO_UNROLL for (int in = 1; in < maps_in; ++in) add_map(in, false);
  } else {
    add_tap(0, 0, 0, true);
    for (int in = 0, column = 1; in < maps_in; ++in) {
      for (int row = 0; row < filter; ++row, column = 0) {
        PYULERL_NO_UNROLL for (; column < filter; ++column) add_tap(in, row, column, false);
      }
    }
  }

  PYULERL_UNROLL for (int cell = 0; cell < Cells; ++cell) {
    PYULERL_UNROLL for (int map = 0; map < Maps; ++map) {
      F largest{};
      PYULERL_UNROLL for (int y = 0; y < Rows; ++y) {
        F in_row = sums[map][y][cell * Pool];
        PYULERL_UNROLL for (int x = 1; x < Pool; ++x) in_row = max(in_row, sums[map][y][cell * Pool + x]);
        largest = y == 0 ? in_row : max(largest, in_row);
      }
      emit(cell, map, largest);
    }
  }
}

// Squashing after pooling is the same function as before it, since both activations rise.
template <class F>
PYULERL_RULE F activate(F biased, Activation activation, bool last_layer) {
  if (activation == Activation::kTanh) return tanh(biased);
  return last_layer ? biased : positive_part(biased);
}

}  // namespace pyulerl
