// A trial in the built-in simulator: how it starts, and what follows each of the driver's commands.
#pragma once

#include "race/drive.hpp"
#include "race/trial.hpp"

namespace pyulerl {

struct Start {
  Place place;
  Variation<float> variation;
};

PYULERL_RULE Racer<float> racer_at(const Start& start, const Segment<float>* segments) {
  Racer<float> racer = {car_at_speed(0), locate(start.place, segments), 0};
  racer.car.variation = start.variation;
  return racer;
}

template <class F>
PYULERL_RULE void drive_one_step(Racer<F>& racer, TrialStatistics<F>& statistics, const F* outputs,
                                 const Segment<float>* segments) {
  constexpr CarModel kModel;
  const Command<F> command = command_of(outputs);
  choose_gear(racer.car);
  PYULERL_NO_UNROLL for (int tick = 0; tick < kTicksPerStep; ++tick)
      step_racer(kModel, racer, command, segments);
  count_step(statistics, outputs, distance_raced(racer.at), bearing_of(racer.at).left,
             racer.car.forward * kKmhPerMps, racer.damage);
}

PYULERL_RULE Moment moment_of(const Racer<float>& racer, const Command<float>& command) {
  const Bearing<float> bearing = bearing_of(racer.at);
  const Direction<float> heading = turned_back(racer.at.pose.heading, bearing.track);
  const Tilt<float> tilt = tilt_of(racer.car);
  return {distance_raced(racer.at),
          bearing.left,
          heading.cos,
          heading.sin,
          racer.car.forward,
          racer.damage,
          tilt.pitch,
          tilt.roll,
          command.steer,
          command.pedal};
}

}  // namespace pyulerl
