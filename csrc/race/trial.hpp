// The rules of a trial: what is counted, when it ends, and its score. They serve any simulator.
#pragma once

#include "race/driver.hpp"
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
struct Tally {
  F steps, distance, left, damage, top_speed_kmh, roughness, steps_off_road;
  F last_metre, steps_since_metre;
};

struct Outcome {
  float fitness, distance_m, top_speed_kmh, damage, off_road;
  int steps, ending;
};

template <class F>
PYULERL_RULE void count_outputs(Tally<F>& tally, const Mind<F>& before, const Mind<F>& after) {
  for (int i = 0; i < kOutputs; ++i) {
    const F change = after.outputs[i] - before.outputs[i];
    tally.roughness = fused(change, change, tally.roughness);
  }
}

// Takes what the sensors show after a step.
template <class F>
PYULERL_RULE void count_step(Tally<F>& tally, F distance, F left, F speed_kmh, F damage) {
  tally.steps += 1.f;
  tally.distance = distance;
  tally.left = left;
  tally.damage = damage;
  tally.top_speed_kmh = max(speed_kmh, tally.top_speed_kmh);
  tally.steps_off_road += abs(left) > kRoadEdge ? all<F>(1.f) : F{};
  const auto advanced = distance >= tally.last_metre + 1.f;
  tally.last_metre = advanced ? distance : tally.last_metre;
  tally.steps_since_metre = advanced ? F{} : tally.steps_since_metre + 1.f;
}

PYULERL_RULE Ending ending_of(const Tally<float>& tally, const TrialRules& rules) {
  if (tally.steps >= rules.steps) return kTimeUp;
  if (rules.stop_on_damage && tally.damage > 0) return kDamaged;
  if (rules.stall_steps > 0 && tally.steps_since_metre >= rules.stall_steps) return kStalled;
  return abs(tally.left) > rules.stray_m ? kStrayed : kRunning;
}

// The paper's score, d - 3 m / 1000 + vmax / 5 - 100 c. In c, T is the full length even if the trial ends
// early.
PYULERL_RULE Outcome outcome_of(const Tally<float>& tally, const TrialRules& rules) {
  const float roughness = tally.roughness / static_cast<float>(kOutputs * rules.steps);
  const float fitness =
      tally.distance - kDamageCost * tally.damage + tally.top_speed_kmh / 5 - 100 * roughness;
  return {fitness,
          tally.distance,
          tally.top_speed_kmh,
          tally.damage,
          tally.steps_off_road / tally.steps,
          static_cast<int>(tally.steps),
          ending_of(tally, rules)};
}

}  // namespace pyulerl
