#include <pybind11/stl.h>

#include <cstring>
#include <optional>

#include "base/denormals.hpp"
#include "bindings/common.hpp"

namespace pyulerl {
namespace {

// Everything about a game but the genomes. Python makes one per task, so that a generation passes little.
struct Game : GameSettings {
  Game(bool has_network, bool has_filter, const Array<int8_t>& table, int step_limit, float iota, int size,
       int stones, int traps, bool shortcuts)
      : GameSettings{{has_network, has_filter, {}}, {step_limit, iota, shortcuts}, stones, traps},
        size(size) {
    require(table.size() == sizeof(DecisionTable) && (has_network || has_filter) && step_limit > 0,
            "a bad game");
    std::memcpy(&strategy.table, table.data(), sizeof(DecisionTable));
  }

  Terrain terrain(int width) const {
    require(can_generate(size, {width, stones, traps}), "no such world can be made");
    return {width, stones, traps};
  }

  // With `elites`, only the scores of that many best, and of those tied with them, are complete.
  Array<int> score(const Array<float>& genomes, int widest, Seed seed, Seed first_stream, int elites,
                   int threads) const {
    Array<int> scores(count_records(genomes, genome_size(strategy)));
    require(elites >= 0 && elites <= scores.size(), "too many elites");
    int finished[kAttempts * (kLargestSize + 1)] = {};
    const FitnessBatch batch{{strategy, genomes.data(), rules},
                             size,
                             terrain(widest),
                             seed,
                             first_stream,
                             elites,
                             finished,
                             scores.mutable_data()};
    run_batch(kernels().score_animats, &batch, scores.size(), threads_for(scores.size(), 8, threads));
    return scores;
  }

  Array<int> ages(const Array<float>& genomes, int width, const Array<uint64_t>& seeds, int threads) const {
    const size_t worlds = seeds.size();
    Array<int> found({count_records(genomes, genome_size(strategy)), worlds});
    const AgeBatch batch{{strategy, genomes.data(), rules},           size,   terrain(width),
                         reinterpret_cast<const Seed*>(seeds.data()), worlds, found.mutable_data()};
    run_batch(kernels().find_ages, &batch, found.size(), threads_for(found.size(), 16, threads));
    return found;
  }

  // The world stays as it is.
  py::tuple play(const Array<float>& genome, const py::capsule& capsule) const {
    require(genome.size() == genome_size(strategy), "give one genome");
    World world = world_in(capsule);
    const int first_age = world.age;
    std::vector<Choice> choices(rules.step_limit);
    Fate fate;
    {
      DenormalScope flushed;
      fate = kernels().play_world(world, {strategy, genome.data(), rules}, choices.data());
    }
    return py::make_tuple(static_cast<int>(fate), Array<int>({world.age - first_age, 2}, &choices[0].move));
  }

  Array<int8_t> table(const Array<float>& genome) const {
    require(genome.size() == genome_size(strategy), "give one genome");
    DenormalScope flushed;
    const Animat animat = animat_of(strategy, genome.data());
    return Array<int8_t>({2, kKinds, kKinds}, animat.table.rows[0][0]);
  }

  int size;
};

Array<float> landscapes(const Array<float>& iotas, const std::optional<Array<float>>& filters, int threads,
                        bool shortcuts) {
  require(iotas.ndim() == 3 && iotas.shape(1) == iotas.shape(2) && iotas.shape(1) > 0 &&
              iotas.shape(1) <= kLargestSize,
          "bad grids");
  const size_t count = iotas.shape(0);
  require(!filters || count_records(*filters, kFilterWeights) == count, "each grid needs a filter");
  Array<float> activities({iotas.shape(0), iotas.shape(1), iotas.shape(2)});
  const LandscapeBatch batch{static_cast<int>(iotas.shape(1)), iotas.data(),
                             filters ? filters->data() : nullptr, shortcuts, activities.mutable_data()};
  run_batch(kernels().settle_landscapes, &batch, count, threads_for(count, 48, threads));
  return activities;
}

Array<uint64_t> draw_seeds(Seed state, size_t count) {
  Array<uint64_t> seeds(count);
  std::generate_n(seeds.mutable_data(), count, [&] { return draw(state); });
  return seeds;
}

}  // namespace

void bind_river(py::module_& module) {
  using namespace py::literals;
  module.attr("NETWORK_WEIGHTS") = kNetworkWeights;
  module.attr("FILTER_WEIGHTS") = kFilterWeights;
  module.attr("ATTEMPTS") = kAttempts;
  module.attr("LARGEST_WORLD") = kLargestSize;
  py::class_<Game>(module, "Game")
      .def(py::init<bool, bool, const Array<int8_t>&, int, float, int, int, int, bool>(), "has_network"_a,
           "has_filter"_a, "table"_a, "step_limit"_a, "iota"_a, "size"_a, "stones"_a, "traps"_a,
           "shortcuts"_a)
      .def("score", &Game::score, "genomes"_a, "widest"_a, "seed"_a, "first_stream"_a, "elites"_a,
           "threads"_a)
      .def("ages", &Game::ages, "genomes"_a, "width"_a, "seeds"_a, "threads"_a)
      .def("__bytes__", bytes_of<GameSettings, Game>)
      .def("play", &Game::play, "genome"_a, "world"_a)
      .def("table", &Game::table, "genome"_a);
  module.def("landscapes", landscapes, "iotas"_a, "filters"_a, "threads"_a, "shortcuts"_a = true);
  module.def("draw_seeds", draw_seeds, "state"_a, "count"_a);
  module.def(
      "can_generate",
      [](int size, int width, int stones, int traps) { return can_generate(size, {width, stones, traps}); },
      "size"_a, "width"_a, "stones"_a, "traps"_a);
}

}  // namespace pyulerl
