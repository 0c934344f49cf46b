// The simple recurrent network that turns features into outputs, and what may be built around it.
#pragma once

#include "base/command.hpp"
#include "base/maths.hpp"
#include "nets/shape.hpp"

namespace pyulerl {

// How an agent's networks are built. With no flag set, it is the race paper's.
struct Design {
  AnyShape shape;  // of no depth where the controller gets numbers, and not a compressor's features
  Activation activation;
  int inputs, hidden, outputs;
  bool symmetric;  // the networks also run on the mirror image; the outputs are two of steering, and a pedal
  bool senses_speed;  // the controller also gets a speed, estimated from those outputs
  bool knows_engine;  // that estimate follows the car's power curve and air drag, and is not linear
  bool cleans;        // frames lose their sky and their textures before the compressor
  bool raw_features;  // inputs are not scaled to unit length
};

constexpr int kSpeedRates = 4;  // of throttle, brake, drag and cornering

// Where the parts of a controller's genome begin. Each has a row per receiving unit. Only a controller that
// senses speed has the last three.
struct GenomeLayout {
  int recurrent, hidden_bias, output, output_bias, speed_rates, speed_to_hidden, speed_to_pedal, size;
};

PYULERL_RULE GenomeLayout layout_of(const Design& design) {
  GenomeLayout at{};
  at.recurrent = design.hidden * design.inputs;
  at.hidden_bias = at.recurrent + design.hidden * design.hidden;
  at.output = at.hidden_bias + design.hidden;
  at.output_bias = at.output + design.outputs * design.hidden;
  at.speed_rates = at.output_bias + design.outputs;
  at.speed_to_hidden = at.speed_rates + kSpeedRates;
  at.speed_to_pedal = at.speed_to_hidden + design.hidden;
  at.size = design.senses_speed ? at.speed_to_pedal + 1 : at.speed_rates;
  return at;
}

// Zero at the start of an episode.
template <class F>
struct ControllerState {
  F hidden[2][kMostUnits];  // for the plain view, and for its mirror image
  F speed;
};

template <class F>
PYULERL_RULE F add_products(F sum, const F* a, const F* b, int count) {
  for (int i = 0; i < count; ++i) sum = fused(a[i], b[i], sum);
  return sum;
}

// Features of length zero stay zero.
template <class F>
PYULERL_RULE void scale_to_unit_length(F* features, int count) {
  const F length = max(sqrt(add_products(F{}, features, features, count)), all<F>(1e-18f));
  for (int i = 0; i < count; ++i) features[i] = features[i] / length;
}

// Roughly m/s, one step later. Each rate can evolve between 0.2 and 1.8 times its first guess.
template <class F>
PYULERL_RULE F next_linear_speed(const F* rates, F speed, F steer, F pedal) {
  const auto rate = [&](int i) PYULERL_INLINE { return 1.f + 0.8f * tanh(0.3f * rates[i]); };
  const F gain = 2.f * rate(0) * positive_part(pedal) + 6.f * rate(1) * min(pedal, F{});
  return positive_part(speed + gain - speed * (0.015f * rate(2) + 0.03f * rate(3) * abs(steer)));
}

// The linear estimate levels off on a long straight while the car goes on gaining. This one stays within
// about 1.5 m/s on the road. Its first guesses are a least-squares fit, and each rate can evolve by 30%.
template <class F>
PYULERL_RULE F next_engine_speed(const F* rates, F speed, F steer, F pedal) {
  const auto rate = [&](int i) PYULERL_INLINE { return 1.f + 0.3f * tanh(0.3f * rates[i]); };
  const F thrust = min(0.58f + 0.18f * speed, 43.6f / max(speed, all<F>(1.f)));
  const F gain = rate(0) * thrust * (1.27f * positive_part(pedal) - 0.27f) + 11.f * rate(1) * min(pedal, F{});
  const F drag = 5.6e-5f * rate(2) + 4.5e-3f * rate(3) * steer * steer;
  return positive_part(speed + gain - speed * speed * drag);
}

// `inputs` are those of the plain view, and for a symmetric design then those of its mirror image. They are
// scaled in place.
template <class F>
PYULERL_RULE void step_controller(const Design& design, const F* genome, ControllerState<F>& state, F* inputs,
                                  F* outputs) {
  constexpr int kPedal = kDriverOutputs - 1;
  const GenomeLayout at = layout_of(design);
  const F felt = design.knows_engine ? 0.2f * state.speed - 5.f : 0.1f * state.speed - 2.5f;
  for (int side = 0; side <= design.symmetric; ++side, inputs += design.inputs) {
    if (!design.raw_features) scale_to_unit_length(inputs, design.inputs);
    F sums[kMostUnits], *hidden = state.hidden[side];
    for (int i = 0; i < design.hidden; ++i) {
      F sum = genome[at.hidden_bias + i];
      if (design.senses_speed) sum = fused(genome[at.speed_to_hidden + i], felt, sum);
      sum = add_products(sum, genome + i * design.inputs, inputs, design.inputs);
      sums[i] = add_products(sum, genome + at.recurrent + i * design.hidden, hidden, design.hidden);
    }
    for (int i = 0; i < design.hidden; ++i) hidden[i] = tanh(sums[i]);
    for (int i = 0; i < design.outputs; ++i) {
      F sum = genome[at.output_bias + i];
      if (design.senses_speed && i == kPedal) sum = fused(genome[at.speed_to_pedal], felt, sum);
      const F output = tanh(add_products(sum, genome + at.output + i * design.hidden, hidden, design.hidden));
      // In a mirror, steering changes its sign and the pedal does not.
      outputs[i] = side == 0 ? output : 0.5f * (outputs[i] + (i == kPedal ? output : -output));
    }
  }
  if (!design.senses_speed) return;
  const Command<F> command = command_of(outputs);
  const F* rates = genome + at.speed_rates;
  state.speed = design.knows_engine ? next_engine_speed(rates, state.speed, command.steer, command.pedal)
                                    : next_linear_speed(rates, state.speed, command.steer, command.pedal);
}

}  // namespace pyulerl
