// The river world: how one is made, and what a step does to it.
#pragma once

#include "base/random.hpp"

namespace pyulerl {

enum Kind : unsigned char { kGrass, kResource, kStone, kWater, kTrap };
constexpr int kKinds = 5;

// The last three are failures of an episode, not states of a world.
enum Fate : int { kAlive, kSolved, kDrowned, kTrapped, kStuck, kTooOld, kBadWeights };

#if defined(PYULERL_WORLD_SIZE)
constexpr int kLargestSize = (PYULERL_WORLD_SIZE + 3) / 4 * 4;
#else
constexpr int kLargestSize = 48;
#endif
constexpr int kPaperSize = 20, kMostCells = kLargestSize * kLargestSize;

// The grid is cut into 4 x 4 square tiles, and a cell is stored beside the same cell of the other tiles. A
// vector then holds cells that are far apart, and their neighbours fill other whole vectors.
constexpr int kTilesAcross = 4, kTiles = kTilesAcross * kTilesAcross;

struct Grid {
  int size, tile, slots;  // slots counts the cells, with those that pad the last tiles
  short x_part[kLargestSize], y_part[kLargestSize];
};

PYULERL_RULE Grid grid_of(int size) {
  const int tile = (size + kTilesAcross - 1) / kTilesAcross;
  Grid grid{size, tile, tile * tile * kTiles, {}, {}};
  for (int i = 0; i < tile * kTilesAcross; ++i) {
    grid.x_part[i] = static_cast<short>(i % tile * tile * kTiles + i / tile * kTilesAcross);
    grid.y_part[i] = static_cast<short>(i % tile * kTiles + i / tile);
  }
  return grid;
}

PYULERL_RULE int slot_of(const Grid& grid, int x, int y) { return grid.x_part[x] + grid.y_part[y]; }
PYULERL_RULE bool contains(const Grid& grid, int x, int y) {
  return x >= 0 && y >= 0 && x < grid.size && y < grid.size;
}

struct World {
  Grid grid;
  int x, y, carrying, age;
  Fate fate;
  unsigned char cells[kMostCells];
};

PYULERL_RULE int underfoot(const World& world) { return world.cells[slot_of(world.grid, world.x, world.y)]; }

// A world has `stones` + `width` stones.
struct Terrain {
  int width, stones, traps;
};

// Rivers wider than 4 grow towards the animat, to leave the far bank its two columns.
PYULERL_RULE int first_water_column(int size, int width) { return width > 4 ? size - 2 - width : size - 6; }

// Things are placed by trial and error, so they may cover at most half the near bank.
PYULERL_RULE bool can_generate(int size, const Terrain& terrain) {
  return size >= 10 && size <= kLargestSize && terrain.width >= 0 && terrain.width <= size / 2 &&
         terrain.stones + terrain.width + terrain.traps <= first_water_column(size, terrain.width) * size / 2;
}

PYULERL_RULE void clear(World& world) {
  for (int slot = 0, slots = world.grid.slots; slot < slots; ++slot) world.cells[slot] = kGrass;
  world.x = world.y = world.carrying = world.age = 0;
  world.fate = kAlive;
}

// Fills a world whose grid is set. The terrain must be one that can_generate allows.
PYULERL_RULE void generate(World& world, const Terrain& terrain, Seed seed) {
  const int size = world.grid.size;
  const auto cell = [&](int x, int y)
                        PYULERL_INLINE -> unsigned char& { return world.cells[slot_of(world.grid, x, y)]; };
  clear(world);
  const int river = first_water_column(size, terrain.width);
  for (int x = river; x < river + terrain.width; ++x) {
    for (int y = 0; y < size; ++y) cell(x, y) = kWater;
  }
  const auto scatter = [&](Kind kind, int count, int columns, Kind also_over) PYULERL_INLINE {
    while (count > 0) {
      const int x = draw_below(seed, columns), y = draw_below(seed, size);
      if (cell(x, y) != kGrass && cell(x, y) != also_over) continue;
      cell(x, y) = kind;
      --count;
    }
  };
  scatter(kTrap, terrain.traps, size, kTrap);
  scatter(kStone, terrain.stones + terrain.width, river + 1, kGrass);
  cell(terrain.width < 2 ? size - 3 : size - 2, size / 2) = kResource;
  // The bound matters only in a crowded world whose first column is full.
  for (int tries = 0; tries < 10000; ++tries) {
    world.y = draw_below(seed, size);
    if (cell(0, world.y) == kGrass) break;
  }
  cell(0, world.y) = kGrass;
}

// Moves count through the eight neighbours by lowest x, then lowest y.
constexpr int kMoves = 8;
PYULERL_RULE int move_x(int move) { return (move + (move >= 4)) / 3 - 1; }
PYULERL_RULE int move_y(int move) { return (move + (move >= 4)) % 3 - 1; }

// A move off the grid goes nowhere.
PYULERL_RULE void walk(World& world, int move) {
  const int x = world.x + move_x(move), y = world.y + move_y(move);
  if (contains(world.grid, x, y)) world.x = x, world.y = y;
  ++world.age;
}

// +1 picks up and -1 drops. Then the cell takes its effect. True if the grid has changed.
PYULERL_RULE bool act(World& world, int action) {
  unsigned char& cell = world.cells[slot_of(world.grid, world.x, world.y)];
  const bool changes = world.carrying ? cell == kWater && action == -1 : cell == kStone && action == 1;
  if (changes) cell = kGrass, world.carrying = !world.carrying;
  world.fate = cell == kResource ? kSolved : cell == kWater ? kDrowned : cell == kTrap ? kTrapped : kAlive;
  return changes;
}

}  // namespace pyulerl
