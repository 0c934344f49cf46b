// A trial against a server, counted and scored by the rules of the built-in simulator.
#pragma once

#include "race/range_finders.hpp"
#include "race/trial.hpp"
#include "torcs/client.hpp"

namespace pyulerl::scr {

class Trial {
 public:
  // The client has just been reset.
  Trial(Client& client, const TrialRules& rules)
      : client_(client),
        rules_(rules),
        start_m_(client.reading().distance),
        start_damage_(client.reading().damage) {}

  bool running() const { return ending_of(statistics_, rules_) == kRunning; }
  Outcome outcome() const { return outcome_of(statistics_, rules_); }

  const uint8_t* frame() const {
    if (client_.reading().channels == 0) throw ServerError("it sends no frames; start it with -vision");
    return client_.reading().frame.data();
  }

  void read_sensors(float* sensors) const {
    for (int i = 0; i < kRangeFinders; ++i) *sensors++ = client_.message().value("track", kOffTheRoad, i);
    const Reading& reading = client_.reading();
    sensors[0] = reading.angle, sensors[1] = reading.track_position, sensors[2] = reading.speed_kmh;
  }

  void step(const float* outputs) {
    client_.step(command_of(outputs), kTick * kTicksPerStep);
    const Moment now = moment();
    count_step(statistics_, outputs, now.distance_m, now.left_m, client_.reading().speed_kmh, now.damage);
  }

  Moment moment() const {
    const Reading& reading = client_.reading();
    const Command<float> command = command_of(statistics_.outputs);
    // On a road of any width, its edge counts as ours.
    return {reading.distance - start_m_,
            reading.track_position * kRoadEdge,
            std::cos(reading.angle),
            -std::sin(reading.angle),
            reading.speed_kmh / kKmhPerMps,
            reading.damage - start_damage_,
            client_.message().value("pose", 0, 4),
            client_.message().value("pose", 0, 5),
            command.steer,
            command.pedal};
  }

 private:
  Client& client_;
  const TrialRules rules_;
  const float start_m_, start_damage_;
  TrialStatistics<float> statistics_{};
};

}  // namespace pyulerl::scr
