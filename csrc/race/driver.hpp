// A driver: the controller, and what may be built around it. It knows only its frames and its own commands.
#pragma once

#include "nets/controller.hpp"

namespace pyulerl {

// All false is the paper's driver.
struct Design {
  Activation activation;
  bool symmetric;     // the networks also run on the mirrored frame
  bool senses_speed;  // the controller also gets an estimate of the speed
  bool knows_engine;  // that estimate follows the car's power curve and air drag, and is not linear
  bool cleans;        // frames lose their sky and their textures before the compressor
  bool raw_features;  // features are not scaled to unit length
};

// Weights that follow the controller's in the genome of a driver that senses speed.
template <class F>
struct SpeedSense {
  F rates[4];  // of throttle, brake, drag and cornering
  F to_hidden[kHidden], to_pedal;
};
constexpr int kSpeedSenseWeights = sizeof(SpeedSense<float>) / sizeof(float);

template <class F>
struct Genome {
  Controller<F> controller;
  SpeedSense<F> sense;
};

// Zero at the start of a trial.
template <class F>
struct Mind {
  Memory<F> plain, mirrored;
  F outputs[kOutputs];
  F speed;
};

// Steering is -1 full left; the pedal is -1 full brake and +1 full throttle.
template <class F>
struct Command {
  F steer, pedal;
};

template <class F>
PYULERL_RULE Command<F> command_of(const Mind<F>& mind) {
  return {(mind.outputs[0] + mind.outputs[1]) * 0.5f, mind.outputs[2]};
}

// Roughly m/s, one step later. Each rate can evolve between 0.2 and 1.8 times its first guess.
template <class F>
PYULERL_RULE F next_linear_speed(const SpeedSense<F>& sense, F speed, const Command<F>& command) {
  const auto rate = [&](int i) PYULERL_INLINE { return 1.f + 0.8f * tanh(0.3f * sense.rates[i]); };
  const F gain = 2.f * rate(0) * positive_part(command.pedal) + 6.f * rate(1) * min(command.pedal, F{});
  return positive_part(speed + gain - speed * (0.015f * rate(2) + 0.03f * rate(3) * abs(command.steer)));
}

// The linear estimate levels off on a long straight while the car goes on gaining. This one stays within
// about 1.5 m/s on the road. Its first guesses are a least-squares fit, and each rate can evolve by 30%.
template <class F>
PYULERL_RULE F next_engine_speed(const SpeedSense<F>& sense, F speed, const Command<F>& command) {
  const auto rate = [&](int i) PYULERL_INLINE { return 1.f + 0.3f * tanh(0.3f * sense.rates[i]); };
  const F thrust = min(0.58f + 0.18f * speed, 43.6f / max(speed, all<F>(1.f)));
  const F gain = rate(0) * thrust * (1.27f * positive_part(command.pedal) - 0.27f) +
                 11.f * rate(1) * min(command.pedal, F{});
  const F drag = 5.6e-5f * rate(2) + 4.5e-3f * rate(3) * command.steer * command.steer;
  return positive_part(speed + gain - speed * speed * drag);
}

template <class F>
PYULERL_RULE Mind<F> decide(const Design& design, const Genome<F>& genome, Mind<F> mind,
                            const Features<F>& plain, const Features<F>& mirrored) {
  Controller<F> net = genome.controller;
  if (design.senses_speed) {
    const F felt = design.knows_engine ? 0.2f * mind.speed - 5.f : 0.1f * mind.speed - 2.5f;
    for (int i = 0; i < kHidden; ++i)
      net.hidden_bias[i] = fused(genome.sense.to_hidden[i], felt, net.hidden_bias[i]);
    net.output_bias[2] = fused(genome.sense.to_pedal, felt, net.output_bias[2]);
  }
  const auto ponder = [&](Memory<F>& memory, Features<F> features) PYULERL_INLINE {
    if (!design.raw_features) scale_to_unit_length(features.values, kFeatures);
    memory = think(net, memory, features.values);
  };
  ponder(mind.plain, plain);
  if (design.symmetric) ponder(mind.mirrored, mirrored);
  for (int i = 0; i < kOutputs; ++i) {
    // In a mirror, steering changes its sign and the pedal does not.
    const F other = i < 2 ? -mind.mirrored.outputs[i] : mind.mirrored.outputs[i];
    mind.outputs[i] = design.symmetric ? 0.5f * (mind.plain.outputs[i] + other) : mind.plain.outputs[i];
  }
  if (design.senses_speed) {
    mind.speed = design.knows_engine ? next_engine_speed(genome.sense, mind.speed, command_of(mind))
                                     : next_linear_speed(genome.sense, mind.speed, command_of(mind));
  }
  return mind;
}

}  // namespace pyulerl
