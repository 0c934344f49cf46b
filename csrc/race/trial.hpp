// The rules of a trial: what is counted, when it ends, and its score. They serve any simulator.
#pragma once

#include "base/command.hpp"
#include "race/track.hpp"

namespace pyulerl {

struct TrialRules {
  int steps;
  bool stop_on_damage;
  float stray_m;    // from the axis
  int stall_steps;  // without a new metre; 0 for no limit
};

constexpr float kDamageCost = 0.003f;  // in metres, for each point

enum Ending : int { kRunning, kTimeUp, kDamaged, kStalled, kStrayed };

// Zero at the start of a trial.
template <class F>
struct TrialStatistics {
  F steps, distance, left, damage, top_speed_kmh, roughness, steps_off_road, offsets;
  F last_metre, steps_since_metre;
  F outputs[kDriverOutputs];  // the latest
};

struct Outcome {
  float fitness, distance_m, top_speed_kmh, damage, off_road, mean_offset_m, roughness;
  int steps, ending;
};

// The car at one moment. The heading is relative to the track, or to the x axis where there is none.
struct Moment {
  float distance_m, left_m, heading_cos, heading_sin, speed, damage, pitch, roll;
  float steer, pedal;  // the command that led here
};

// Takes a driver's outputs, and what the sensors show after the step that they led to.
template <class F>
PYULERL_RULE void count_step(TrialStatistics<F>& statistics, const F* outputs, F distance, F left,
                             F speed_kmh, F damage) {
  for (int i = 0; i < kDriverOutputs; ++i) {
    const F change = outputs[i] - statistics.outputs[i];
    statistics.roughness = fused(change, change, statistics.roughness);
    statistics.outputs[i] = outputs[i];
  }
  statistics.offsets += abs(left);
  statistics.steps += 1.f;
  statistics.distance = distance;
  statistics.left = left;
  statistics.damage = damage;
  statistics.top_speed_kmh = max(speed_kmh, statistics.top_speed_kmh);
  statistics.steps_off_road += abs(left) > kRoadEdge ? all<F>(1.f) : F{};
  const auto advanced = distance >= statistics.last_metre + 1.f;
  statistics.last_metre = advanced ? distance : statistics.last_metre;
  statistics.steps_since_metre = advanced ? F{} : statistics.steps_since_metre + 1.f;
}

PYULERL_RULE Ending ending_of(const TrialStatistics<float>& statistics, const TrialRules& rules) {
  if (statistics.steps >= rules.steps) return kTimeUp;
  if (rules.stop_on_damage && statistics.damage > 0) return kDamaged;
  if (rules.stall_steps > 0 && statistics.steps_since_metre >= rules.stall_steps) return kStalled;
  return abs(statistics.left) > rules.stray_m ? kStrayed : kRunning;
}

// The paper's score, d - 3 m / 1000 + vmax / 5 - 100 c. In c, T is the full length even if the trial ends
// early.
PYULERL_RULE Outcome outcome_of(const TrialStatistics<float>& statistics, const TrialRules& rules) {
  const float roughness = statistics.roughness / static_cast<float>(kDriverOutputs * rules.steps);
  const float fitness =
      statistics.distance - kDamageCost * statistics.damage + statistics.top_speed_kmh / 5 - 100 * roughness;
  return {fitness,
          statistics.distance,
          statistics.top_speed_kmh,
          statistics.damage,
          statistics.steps_off_road / statistics.steps,
          statistics.offsets / statistics.steps,
          roughness,
          static_cast<int>(statistics.steps),
          ending_of(statistics, rules)};
}

}  // namespace pyulerl
