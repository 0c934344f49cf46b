// The race's entry points on the CPU.
#pragma once

#include "nets/kernels.hpp"
#include "race/trial_lanes.hpp"

namespace pyulerl {
namespace {

void run_trials(const void* batch, Worker& worker) {
  TrialLanes(*static_cast<const TrialBatch*>(batch), worker).run();
}

template <int Size>
void draw_view(const Location<float>& at, const Tilt<float>& tilt, const Segment<float>* segments,
               const Palette& palette, uint8_t* frame) {
  draw_sky<Size>(palette, frame);
  draw_ground<Size>(eye_of(at, segments), tilt, segments, palette, frame);
}

template <class Batch>
void draw_item(const Batch& batch, size_t index, const Location<float>& at, const Tilt<float>& tilt) {
  batch.scene
      ? draw_view<kSceneSize>(at, tilt, batch.segments, {0, 1, 2, 3, 4},
                              batch.frames + index * kSceneSize * kSceneSize)
      : draw_view<kFrameSize>(at, tilt, batch.segments, kSaturation, batch.frames + index * kFramePixels);
}

void render_places(const void* untyped, Worker& worker) {
  const auto& batch = *static_cast<const RenderBatch*>(untyped);
  for (Span span; (span = worker.claim(64)).begin < span.end;) {
    for (size_t i = span.begin; i < span.end; ++i) {
      draw_item(batch, i, locate(batch.places[i].place, batch.segments),
                batch.tilts ? batch.tilts[i] : tilt_of(car_at_speed(0)));
    }
  }
}

void render_cars(const void* untyped, Worker& worker) {
  const auto& batch = *static_cast<const CarBatch*>(untyped);
  for (Span span; (span = worker.claim(64)).begin < span.end;) {
    for (size_t i = span.begin; i < span.end; ++i) {
      const Racer<float>& racer = batch.cars[batch.rows[i]].racer;
      draw_item(batch, i, racer.at, tilt_of(racer.car));
    }
  }
}

void sense_cars(const void* untyped, Worker& worker) {
  const auto& batch = *static_cast<const CarBatch*>(untyped);
  constexpr int kVectors = divided_up(kRangeFinders, kLanes);
  Direction<Floats> bearings[kVectors];
  for (int v = 0; v < kVectors; ++v) {
    // Spare lanes look sideways, and so end soon.
    const Floats finder = min(to_floats(lane_numbers() + v * kLanes), all<Floats>(kRangeFinders - 1.f));
    bearings[v] = direction_of((kRangeFinders / 2.f - 0.5f - finder) * 0.174532925f);
  }
  for (Span span; (span = worker.claim(64)).begin < span.end;) {
    for (size_t i = span.begin; i < span.end; ++i) {
      const Racer<float>& racer = batch.cars[batch.rows[i]].racer;
      const Moment now = moment_of(racer, {});
      Floats ranges[kVectors];
      for (int v = 0; v < kVectors; ++v) {
        Pose<Floats> rays = in_all_lanes<Floats>(racer.at.pose);
        rays.heading = turned(rays.heading, bearings[v]);
        ranges[v] = abs(now.left_m) > kRoadEdge
                        ? all<Floats>(kOffTheRoad)
                        : range_along(rays, racer.at.segment, batch.segments, kRoadEdge);
      }
      const float others[] = {angle_of(now.heading_cos, -now.heading_sin), now.left_m / kRoadEdge,
                              now.speed * kKmhPerMps};
      __builtin_memcpy(batch.sensors + i * kSensors, ranges, kRangeFinders * sizeof(float));
      __builtin_memcpy(batch.sensors + i * kSensors + kRangeFinders, others, sizeof others);
    }
  }
}

void drive_cars(const void* untyped, Worker& worker) {
  const auto& batch = *static_cast<const CarBatch*>(untyped);
  for (Span span; (span = worker.claim(kLanes)).begin < span.end;) {
    const int count = static_cast<int>(span.end - span.begin);
    const auto car = [&](int lane) -> SteppedCar& { return batch.cars[batch.rows[span.begin + lane]]; };
    const float* given = batch.outputs + span.begin * kDriverOutputs;
    if (count == 1) {
      drive_one_step(car(0).racer, car(0).statistics, given, batch.segments);
      continue;
    }
    Racer<Floats> racers;
    TrialStatistics<Floats> statistics;
    Floats outputs[kDriverOutputs];
    for (int lane = 0; lane < kLanes; ++lane) {
      const int from = lane < count ? lane : 0;
      set_lane(racers, lane, car(from).racer);
      set_lane(statistics, lane, car(from).statistics);
      for (int i = 0; i < kDriverOutputs; ++i) outputs[i][lane] = given[from * kDriverOutputs + i];
    }
    drive_one_step(racers, statistics, outputs, batch.segments);
    for (int lane = 0; lane < count; ++lane) car(lane) = {get_lane(racers, lane), get_lane(statistics, lane)};
  }
}

void replay_commands(const void* untyped, Worker& worker) {
  const auto& batch = *static_cast<const ReplayBatch*>(untyped);
  // On the plain, the x axis stands in for the track.
  const Location<float> origin = {{0, 0, {1, 0}}, {}, 0};
  Racer<float> racer = {batch.car, batch.segments ? locate(batch.start, batch.segments) : origin, 0};
  batch.moments[0] = moment_of(racer, {});
  for (size_t tick = 0; tick < batch.ticks; ++tick) {
    if (tick % 1000 == 999 && worker.interrupted()) return;
    if (tick % kTicksPerStep == 0) choose_gear(racer.car);
    if (batch.segments) {
      step_racer(batch.model, racer, batch.commands[tick], batch.segments);
    } else {
      step_car(batch.model, racer.car, racer.at.pose, batch.commands[tick], batch.grass, batch.grass);
    }
    batch.moments[tick + 1] = moment_of(racer, batch.commands[tick]);
  }
}

void step_policy_with(Retina& retina, const Networks& networks, size_t index, PolicyState& state,
                      const void* observation, float* outputs) {
  const Design& design = networks.design;
  float inputs[2 * kMostUnits];
  if (design.shape.depth() == 0) {
    __builtin_memcpy(inputs, observation, design.inputs * (1 + design.symmetric) * sizeof(float));
  } else {
    retina.look(static_cast<const uint8_t*>(observation), {0, design.shape.layer(0).size_in},
                compressor_of(networks, index), state.flat,
                [&](int i, float feature) { inputs[i] = feature; });
  }
  step_controller(design, controller_of(networks, index), state.controller, inputs, outputs);
}

void step_policy(const Networks& networks, size_t index, PolicyState& state, const void* observation,
                 float* outputs) {
  Retina retina(networks.design, true);
  step_policy_with(retina, networks, index, state, observation, outputs);
}

void step_policies(const void* untyped, Worker& worker) {
  const auto& batch = *static_cast<const PolicyBatch*>(untyped);
  const Design& design = batch.networks.design;
  const size_t bytes = design.shape.depth() ? count_pixels(design.shape)
                                            : design.inputs * (1 + design.symmetric) * sizeof(float);
  Retina retina(design, true);
  for (Span span; (span = worker.claim(8)).begin < span.end;) {
    for (size_t i = span.begin; i < span.end; ++i) {
      step_policy_with(retina, batch.networks, batch.rows[i], batch.states[batch.rows[i]],
                       static_cast<const char*>(batch.observations) + i * bytes,
                       batch.outputs + i * design.outputs);
    }
  }
}

}  // namespace
}  // namespace pyulerl
