// A car on a track: the surface under its wheels, and the barrier.
#pragma once

#include "race/car.hpp"
#include "race/track.hpp"

namespace pyulerl {

template <class F>
struct Racer {
  Car<F> car;
  Location<F> at;
  F damage;
};

// The share of an axle's two wheels that is on the grass.
template <class F>
PYULERL_RULE F grass_share(F left) {
  constexpr float kHalfTrack = 0.84f;
  const F outer = abs(left) + kHalfTrack > kKerbEdge ? all<F>(0.5f) : F{};
  return abs(left) - kHalfTrack > kKerbEdge ? all<F>(1.f) : outer;
}

// The barrier stops the corners of the body. The speed across it is lost without a bounce, and costs
// k (v sin^2 a)^2 whole points of damage, with k rising from 4.1 at 30 degrees to 5 head-on.
template <class F>
PYULERL_RULE void meet_barrier(Racer<F>& racer) {
  const Bearing<F> bearing = bearing_of(racer.at);
  const Direction<F> angle = turned_back(racer.at.pose.heading, bearing.track);
  const F depth = abs(bearing.left) + kHalfLength * abs(angle.sin) + kHalfWidth * abs(angle.cos) - kBarrier;
  const auto touching = depth > 0.f;
  if (!any(touching)) return;

  Car<F>& car = racer.car;
  Pose<F>& pose = racer.at.pose;
  const F side = bearing.left < 0.f ? all<F>(-1.f) : all<F>(1.f);
  pose.x = touching ? pose.x + side * depth * bearing.track.sin : pose.x;
  pose.y = touching ? pose.y - side * depth * bearing.track.cos : pose.y;
  const F impact = positive_part(side * (car.forward * angle.sin + car.leftward * angle.cos));
  const F sine_squared = impact * impact / (car.forward * car.forward + car.leftward * car.leftward + 1e-6f);
  const F damage = truncate((3.8f + 1.2f * sine_squared) * sine_squared * impact * impact);
  racer.damage = touching ? racer.damage + damage : racer.damage;
  car.forward = touching ? car.forward - side * impact * angle.sin : car.forward;
  car.leftward = touching ? car.leftward - side * impact * angle.cos : car.leftward;
}

// One tick of 0.02 s.
template <class F>
PYULERL_RULE void step_racer(const CarModel& model, Racer<F>& racer, const Command<F>& command,
                             const Segment<float>* segments) {
  const Bearing<F> bearing = bearing_of(racer.at);
  const F axle_offset = 0.5f * kWheelbase * turned_back(racer.at.pose.heading, bearing.track).sin;
  step_car(model, racer.car, racer.at.pose, command, grass_share(bearing.left + axle_offset),
           grass_share(bearing.left - axle_offset));
  meet_barrier(racer);
  relocate(racer.at, segments);
}

}  // namespace pyulerl
