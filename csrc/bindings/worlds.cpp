// Worlds that an agent outside steps, many at a time.
#include <cstring>
#include <vector>

#include "bindings/common.hpp"

namespace pyulerl {
namespace {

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
    for (size_t i = 0; i < worlds_.size(); ++i)
      step_world(i, static_cast<int>(given[2 * i]), static_cast<int>(given[2 * i + 1]));
    return true;
  }

  int step_first(int move, int action) { return step_world(0, move, action); }

  Array<uint8_t> first_observation() const {
    Array<uint8_t> copy({size_, size_, kChannels});
    std::memcpy(copy.mutable_data(), &seen_.at(0), bytes_);
    return copy;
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

  py::bytes state() const { return bytes_of_all(worlds_); }

  void restore(const py::bytes& state) {
    assign_all(worlds_, state);
    for (size_t i = 0; i < worlds_.size(); ++i) describe(i);
  }

 private:
  Fate step_world(size_t index, int move, int action) {
    World& world = worlds_.at(index);
    if (world.fate != kAlive) return world.fate;
    here(index)[kAnimat] = 0;
    walk(world, move);
    here(index)[kAnimat] = 1;
    if (act(world, action - 1)) describe(index);
    return world.fate;
  }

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

void bind_worlds(py::module_& module) {
  py::class_<Worlds>(module, "Worlds")
      .def(py::init<size_t, int>())
      .def("make", &Worlds::make)
      .def("assign", &Worlds::assign)
      .def("step", &Worlds::step)
      .def("step_first", &Worlds::step_first)
      .def("first_observation", &Worlds::first_observation)
      .def("observations", &Worlds::observations)
      .def("fates", &Worlds::fates)
      .def_property("state", &Worlds::state, &Worlds::restore);
}

}  // namespace pyulerl
