// The CPU's loops around the landscape's rule, with a tile of the grid in each lane.
#pragma once

#include "base/lanes.hpp"
#include "river/activity.hpp"
#include "river/world.hpp"

namespace pyulerl {
namespace {

// Where lanes come from when each takes the value of the neighbouring tile. The second source is zero for y.
constexpr int from_lower_y(int lane) {
  return lane % kTilesAcross == 0 ? kLanes + lane + kTilesAcross - 1 : lane - 1;
}
constexpr int from_higher_y(int lane) {
  return lane % kTilesAcross == kTilesAcross - 1 ? kLanes + lane - kTilesAcross + 1 : lane + 1;
}
constexpr int from_lower_x(int lane) { return kLanes + lane - kTilesAcross; }
constexpr int from_higher_x(int lane) { return lane + kTilesAcross; }

// Tile is the side of a tile, or 0 to take it from the grid; then the last tiles may also be padded.
template <int Tile, bool Filtered>
class Landscape {
  static constexpr int kParts = kTiles / kLanes;
  static constexpr int kSide = (Tile ? Tile : kLargestSize / kTilesAcross) + 2;
  // The positive part of the activity, with a border that repeats the edges of the neighbouring tiles.
  using Field = Floats[kSide][kSide][kParts];

 public:
  Landscape(const Grid& grid, const float* iota, const float* taps) : grid_(grid), iota_(iota) {
    for (int k = 0; Filtered && k < 9; ++k) taps_[k] = all<Floats>(taps[k]);
  }

  void settle(bool shortcuts, float* activity) {
    Field even = {}, odd, earlier = {};
    // Once the field is as it was kPeriod updates ago, all further whole periods would change nothing.
    constexpr int kPeriod = 4;
    static_assert((kUpdates - 2) % kPeriod == 0);
    for (int done = 0; done < kUpdates - 2; done += kPeriod) {
      for (int pair = 0; pair < kPeriod / 2; ++pair) update(even, odd), update(odd, even);
      if (shortcuts && repeats(even, earlier)) break;
    }
    update(even, odd);
    advance(odd, [&](int i, int j, int part, Floats value)
                     PYULERL_INLINE { store(activity + slot(i, j, part), value); });
  }

 private:
  PYULERL_INLINE int tile() const { return Tile ? Tile : grid_.tile; }
  PYULERL_INLINE int slot(int i, int j, int part) const {
    return ((i - 1) * tile() + j - 1) * kTiles + part * kLanes;
  }

  // Unrolled when the tile is a constant, so that each value is loaded once for all the cells around it.
  template <class Visit>
  PYULERL_INLINE static void count(int first, int last, Visit visit) {
    if constexpr (Tile) {
      PYULERL_UNROLL for (int i = first; i <= last; ++i) visit(i);
    } else {
      PYULERL_NO_UNROLL for (int i = first; i <= last; ++i) visit(i);
    }
  }

  template <class Visit>
  PYULERL_INLINE void for_each_cell(Visit visit) const {
    for (int part = 0; part < kParts; ++part) {
      count(1, tile(), [&](int i) PYULERL_INLINE {
        count(1, tile(), [&](int j) PYULERL_INLINE { visit(i, j, part); });
      });
    }
  }

  // Gives each cell's next activity to emit(i, j, part, activity).
  template <class Emit>
  PYULERL_INLINE void advance(const Field& field, Emit emit) const {
    constexpr int kLine = Tile ? Tile : 1;
    for (int part = 0; part < kParts; ++part) {
      count(1, tile(), [&](int i) PYULERL_INLINE {
        for (int j = 1; j <= tile(); j += kLine) {
          Floats cells[kLine];
          PYULERL_UNROLL for (int y = 0; y < kLine; ++y) cells[y] =
              load<Floats>(iota_ + slot(i, j + y, part));
          const auto n = [&](int dx, int y) PYULERL_INLINE { return field[i + dx - 1][j + y - 1][part]; };
          Filtered ? filter(cells, n, taps_) : shunt(cells, n);
          PYULERL_UNROLL for (int y = 0; y < kLine; ++y)
              emit(i, j + y, part, Tile ? cells[y] : unless_padding(cells[y], i, j, part));
        }
      });
    }
  }

  PYULERL_INLINE Floats unless_padding(Floats activity, int i, int j, int part) const {
    const Ints tiles = lane_numbers() + part * kLanes;
    const Ints x = (tiles >> 2) * tile() + i, y = (tiles & 3) * tile() + j;
    return (x > y ? x : y) <= grid_.size ? activity : Floats{};
  }

  __attribute__((noinline)) void update(const Field& __restrict from, Field& __restrict to) const {
    advance(from, [&](int i, int j, int part, Floats value)
                      PYULERL_INLINE { to[i][j][part] = positive_part(value); });
    fill_border(to);
  }

  PYULERL_INLINE void fill_border(Field& field) const {
    const int last = tile();
    PYULERL_UNROLL for (int part = 0; part < kParts; ++part) {
      count(1, last, [&](int j) PYULERL_INLINE {
        field[0][j][part] =
            shuffle<from_lower_x>(part ? field[last][j][part - 1] : Floats{}, field[last][j][part]);
        field[last + 1][j][part] =
            shuffle<from_higher_x>(field[1][j][part], part + 1 < kParts ? field[1][j][part + 1] : Floats{});
      });
      count(0, last + 1, [&](int i) PYULERL_INLINE {
        field[i][0][part] = shuffle<from_lower_y>(field[i][last][part], Floats{});
        field[i][last + 1][part] = shuffle<from_higher_y>(field[i][1][part], Floats{});
      });
    }
  }

  // Also makes `earlier` a copy of `field`.
  PYULERL_INLINE bool repeats(const Field& field, Field& earlier) const {
    Ints changed{};
    for_each_cell([&](int i, int j, int part) PYULERL_INLINE {
      changed |= (Ints)field[i][j][part] ^ (Ints)earlier[i][j][part];
      earlier[i][j][part] = field[i][j][part];
    });
    return !any(changed != 0);
  }

  const Grid& grid_;
  const float* iota_;
  Floats taps_[9];
};

// `iota` and `activity` are in the grid's order. A null filter is the shunting model.
void settle(const Grid& grid, const float* iota, const float* filter, bool shortcuts, float* activity) {
  constexpr int kPaperTile = kPaperSize / kTilesAcross;
  if (grid.size == kPaperSize) {
    if (filter) return Landscape<kPaperTile, true>(grid, iota, filter).settle(shortcuts, activity);
    return Landscape<kPaperTile, false>(grid, iota, filter).settle(shortcuts, activity);
  }
  if (filter) return Landscape<0, true>(grid, iota, filter).settle(shortcuts, activity);
  Landscape<0, false>(grid, iota, filter).settle(shortcuts, activity);
}

}  // namespace
}  // namespace pyulerl
