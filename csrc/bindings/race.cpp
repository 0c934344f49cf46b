#include <pybind11/stl.h>

#include <optional>

#include "bindings/networks.hpp"
#include "bindings/tracks.hpp"

namespace pyulerl {
namespace {

// The segments of several tracks, one ring after another. `rings` holds how many each track has.
Array<float> link_segments(const Array<float>& curvatures, const Array<float>& lengths,
                           const std::vector<int>& rings) {
  require(curvatures.size() == lengths.size(), "each segment needs a curvature and a length");
  Array<float> table({static_cast<size_t>(lengths.size()), kSegmentFloats});
  auto* segments = reinterpret_cast<Segment<float>*>(table.mutable_data());
  int first = 0;
  for (const int count : rings) {
    require(count > 0 && first + count <= lengths.size(), "the rings do not match the segments");
    for (int i = 0; i < count; ++i) {
      const float curvature = curvatures.data()[first + i], length = lengths.data()[first + i];
      segments[first + i] = {curvature, length, on_axis(curvature, length),
                             static_cast<float>(first + (i + 1) % count),
                             static_cast<float>(first + (i + count - 1) % count)};
    }
    first += count;
  }
  require(first == lengths.size(), "the rings do not match the segments");
  return table;
}

Array<uint8_t> render(const Array<float>& segments, const Array<Start>& places,
                      const std::optional<Array<float>>& tilts, bool scene, int threads) {
  require(!tilts || tilts->size() == 2 * places.size(), "each place needs a tilt");
  const py::ssize_t side = scene ? kSceneSize : kFrameSize;
  Array<uint8_t> frames({places.size(), side, side});
  const RenderBatch batch{segments_under(places, segments), places.data(),
                          tilts ? reinterpret_cast<const Tilt<float>*>(tilts->data()) : nullptr, scene,
                          frames.mutable_data()};
  run_batch(kernels().render_places, &batch, places.size(), threads_for(places.size(), 256, threads));
  return frames;
}

Array<uint8_t> clean(const Array<uint8_t>& frames) {
  Array<uint8_t> seen(count_records(frames, kFramePixels) * kFramePixels);
  for (py::ssize_t at = 0; at < seen.size(); at += kFramePixels)
    kernels().clean_frame(frames.data() + at, seen.mutable_data() + at);
  return seen;
}

Array<Outcome> run_trials(const Array<float>& segments, const Array<Start>& starts,
                          const HeldNetworks& drivers, const TrialRules& rules, int threads, bool shortcuts) {
  drivers.require_drivers();
  const size_t each = starts.size(), trials = drivers.count * each;
  require(each > 0, "a trial needs a start");
  Array<Outcome> outcomes({drivers.count, each});
  threads = threads_for(trials, 1, threads);
  const TrialBatch batch{
      segments_under(starts, segments), starts.data(),          each, drivers, rules, shortcuts,
      (trials + threads - 1) / threads, outcomes.mutable_data()};
  run_batch(kernels().run_trials, &batch, trials, threads);
  return outcomes;
}

// `motion` is what else is known of a car that is under way: its leftward speed, yaw rate, steering and gear.
Array<Moment> replay(const Array<float>& commands, float speed, bool grass,
                     const std::optional<Array<float>>& segments, const std::optional<Array<Start>>& start,
                     const std::optional<Array<CarModel>>& model,
                     const std::optional<std::array<float, 4>>& motion) {
  require(segments.has_value() == (start && start->size() == 1), "a track needs one start");
  require(!model || model->size() == 1, "give one model");
  Car<float> car = car_at_speed(speed);
  if (motion)
    car.leftward = (*motion)[0], car.yaw_rate = (*motion)[1], car.wheel_angle = -kSteerLock * (*motion)[2],
    car.gear = (*motion)[3];
  const size_t ticks = count_records(commands, 2);
  Array<Moment> moments(ticks + 1);
  const ReplayBatch batch{model ? *model->data() : CarModel{},
                          segments ? segments_under(*start, *segments) : nullptr,
                          segments ? start->data()->place : Place{},
                          grass ? 1.f : 0.f,
                          car,
                          reinterpret_cast<const Command<float>*>(commands.data()),
                          ticks,
                          moments.mutable_data()};
  run_batch(kernels().replay_commands, &batch, 1, 1);
  return moments;
}

}  // namespace

void bind_race(py::module_& module) {
  using namespace py::literals;
  PYBIND11_NUMPY_DTYPE(Place, segment, along, left, turn);
  PYBIND11_NUMPY_DTYPE(Outcome, fitness, distance_m, top_speed_kmh, damage, off_road, mean_offset_m,
                       roughness, steps, ending);
  PYBIND11_NUMPY_DTYPE(Variation<float>, grip, power, pitch);
  PYBIND11_NUMPY_DTYPE(Start, place, variation);
  PYBIND11_NUMPY_DTYPE(Moment, distance_m, left_m, heading_cos, heading_sin, speed, damage, pitch, roll,
                       steer, pedal);
  PYBIND11_NUMPY_DTYPE(CarModel, steer_gain, steer_falloff, tyre_softness, rear_downforce, gyration,
                       yaw_damping, load_shift, downforce, front_grip, rear_grip, sliding_grip,
                       front_stiffness, rear_stiffness, roundness, traction, grass_grip, grass_stiffness,
                       brake_force, front_brake_share, torque, engine_braking, engine_inertia, wheel_slip);
  module.attr("FRAME_SIZE") = kFrameSize;
  module.attr("RANGE_FINDERS") = kRangeFinders;
  module.attr("LONGEST_RANGE_M") = kLongestRange;
  module.attr("TIME_UP") = static_cast<int>(kTimeUp);
  module.attr("START") = py::dtype::of<Start>();
  module.attr("OUTCOME") = py::dtype::of<Outcome>();
  module.attr("MOMENT") = py::dtype::of<Moment>();
  module.attr("DAMAGE_COST") = kDamageCost;
  module.attr("ROAD_EDGE_M") = kRoadEdge;
  module.attr("KERB_EDGE_M") = kKerbEdge;
  module.attr("TIGHTEST_RADIUS_M") = kTightestRadius;
  module.attr("BARRIER_M") = kBarrier;
  module.def("car_model", [] {
    const CarModel model;
    return Array<CarModel>(1, &model);
  });
  module.def("link_segments", link_segments, "curvatures"_a, "lengths"_a, "rings"_a);
  py::class_<TrialRules>(module, "TrialRules")
      .def("__bytes__", bytes_of<TrialRules>)
      .def(py::init([](int steps, bool stop_on_damage, float stray_m, int stall_steps) {
        require(steps > 0, "a trial needs a step");
        return TrialRules{steps, stop_on_damage, stray_m, stall_steps};
      }));
  module.def("render", render, "segments"_a, "places"_a, "tilts"_a, "scene"_a, "threads"_a);
  module.def("clean", clean, "frames"_a);
  module.def("run_trials", run_trials, "segments"_a, "starts"_a, "drivers"_a, "rules"_a, "threads"_a,
             "shortcuts"_a = true);
  module.def("replay", replay, "commands"_a, "speed"_a, "grass"_a = false, "segments"_a = py::none(),
             "start"_a = py::none(), "model"_a = py::none(), "motion"_a = py::none());
}

}  // namespace pyulerl
