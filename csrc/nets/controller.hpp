// The simple recurrent network that turns features into actions.
#pragma once

#include "base/maths.hpp"
#include "nets/shape.hpp"

namespace pyulerl {

// A genome as it lies in memory: a row per receiving unit.
template <class F>
struct Controller {
  static constexpr int features = kFeatures, hidden = kHidden, outputs = kOutputs;
  F input[kHidden][kFeatures], recurrent[kHidden][kHidden], hidden_bias[kHidden];
  F output[kOutputs][kHidden], output_bias[kOutputs];
};
static_assert(sizeof(Controller<float>) == kControllerWeights * sizeof(float));

// A genome in the same order, with sizes that are known only at run time.
struct AnyController {
  static constexpr int kMostUnits = 64;
  struct Rows {
    const float* first;
    int width;
    constexpr const float* operator[](int row) const { return first + row * width; }
  };

  constexpr AnyController(const float* genome, int features, int hidden, int outputs)
      : features(features),
        hidden(hidden),
        outputs(outputs),
        input{genome, features},
        recurrent{input[hidden], hidden},
        hidden_bias(recurrent[hidden]),
        output{hidden_bias + hidden, hidden},
        output_bias(output[outputs]) {}

  int features, hidden, outputs;
  Rows input, recurrent;
  const float* hidden_bias;
  Rows output;
  const float* output_bias;
};

struct AnyMemory {
  float hidden[AnyController::kMostUnits], outputs[AnyController::kMostUnits];
};

template <class F>
struct Features {
  F values[kFeatures];
};

// Zero at the start of a trial.
template <class F>
struct Memory {
  F hidden[kHidden], outputs[kOutputs];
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

template <class Net, class State, class F>
PYULERL_RULE State think(const Net& net, const State& before, const F* inputs) {
  State after{};
  for (int i = 0; i < net.hidden; ++i) {
    const F seen = add_products(net.hidden_bias[i], net.input[i], inputs, net.features);
    after.hidden[i] = tanh(add_products(seen, net.recurrent[i], before.hidden, net.hidden));
  }
  for (int i = 0; i < net.outputs; ++i) {
    after.outputs[i] = tanh(add_products(net.output_bias[i], net.output[i], after.hidden, net.hidden));
  }
  return after;
}

}  // namespace pyulerl
