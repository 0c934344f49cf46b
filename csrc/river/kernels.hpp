// The river's entry points on the CPU.
#pragma once

#include "base/job.hpp"
#include "base/lanes.hpp"
#include "river/batches.hpp"
#include "river/landscape.hpp"

namespace pyulerl {
namespace {

class Planner {
 public:
  explicit Planner(const RiverRules& rules) : rules_(rules) {}

  const float* plan(const World& world, const signed char* row, const float* filter, int which) {
    const int slots = world.grid.slots;
    for (int slot = 0; slot < slots; ++slot) iota_[slot] = world.cells[slot];
    for (int slot = 0; slot < slots; slot += kLanes)
      store(iota_ + slot, iota_of(load<Floats>(iota_ + slot), row, rules_.iota));
    settle(world.grid, iota_, filter, rules_.shortcuts, activities_[which]);
    return activities_[which];
  }

 private:
  const RiverRules rules_;
  alignas(64) float iota_[kMostCells], activities_[2][kMostCells];
};

Animat member(const Population& population, size_t index) {
  return animat_of(population.strategy, population.genomes + index * genome_size(population.strategy));
}

// Size is a constant for the paper's grid, which turns the reordering into shuffles, and otherwise 0.
template <int Size>
void settle_landscapes_of(const LandscapeBatch& batch, Worker& worker) {
  const Grid grid = grid_of(Size ? Size : batch.size);
  const int size = Size ? Size : grid.size, tile = (size + kTilesAcross - 1) / kTilesAcross;
  const auto for_each_cell = [&](auto visit) PYULERL_INLINE {
    for (int i = 0; i < tile; ++i) {
      for (int j = 0; j < tile; ++j) {
        PYULERL_UNROLL for (int t = 0; t < kTiles; ++t) {
          const int x = t / kTilesAcross * tile + i, y = t % kTilesAcross * tile + j;
          if (Size || (x < size && y < size)) visit((i * tile + j) * kTiles + t, x * size + y);
        }
      }
    }
  };
  alignas(64) float iota[kMostCells], activity[kMostCells];
  for (int slot = 0; slot < grid.slots; ++slot) iota[slot] = 0;
  for (Span span; (span = worker.claim(16)).begin < span.end;) {
    for (size_t i = span.begin; i < span.end; ++i) {
      const float* __restrict from = batch.iotas + i * size * size;
      float* __restrict to = batch.activities + i * size * size;
      for_each_cell([&](int slot, int cell) PYULERL_INLINE { iota[slot] = from[cell]; });
      settle(grid, iota, batch.filters ? batch.filters + i * kFilterWeights : nullptr, batch.shortcuts,
             activity);
      for_each_cell([&](int slot, int cell) PYULERL_INLINE { to[cell] = activity[slot]; });
    }
  }
}

void settle_landscapes(const void* untyped, Worker& worker) {
  const auto& batch = *static_cast<const LandscapeBatch*>(untyped);
  batch.size == kPaperSize ? settle_landscapes_of<kPaperSize>(batch, worker)
                           : settle_landscapes_of<0>(batch, worker);
}

// A score that `elites` genomes have reached already. It depends on timing, but never exceeds the final one.
int elite_score(const FitnessBatch& batch) {
  int score = kAttempts * (batch.terrain.width + 1);
  for (int count = 0;
       score > 0 && (count += __atomic_load_n(batch.finished + score, __ATOMIC_RELAXED)) < batch.elites;)
    --score;
  return score;
}

void score_animats(const void* untyped, Worker& worker) {
  const auto& batch = *static_cast<const FitnessBatch*>(untyped);
  Planner planner(batch.population.rules);
  World world;
  world.grid = grid_of(batch.size);
  for (Span span; (span = worker.claim(1)).begin < span.end;) {
    const Animat animat = member(batch.population, span.begin);
    const int needed = batch.elites > 0 && batch.population.rules.shortcuts ? elite_score(batch) : 0;
    const int most_each = widest_possible(animat.table, batch.terrain.width) + 1;
    int score = 0;
    for (int left = kAttempts; left > 0 && score + left * most_each >= needed; --left) {
      const Seed seed = attempt_seed(batch.seed, batch.first_stream + span.begin, kAttempts - left);
      score += attempt(world, batch.terrain, seed, animat, batch.population.rules, planner);
    }
    if (score > needed) __atomic_fetch_add(batch.finished + score, 1, __ATOMIC_RELAXED);
    batch.scores[span.begin] = score;
  }
}

void find_ages(const void* untyped, Worker& worker) {
  const auto& batch = *static_cast<const AgeBatch*>(untyped);
  Planner planner(batch.population.rules);
  World world;
  world.grid = grid_of(batch.size);
  for (Span span; (span = worker.claim(8)).begin < span.end;) {
    Animat animat = member(batch.population, span.begin / batch.worlds);
    for (size_t i = span.begin; i < span.end; ++i) {
      if (i > span.begin && i % batch.worlds == 0) animat = member(batch.population, i / batch.worlds);
      batch.ages[i] = age_in(world, batch.terrain, batch.seeds[i % batch.worlds], animat,
                             batch.population.rules, planner);
    }
  }
}

Fate play_world(World& world, const Population& one, Choice* choices) {
  Planner planner(one.rules);
  return play(world, member(one, 0), one.rules, planner, choices);
}

}  // namespace
}  // namespace pyulerl
