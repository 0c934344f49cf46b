// Cars and worlds that an agent outside steps, many at a time: the state of the Gymnasium environments.
#include <cstring>
#include <vector>

#include "base/denormals.hpp"
#include "bindings/tracks.hpp"
#include "race/trial_step.hpp"

namespace pyulerl {
namespace {

class Cars {
 public:
  Cars(const Array<float>& segments, size_t count, int threads)
      : table_(segments), racers_(count), commands_(count), threads_(threads_for(count, 256, threads)) {
    Array<Place> origin(1);
    origin.mutable_at(0) = {};
    for (size_t i = 0; i < count; ++i) place(i, origin);
  }

  void place(size_t index, const Array<Place>& start) {
    require(start.size() == 1, "give one place");
    segments_ = segments_under(start, table_);
    DenormalScope flushed;
    racers_.at(index) = racer_at(start.data(), nullptr, 0, segments_);
  }

  // False, and no car moves, if a command is not finite.
  bool drive(const Array<float>& commands) {
    require(count_records(commands, 2) == racers_.size(), "each car needs a command");
    const float* given = commands.data();
    if (!std::all_of(given, given + commands.size(), [](float value) { return std::isfinite(value); }))
      return false;
    for (size_t i = 0; i < racers_.size(); ++i)
      commands_[i] = {clamp(given[2 * i], -1.f, 1.f), clamp(given[2 * i + 1], -1.f, 1.f)};
    const CarBatch batch{segments_, racers_.data(), commands_.data(), false, nullptr};
    run_batch(kernels().drive_cars, &batch, racers_.size(), threads_);
    return true;
  }

  Array<uint8_t> frames(bool scene) {
    const size_t side = scene ? kSceneSize : kFrameSize;
    Array<uint8_t> drawn({racers_.size(), side, side, size_t{1}});
    const CarBatch batch{segments_, racers_.data(), nullptr, scene, drawn.mutable_data()};
    run_batch(kernels().render_cars, &batch, racers_.size(), threads_);
    return drawn;
  }

  // A row each of metres raced, metres left of the axis, km/h and damage.
  Array<double> sensors() const {
    Array<double> rows({size_t{4}, racers_.size()});
    auto cell = rows.mutable_unchecked<2>();
    for (size_t i = 0; i < racers_.size(); ++i) {
      const Racer<float>& racer = racers_[i];
      cell(0, i) = distance_raced(racer.at), cell(1, i) = bearing_of(racer.at).left;
      cell(2, i) = racer.car.forward * kKmhPerMps, cell(3, i) = racer.damage;
    }
    return rows;
  }

 private:
  const Array<float> table_;
  const Segment<float>* segments_ = nullptr;
  std::vector<Racer<float>> racers_;
  std::vector<Command<float>> commands_;
  const int threads_;
};

// Each world's observation is kept up to date: [x][y] the five kinds, the animat, and whether it carries.
class Worlds {
  static constexpr size_t kAnimat = kKinds, kCarrying = kKinds + 1, kChannels = kKinds + 2;

 public:
  Worlds(size_t count, int size) : size_(size), bytes_(size_ * size_ * kChannels) {
    require(can_generate(size, {}), "a bad size");
    worlds_.assign(count, {grid_of(size), 0, 0, 0, 0, kStuck, {}});
    seen_.resize(count * bytes_);
  }

  void make(size_t index, int width, int stones, int traps, Seed seed) {
    require(can_generate(static_cast<int>(size_), {width, stones, traps}), "no such world can be made");
    generate(worlds_.at(index), {width, stones, traps}, seed);
    describe(index);
  }

  void assign(size_t index, const py::capsule& capsule) {
    const World& world = world_in(capsule);
    require(static_cast<size_t>(world.grid.size) == size_, "the world has another size");
    worlds_.at(index) = world;
    describe(index);
  }

  // Worlds that have ended stay as they are. False, and none changes, if a choice is out of range.
  bool step(const Array<int64_t>& choices) {
    require(count_records(choices, 2) == worlds_.size(), "each world needs a choice");
    const int64_t* given = choices.data();
    for (size_t i = 0; i < worlds_.size(); ++i) {
      if (given[2 * i] < 0 || given[2 * i] >= kMoves || given[2 * i + 1] < 0 || given[2 * i + 1] > 2)
        return false;
    }
    for (size_t i = 0; i < worlds_.size(); ++i) {
      World& world = worlds_[i];
      if (world.fate != kAlive) continue;
      here(i)[kAnimat] = 0;
      walk(world, static_cast<int>(given[2 * i]));
      here(i)[kAnimat] = 1;
      if (act(world, static_cast<int>(given[2 * i + 1]) - 1)) describe(i);
    }
    return true;
  }

  Array<uint8_t> observations() const {
    Array<uint8_t> copy({worlds_.size(), size_, size_, kChannels});
    std::memcpy(copy.mutable_data(), seen_.data(), seen_.size());
    return copy;
  }

  Array<int64_t> fates() const {
    Array<int64_t> found(worlds_.size());
    std::transform(worlds_.begin(), worlds_.end(), found.mutable_data(),
                   [](const World& world) { return world.fate; });
    return found;
  }

 private:
  uint8_t* here(size_t index) {
    return &seen_[index * bytes_ + (worlds_[index].x * size_ + worlds_[index].y) * kChannels];
  }

  void describe(size_t index) {
    const World& world = worlds_[index];
    uint8_t cells[kKinds][8] = {};
    for (int kind = 0; kind < kKinds; ++kind)
      cells[kind][kind] = 1, cells[kind][kCarrying] = static_cast<uint8_t>(world.carrying);
    uint8_t* to = &seen_[index * bytes_];
    for (int x = 0, size = world.grid.size; x < size; ++x) {
      for (int y = 0; y < size; ++y, to += kChannels)
        std::memcpy(to, cells[world.cells[slot_of(world.grid, x, y)]], kChannels);
    }
    here(index)[kAnimat] = 1;
  }

  const size_t size_, bytes_;
  std::vector<World> worlds_;
  std::vector<uint8_t> seen_;
};

}  // namespace

void bind_stepping(py::module_& module) {
  py::class_<Cars>(module, "Cars")
      .def(py::init<const Array<float>&, size_t, int>())
      .def("place", &Cars::place)
      .def("drive", &Cars::drive)
      .def("frames", &Cars::frames)
      .def("sensors", &Cars::sensors);
  py::class_<Worlds>(module, "Worlds")
      .def(py::init<size_t, int>())
      .def("make", &Worlds::make)
      .def("assign", &Worlds::assign)
      .def("step", &Worlds::step)
      .def("observations", &Worlds::observations)
      .def("fates", &Worlds::fates);
}

}  // namespace pyulerl
