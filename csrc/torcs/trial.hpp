// A whole trial against a server, counted and scored by the rules of the built-in simulator.
#pragma once

#include "race/batches.hpp"
#include "torcs/client.hpp"

namespace pyulerl::scr {

// Where to put each step's state, its picture as RGB, and TORCS's x, y and yaw. All null for no recording.
struct Recording {
  Moment* moments;
  uint8_t* views;
  float* poses;

  Recording after(size_t steps) const {
    return moments ? Recording{moments + steps, views + steps * 3 * kFramePixels, poses + steps * 3} : *this;
  }
};

inline void record(const Client& client, const Moment& moment, const Recording& to) {
  if (!to.moments) return;
  *to.moments = moment;
  const Reading& reading = client.reading();
  for (int i = 0; i < 3 * kFramePixels; ++i) {
    // Where only the saturation is known, this green has just that saturation.
    to.views[i] = reading.channels == 3 ? reading.colours[i] : i % 3 == 1 ? 255 : 255 - reading.frame[i / 3];
  }
  for (int i = 0; i < 3; ++i) to.poses[i] = client.message().value("pose", 0, i < 2 ? i : 3);
}

// The client has been reset. step(mind, frame) lets the driver think.
template <class Step>
Outcome run_trial(Client& client, Step step, const TrialRules& rules, const Recording& recording) {
  const Reading& reading = client.reading();
  if (reading.channels == 0) throw ServerError("it sends no frames; start it with -vision");
  const float start_m = reading.distance, start_damage = reading.damage;
  const auto moment = [&](const Command<float>& command) -> Moment {
    // On a road of any width, its edge counts as ours.
    return {reading.distance - start_m,
            reading.track_position * kRoadEdge,
            std::cos(reading.angle),
            -std::sin(reading.angle),
            reading.speed_kmh / kKmhPerMps,
            reading.damage - start_damage,
            client.message().value("pose", 0, 4),
            client.message().value("pose", 0, 5),
            command.steer,
            command.pedal};
  };
  Mind<float> mind{};
  Tally<float> tally{};
  record(client, moment({}), recording);
  while (ending_of(tally, rules) == kRunning) {
    const Mind<float> before = mind;
    step(mind, reading.frame.data());
    count_outputs(tally, before, mind);
    client.step(command_of(mind), kTick * kTicksPerStep);
    const Moment now = moment(command_of(mind));
    count_step(tally, now.distance_m, now.left_m, reading.speed_kmh, now.damage);
    record(client, now, recording.after(static_cast<size_t>(tally.steps)));
  }
  return outcome_of(tally, rules);
}

}  // namespace pyulerl::scr
