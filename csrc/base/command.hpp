// All that a car and its driver know of each other.
#pragma once

#include "base/scalar.hpp"

namespace pyulerl {

// Steering is -1 full left; the pedal is -1 full brake and +1 full throttle.
template <class F>
struct Command {
  F steer, pedal;
};

// As in the paper, a driver has two outputs that steer, and one for the pedal.
constexpr int kDriverOutputs = 3;

template <class F>
PYULERL_RULE Command<F> command_of(const F* outputs) {
  return {(outputs[0] + outputs[1]) * 0.5f, outputs[2]};
}

}  // namespace pyulerl
