// The simple recurrent network that turns features into steering and pedal.
#pragma once

#include "base/maths.hpp"
#include "nets/shape.hpp"

namespace pyulerl {

// A genome as it lies in memory: a row per receiving unit.
template <class F>
struct Controller {
  F input[kHidden][kFeatures], recurrent[kHidden][kHidden], hidden_bias[kHidden];
  F output[kOutputs][kHidden], output_bias[kOutputs];
};
static_assert(sizeof(Controller<float>) == kControllerWeights * sizeof(float));

template <class F>
struct Features {
  F values[kFeatures];
};

// Zero at the start of a trial.
template <class F>
struct Memory {
  F hidden[kHidden], outputs[kOutputs];
};

template <class F, int Count>
PYULERL_RULE F add_products(F sum, const F (&a)[Count], const F (&b)[Count]) {
  for (int i = 0; i < Count; ++i) sum = fused(a[i], b[i], sum);
  return sum;
}

// Features of length zero stay zero.
template <class F>
PYULERL_RULE Features<F> unit_length(Features<F> features) {
  const F length = max(sqrt(add_products(F{}, features.values, features.values)), all<F>(1e-18f));
  for (F& value : features.values) value = value / length;
  return features;
}

template <class F>
PYULERL_RULE Memory<F> think(const Controller<F>& net, const Memory<F>& before, const Features<F>& inputs) {
  Memory<F> after;
  for (int i = 0; i < kHidden; ++i) {
    const F seen = add_products(net.hidden_bias[i], net.input[i], inputs.values);
    after.hidden[i] = tanh(add_products(seen, net.recurrent[i], before.hidden));
  }
  for (int i = 0; i < kOutputs; ++i) {
    after.outputs[i] = tanh(add_products(net.output_bias[i], net.output[i], after.hidden));
  }
  return after;
}

}  // namespace pyulerl
