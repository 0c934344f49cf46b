// Cars that an agent outside steps, many at a time, each in a trial of its own.
#include <vector>

#include "base/denormals.hpp"
#include "bindings/tracks.hpp"

namespace pyulerl {
namespace {

class Cars {
 public:
  Cars(const Array<float>& segments, const Array<Start>& starts, const TrialRules& rules, int threads)
      : table_(segments), rules_(rules), cars_(starts.size()), threads_(threads) {
    DenormalScope flushed;
    segments_ = segments_under(starts, table_);
    for (size_t i = 0; i < cars_.size(); ++i) cars_[i].racer = racer_at(starts.data()[i], segments_);
  }

  void restart(size_t index, const Array<Start>& start) {
    require(start.size() == 1, "give one start");
    DenormalScope flushed;
    cars_.at(index) = {racer_at(*start.data(), segments_under(start, table_)), {}};
  }

  // False, and no car moves, if an action is not finite.
  bool drive(const Rows& rows, const Array<float>& actions) {
    std::vector<float> outputs;
    if (!outputs_of(actions, rows.size(), outputs)) return false;
    CarBatch batch = batch_of(rows);
    batch.outputs = outputs.data();
    run_on(kernels().drive_cars, batch, rows.size());
    return true;
  }

  Rows running(const Rows& rows) const {
    check_rows(rows, cars_.size());
    std::vector<Row> found;
    std::copy_if(rows.data(), rows.data() + rows.size(), std::back_inserter(found),
                 [&](Row row) { return ending_of(cars_[row].statistics, rules_) == kRunning; });
    return Rows(found.size(), found.data());
  }

  Array<uint8_t> frames(const Rows& rows, bool scene) {
    const py::ssize_t side = scene ? kSceneSize : kFrameSize;
    Array<uint8_t> drawn({rows.size(), side, side, py::ssize_t{1}});
    CarBatch batch = batch_of(rows);
    batch.scene = scene, batch.frames = drawn.mutable_data();
    run_on(kernels().render_cars, batch, rows.size());
    return drawn;
  }

  Array<float> sensors(const Rows& rows) {
    Array<float> readings({rows.size(), py::ssize_t{kSensors}});
    CarBatch batch = batch_of(rows);
    batch.sensors = readings.mutable_data();
    run_on(kernels().sense_cars, batch, rows.size());
    return readings;
  }

  // A row each of metres raced, metres left of the axis, km/h and damage.
  Array<double> progress() const {
    Array<double> rows({size_t{4}, cars_.size()});
    auto cell = rows.mutable_unchecked<2>();
    for (size_t i = 0; i < cars_.size(); ++i) {
      const Racer<float>& racer = cars_[i].racer;
      cell(0, i) = distance_raced(racer.at), cell(1, i) = bearing_of(racer.at).left;
      cell(2, i) = racer.car.forward * kKmhPerMps, cell(3, i) = racer.damage;
    }
    return rows;
  }

  Array<Moment> moments() const {
    return for_each<Moment>(
        [](const SteppedCar& car) { return moment_of(car.racer, command_of(car.statistics.outputs)); });
  }

  Array<Outcome> outcomes() const {
    return for_each<Outcome>([&](const SteppedCar& car) { return outcome_of(car.statistics, rules_); });
  }

  py::bytes state() const { return bytes_of_all(cars_); }
  void restore(const py::bytes& state) { assign_all(cars_, state); }

 private:
  CarBatch batch_of(const Rows& rows) {
    check_rows(rows, cars_.size());
    return {segments_, cars_.data(), rows.data(), nullptr, false, nullptr, nullptr};
  }

  void run_on(BatchKernel kernel, const CarBatch& batch, size_t count) const {
    run_batch(kernel, &batch, count, threads_for(count, 256, threads_));
  }

  template <class Record, class Make>
  Array<Record> for_each(Make make) const {
    Array<Record> records(cars_.size());
    DenormalScope flushed;
    std::transform(cars_.begin(), cars_.end(), records.mutable_data(), make);
    return records;
  }

  const Array<float> table_;
  const Segment<float>* segments_;
  const TrialRules rules_;
  std::vector<SteppedCar> cars_;
  const int threads_;
};

}  // namespace

void bind_cars(py::module_& module) {
  py::class_<Cars>(module, "Cars")
      .def(py::init<const Array<float>&, const Array<Start>&, const TrialRules&, int>())
      .def("restart", &Cars::restart)
      .def("drive", &Cars::drive)
      .def("running", &Cars::running)
      .def("frames", &Cars::frames)
      .def("sensors", &Cars::sensors)
      .def("progress", &Cars::progress)
      .def("moments", &Cars::moments)
      .def("outcomes", &Cars::outcomes)
      .def_property("state", &Cars::state, &Cars::restore);
}

}  // namespace pyulerl
