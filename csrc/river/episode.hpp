// An episode, and the fitness that ten attempts earn.
#pragma once

#include "river/animat.hpp"
#include "river/world.hpp"

namespace pyulerl {

struct RiverRules {
  int step_limit;
  float iota;
  bool shortcuts;
};

// Everything about a game but the genomes, the river's width and the world's size.
struct GameSettings {
  Strategy strategy;
  RiverRules rules;
  int stones, traps;
};

// What the animat chose at one step.
struct Choice {
  int move, action;
};

// The iota of each cell of this kind, given the table's current row.
template <class F>
PYULERL_RULE F iota_of(F kind, const signed char* row, float size) {
  F iota{};
  for (int k = 1; k < kKinds; ++k) iota = kind == static_cast<float>(k) ? all<F>(row[k] * size) : iota;
  return iota;
}

// The move to the highest neighbour that is higher than here, or -1.
PYULERL_RULE int climb(const World& world, const float* activity) {
  float highest = activity[slot_of(world.grid, world.x, world.y)];
  int best = -1;
  PYULERL_UNROLL for (int move = 0; move < kMoves; ++move) {
    const int x = world.x + move_x(move), y = world.y + move_y(move);
    if (!contains(world.grid, x, y)) continue;
    const float height = activity[slot_of(world.grid, x, y)];
    best = height > highest ? move : best;
    highest = max(height, highest);
  }
  return best;
}

PYULERL_RULE bool same_desires(const signed char* a, const signed char* b) {
  return a[kResource] == b[kResource] && a[kStone] == b[kStone] && a[kWater] == b[kWater] &&
         a[kTrap] == b[kTrap];
}

// Plays a world to its end. planner.plan(world, row, filter, slot) computes a landscape into one of its two
// slots and returns it. If `choices` is given, it gets one for each step.
template <class Planner>
PYULERL_RULE Fate play(World& world, const Animat& animat, const RiverRules& rules, Planner& planner,
                       Choice* choices = nullptr) {
  if (!animat.finite) return kBadWeights;
  // Between changes to the grid there are only two landscapes, the one on grass and the one on a stone.
  const float* landscapes[2] = {};
  // Nothing else changes either, so to come back to a cell is to circle until the limit. Brent's method sees
  // that.
  int marked_slot = -1, next_mark = 1, since_change = 0;
  while (world.fate == kAlive) {
    if (world.age >= rules.step_limit) return kTooOld;
    const auto& rows = animat.table.rows[world.carrying];
    const signed char* row = rows[underfoot(world)];
    const int which = !same_desires(row, rows[kGrass]);
    if (!landscapes[which] || !rules.shortcuts)
      landscapes[which] = planner.plan(world, row, animat.filter, which);
    const int move = climb(world, landscapes[which]);
    if (move < 0) return kStuck;
    walk(world, move);
    const int action = rows[underfoot(world)][0], slot = slot_of(world.grid, world.x, world.y);
    if (choices) *choices++ = {move, action};
    if (act(world, action)) {
      landscapes[0] = landscapes[1] = nullptr;
      marked_slot = -1, next_mark = 1, since_change = 0;
    } else if (slot == marked_slot && rules.shortcuts && !choices) {
      return kTooOld;
    } else if (++since_change == next_mark) {
      marked_slot = slot, next_mark *= 2;
    }
  }
  return world.fate;
}

// The widest river, up to `widest`, that the table does not rule out; -1 if it cannot even take a step.
PYULERL_RULE int widest_possible(const DecisionTable& table, int widest) {
  const signed char* first = table.rows[0][kGrass];
  if (first[kResource] <= 0 && first[kStone] <= 0 && first[kWater] <= 0 && first[kTrap] <= 0) return -1;
  return table.rows[0][kStone][0] == 1 && table.rows[1][kWater][0] == -1 ? widest : 0;
}

// The age at which a generated world is solved, or 0.
template <class Planner>
PYULERL_RULE int age_in(World& world, const Terrain& terrain, Seed seed, const Animat& animat,
                        const RiverRules& rules, Planner& planner) {
  if (rules.shortcuts && widest_possible(animat.table, terrain.width) < terrain.width) return 0;
  generate(world, terrain, seed);
  return play(world, animat, rules, planner) == kSolved ? world.age : 0;
}

constexpr int kAttempts = 10;

PYULERL_RULE Seed attempt_seed(Seed seed, Seed stream_number, int attempt) {
  Seed state = substream(seed, stream_number) + attempt * kSplitMixStep;
  return draw(state);
}

// One attempt plays ever wider rivers, from none to `terrain.width`, for a point each until its first
// failure.
template <class Planner>
PYULERL_RULE int attempt(World& world, Terrain terrain, Seed seed, const Animat& animat,
                         const RiverRules& rules, Planner& planner) {
  const int widest = terrain.width;
  for (terrain.width = 0; terrain.width <= widest; ++terrain.width) {
    if (age_in(world, terrain, draw(seed), animat, rules, planner) == 0) break;
  }
  return terrain.width;
}

}  // namespace pyulerl
