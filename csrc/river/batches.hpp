// What the river kernels are given. All arrays belong to the caller.
#pragma once

#include <stddef.h>

#include "river/episode.hpp"

namespace pyulerl {

// An item is a landscape, indexed [x][y].
struct LandscapeBatch {
  int size;
  const float* iotas;
  const float* filters;  // null for the shunting model
  bool shortcuts;
  float* activities;
};

struct Population {
  Strategy strategy;
  const float* genomes;
  RiverRules rules;
};

// An item is a genome. Its worlds come from `seed` and its stream number, `first_stream` + its index.
struct FitnessBatch {
  Population population;
  int size;
  Terrain terrain;
  Seed seed, first_stream;
  // If only the `elites` best matter, a genome that can no longer be one keeps the score that it has so far.
  int elites;
  int* finished;  // how many genomes have ended on each score; zeros at first
  int* scores;
};

// Item i is genome i / worlds in the world of seeds[i % worlds].
struct AgeBatch {
  Population population;
  int size;
  Terrain terrain;
  const Seed* seeds;
  size_t worlds;
  int* ages;
};

}  // namespace pyulerl
