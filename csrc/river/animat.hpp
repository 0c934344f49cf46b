// The animat: the decision network, as the table of its ten possible answers, and its filter.
#pragma once

#include "base/maths.hpp"
#include "river/world.hpp"

namespace pyulerl {

// Stored genomes depend on these, so they do not follow the world's count of kinds.
constexpr int kKnownKinds = 5, kDecisionHidden = 4, kDecisionInputs = kKnownKinds + 1;
constexpr int kNetworkWeights = kDecisionHidden * (kDecisionInputs + kKnownKinds), kFilterWeights = 9;

// rows[carrying][kind underfoot] is the action, then the desirability of resource, stone, water and trap.
struct DecisionTable {
  signed char rows[2][kKinds][kKinds];
};

PYULERL_RULE DecisionTable decision_table(const float* weights) {
  constexpr float kDeadBand = 0.30951960f;  // tanh of this is 0.3
  const float* output_weights = weights + kDecisionInputs * kDecisionHidden;
  DecisionTable table{};
  for (int carrying = 0; carrying < 2; ++carrying) {
    for (int kind = 0; kind < kKnownKinds; ++kind) {
      float hidden[kDecisionHidden];
      for (int j = 0; j < kDecisionHidden; ++j) {
        hidden[j] = tanh(weights[kind * kDecisionHidden + j] +
                         (carrying ? weights[kKnownKinds * kDecisionHidden + j] : 0));
      }
      for (int k = 0; k < kKnownKinds; ++k) {
        float sum = 0;
        for (int j = 0; j < kDecisionHidden; ++j)
          sum = fused(hidden[j], output_weights[j * kKnownKinds + k], sum);
        table.rows[carrying][kind][k] = static_cast<signed char>((sum > kDeadBand) - (sum < -kDeadBand));
      }
    }
  }
  return table;
}

// A genome is a network, a filter, or a network and then a filter. Without a network, `table` stands in for
// it; without a filter, the shunting model does.
struct Strategy {
  bool has_network, has_filter;
  DecisionTable table;
};

struct Animat {
  DecisionTable table;
  const float* filter;
  bool finite;
};

PYULERL_RULE int genome_size(const Strategy& strategy) {
  return strategy.has_network * kNetworkWeights + strategy.has_filter * kFilterWeights;
}

PYULERL_RULE Animat animat_of(const Strategy& strategy, const float* genome) {
  bool finite = true;
  for (int i = 0; i < genome_size(strategy); ++i) finite &= genome[i] - genome[i] == 0;
  return {strategy.has_network ? decision_table(genome) : strategy.table,
          strategy.has_filter ? genome + strategy.has_network * kNetworkWeights : nullptr, finite};
}

}  // namespace pyulerl
