// The CPU's loops around the landscape's rule, with a tile of the grid in each lane.
#pragma once

#include <initializer_list>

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
  // The positive part of the activity, with room for a border.
  using Field = Floats[kSide][kSide][kParts];

 public:
  Landscape(const Grid& grid, const float* iota, const float* taps) : grid_(grid), iota_(iota) {
    for (int k = 0; k < 9; ++k) taps_[k] = all<Floats>(Filtered ? taps[k] : 1.f);
    for_each_cell([&](int i, int j, int part) PYULERL_INLINE {
      const Floats own = load<Floats>(iota + slot(i, j, part));
      sources_[i][j][part] = Filtered ? own : shunting_source(own);
    });
  }

  void settle(bool shortcuts, float* activity) {
    Field even = {}, odd, earlier;
    // Once the field is as it was kPeriod updates ago, all further whole periods would change nothing.
    constexpr int kPeriod = 4;
    static_assert((kUpdates - 2) % kPeriod == 0);
    for (int done = 0; done < kUpdates - 2; done += kPeriod) {
      PYULERL_NO_UNROLL for (int pair = 0; pair < kPeriod / 2; ++pair) update(even, odd), update(odd, even);
      if (shortcuts && Filtered && repeats(even, earlier, done == 0)) break;
    }
    update(even, odd);
    advance(odd, [&](int i, int j, int part, Floats value) PYULERL_INLINE {
      const int at = slot(i, j, part);
      store(activity + at, Filtered ? value : shunting_result(load<Floats>(iota_ + at), value));
    });
  }

 private:
  PYULERL_INLINE int tile() const {
    if (!Tile && (grid_.tile < 1 || grid_.tile > kSide - 2)) __builtin_unreachable();
    return Tile ? Tile : grid_.tile;
  }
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
          PYULERL_UNROLL for (int y = 0; y < kLine; ++y) cells[y] = sources_[i][j + y][part];
          const auto n = [&](int dx, int y) PYULERL_INLINE {
            return Tile ? at(field, i + dx - 1, j + y - 1, part) : field[i + dx - 1][j + y - 1][part];
          };
          Filtered ? filter(cells, n, taps_) : shunt(cells, n, taps_[0]);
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

  // With one part the field nearly fits in the registers, so inlining pays. With more it only slows the
  // build.
  PYULERL_INLINE void update(const Field& from, Field& to) const {
    Tile&& kParts == 1 ? update_here(from, to) : update_apart(from, to);
  }

  __attribute__((noinline)) void update_apart(const Field& __restrict from, Field& __restrict to) const {
    update_here(from, to);
  }

  PYULERL_INLINE void update_here(const Field& __restrict from, Field& __restrict to) const {
    advance(from, [&](int i, int j, int part, Floats value)
                      PYULERL_INLINE { to[i][j][part] = positive_part(value); });
    if (!Tile) fill_border(to);
  }

  // Cells 0 and tile() + 1 are the edges of the neighbouring tiles.
  PYULERL_INLINE Floats at(const Field& field, int i, int j, int part) const {
    const int last = tile();
    const auto along_x = [&](int y) PYULERL_INLINE {
      if (i == 0)
        return shuffle<from_lower_x>(part ? field[last][y][(part + kParts - 1) % kParts] : Floats{},
                                     field[last][y][part]);
      if (i <= last) return field[i][y][part];
      return shuffle<from_higher_x>(field[1][y][part],
                                    part + 1 < kParts ? field[1][y][(part + 1) % kParts] : Floats{});
    };
    if (j == 0) return shuffle<from_lower_y>(along_x(last), Floats{});
    return j <= last ? along_x(j) : shuffle<from_higher_y>(along_x(1), Floats{});
  }

  // Without unrolled loops, it is cheaper to store the border than to test every index.
  void fill_border(Field& field) const {
    const int edge = tile() + 1;
    for (int part = 0; part < kParts; ++part) {
      for (int k = 0; k <= edge; ++k) {
        for (const int side : {0, edge})
          field[side][k][part] = at(field, side, k, part), field[k][side][part] = at(field, k, side, part);
      }
    }
  }

  // Also makes `earlier` a copy of `field`.
  PYULERL_INLINE bool repeats(const Field& field, Field& earlier, bool first) const {
    Ints changed{};
    for_each_cell([&](int i, int j, int part) PYULERL_INLINE {
      if (!first) changed |= (Ints)field[i][j][part] ^ (Ints)earlier[i][j][part];
      earlier[i][j][part] = field[i][j][part];
    });
    return !first && !any(changed != 0);
  }

  const Grid& grid_;
  const float* iota_;
  Floats taps_[9];
  Field sources_;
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
