// The river on the GPU, compiled for one PYULERL_WORLD_SIZE. A team of 16 threads holds a landscape in its
// registers, a tile each. In an episode they all take the same steps, each in a world of its own, and share
// only the planning.
#include "river/activity.hpp"
#include "river/episode.hpp"

namespace pyulerl {

constexpr int kSize = PYULERL_WORLD_SIZE, kTile = kLargestSize / kTilesAcross;
constexpr int kTeams = 2;

struct Team {
  const int number = threadIdx.x / kTiles, tile = threadIdx.x % kTiles;
  const unsigned mask = 0xffffu << number * kTiles;
  const int first_x = tile / kTilesAcross * kTile, first_y = tile % kTilesAcross * kTile;

  // `value` as the thread of the neighbouring tile has it, or 0 beyond the grid.
  PYULERL_INLINE float from(int dx, int dy, float value) const {
    const unsigned x = tile / kTilesAcross + dx, y = tile % kTilesAcross + dy;
    const float theirs = __shfl_sync(mask, value, (x * kTilesAcross + y) % kTiles, kTiles);
    return x < kTilesAcross && y < kTilesAcross ? theirs : 0;
  }

  PYULERL_INLINE bool inside(int i, int j) const {
    return kSize % kTilesAcross == 0 || (first_x + i < kSize && first_y + j < kSize);
  }
};

using Tile = float[kTile][kTile];

// `cells` goes in as the iota and comes out as the activity.
template <bool Filtered>
PYULERL_RULE void settle_tile(const Team& team, const float* weights, Tile& cells) {
  float taps[9] = {}, field[kTile + 2][kTile + 2] = {};
  Tile iota;
  PYULERL_UNROLL for (int k = 0; k < (Filtered ? 9 : 0); ++k) taps[k] = weights[k];
  PYULERL_UNROLL for (int i = 0; i < kTile; ++i) {
    PYULERL_UNROLL for (int j = 0; j < kTile; ++j) iota[i][j] = cells[i][j];
  }
  PYULERL_NO_UNROLL for (int update = 1; update <= kUpdates; ++update) {
    PYULERL_UNROLL for (int i = 0; i < kTile; ++i) {
      PYULERL_UNROLL for (int j = 0; j < kTile; ++j) cells[i][j] =
          Filtered ? iota[i][j] : shunting_source(iota[i][j]);
      const auto n = [&](int dx, int y) { return field[i + dx][y]; };
      Filtered ? filter(cells[i], n, taps) : shunt(cells[i], n, 1.f);
    }
    if (update == kUpdates) break;
    PYULERL_UNROLL for (int i = 0; i < kTile; ++i) {
      PYULERL_UNROLL for (int j = 0; j < kTile; ++j) field[i + 1][j + 1] =
          team.inside(i, j) ? positive_part(cells[i][j]) : 0;
    }
    PYULERL_UNROLL for (int j = 1; j <= kTile; ++j) {
      field[0][j] = team.from(-1, 0, field[kTile][j]);
      field[kTile + 1][j] = team.from(1, 0, field[1][j]);
    }
    PYULERL_UNROLL for (int i = 0; i < kTile + 2; ++i) {
      field[i][0] = team.from(0, -1, field[i][kTile]);
      field[i][kTile + 1] = team.from(0, 1, field[i][1]);
    }
  }
  PYULERL_UNROLL for (int i = 0; i < (Filtered ? 0 : kTile); ++i) {
    PYULERL_UNROLL for (int j = 0; j < kTile; ++j) cells[i][j] = shunting_result(iota[i][j], cells[i][j]);
  }
}

// read(i, j) gives the iota of a cell of this thread's tile, and write(i, j, activity) takes its result.
template <class Read, class Write>
PYULERL_RULE void settle(const Team& team, const float* filter, Read read, Write write) {
  Tile cells;
  PYULERL_UNROLL for (int i = 0; i < kTile; ++i) {
    PYULERL_UNROLL for (int j = 0; j < kTile; ++j) cells[i][j] = team.inside(i, j) ? read(i, j) : 0;
  }
  filter ? settle_tile<true>(team, filter, cells) : settle_tile<false>(team, filter, cells);
  PYULERL_UNROLL for (int i = 0; i < kTile; ++i) {
    PYULERL_UNROLL for (int j = 0; j < kTile; ++j) {
      if (team.inside(i, j)) write(i, j, cells[i][j]);
    }
  }
}

struct TeamPlanner {
  const Team& team;
  float iota;
  float (&activities)[2][kMostCells];

  PYULERL_INLINE const float* plan(const World& world, const signed char* row, const float* filter,
                                   int which) {
    const auto slot = [&](int i, int j) { return (i * kTile + j) * kTiles + team.tile; };
    __syncwarp(team.mask);  // nobody is still climbing the old one
    settle(
        team, filter, [&](int i, int j) { return iota_of<float>(world.cells[slot(i, j)], row, iota); },
        [&](int i, int j, float activity) { activities[which][slot(i, j)] = activity; });
    __syncwarp(team.mask);
    return activities[which];
  }
};

struct LandscapeCall {
  size_t first, end;
  const float *iotas, *filters;
  float* activities;
};

// In each kernel, team t of block (i, j) takes item `first` + kTeams i + t of call j, if that is less than
// `end`.
extern "C" __global__ void __launch_bounds__(kTeams* kTiles) settle_landscapes(const LandscapeCall* calls) {
  const Team team;
  const LandscapeCall call = calls[blockIdx.y];
  const size_t item = call.first + size_t{kTeams} * blockIdx.x + team.number,
               corner = (item * kSize + team.first_x) * kSize + team.first_y;
  if (item >= call.end) return;
  settle(
      team, call.filters ? call.filters + item * kFilterWeights : nullptr,
      [&](int i, int j) { return call.iotas[corner + i * kSize + j]; },
      [&](int i, int j, float activity) { call.activities[corner + i * kSize + j] = activity; });
}

// With `seeds`, an item is a genome in one of `each` worlds, and its result the age; without, it is one of a
// genome's `each` attempts, and its result the points.
struct PlayCall {
  size_t first, end;
  const GameSettings* game;
  const float* genomes;
  size_t width, each;
  const Seed* seeds;
  Seed seed, first_stream;
  int* results;
};

extern "C" __global__ void __launch_bounds__(kTeams* kTiles) play_worlds(const PlayCall* calls) {
  const auto& [first, end, game, genomes, width, each, seeds, seed, first_stream, results] =
      calls[blockIdx.y];
  __shared__ float activities[kTeams][2][kMostCells];
  const Team team;
  const size_t item = first + size_t{kTeams} * blockIdx.x + team.number;
  if (item >= end) return;
  const Animat animat = animat_of(game->strategy, genomes + item / each * genome_size(game->strategy));
  TeamPlanner planner{team, game->rules.iota, activities[team.number]};
  World world;
  world.grid = grid_of(kSize);
  const Terrain terrain = {static_cast<int>(width), game->stones, game->traps};
  const int result =
      seeds ? age_in(world, terrain, seeds[item % each], animat, game->rules, planner)
            : attempt(world, terrain,
                      attempt_seed(seed, first_stream + item / each, static_cast<int>(item % each)), animat,
                      game->rules, planner);
  if (team.tile == 0) results[item] = result;
}

}  // namespace pyulerl
