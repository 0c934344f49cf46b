// Recurrent networks on standardised numbers, whose inputs also go straight to the outputs.
#include <cmath>
#include <vector>

#include "base/denormals.hpp"
#include "base/maths.hpp"
#include "bindings/common.hpp"

namespace pyulerl {
namespace {

// An input that has never varied, or hardly, must not swamp the others when it does.
constexpr float kMostDeviations = 5, kLeastVariance = 1e-8f;

// The weights are [value][sum], so that the compiler puts a sum in each lane and none changes its order.
void weigh(const std::vector<float>& values, const float* weights, size_t count, float* __restrict sums) {
  std::fill_n(sums, count, 0.f);
  for (const float value : values) {
    for (size_t i = 0; i < count; ++i) sums[i] += value * weights[i];
    weights += count;
  }
}

// A genome is the hidden units' weights, the outputs', and the inputs' count, means and variances. Each layer
// reads the inputs, the hidden units and a 1. `memory` and `totals` have a row for each genome, and are
// updated: the totals are the count of steps, and the sums of the inputs' distances from their means and of
// the squares.
Array<float> step_vector_nets(const Array<float>& genomes, Array<float> memory, Array<double> totals,
                              const Array<float>& observations, const Rows& rows, size_t outputs) {
  require(genomes.ndim() == 2 && memory.ndim() == 2 && observations.ndim() == 2, "give a row for each");
  const size_t count = genomes.shape(0), hidden = memory.shape(1), inputs = observations.shape(1);
  const size_t width = inputs + hidden + 1, statistics = 1 + 2 * inputs;
  require(size_t(genomes.shape(1)) == width * (hidden + outputs) + statistics &&
              size_t(memory.shape(0)) == count && size_t(totals.size()) == count * statistics &&
              observations.shape(0) == rows.size(),
          "the observations do not fit the networks");
  check_rows(rows, count);
  Array<float> results({size_t(rows.size()), outputs});
  std::vector<float> values(width, 1.f);
  DenormalScope flushed;
  for (py::ssize_t item = 0; item < rows.size(); ++item) {
    const Row row = rows.data()[item];
    const float *weights = genomes.data(row), *means = weights + width * (hidden + outputs) + 1;
    double* total = totals.mutable_data() + row * statistics;
    total[0] += 1;
    for (size_t i = 0; i < inputs; ++i) {
      const float away = observations.data(item)[i] - means[i];
      const float standard = away / sqrt(max(means[inputs + i], kLeastVariance));
      values[i] = std::isnan(away) ? 0 : clamp(standard, -kMostDeviations, kMostDeviations);
      if (std::isfinite(away)) total[1 + i] += away, total[1 + inputs + i] += double{away} * away;
    }
    float* units = memory.mutable_data(row);
    std::copy_n(units, hidden, &values[inputs]);
    weigh(values, weights, hidden, units);
    for (size_t i = 0; i < hidden; ++i) values[inputs + i] = units[i] = tanh(units[i]);
    weigh(values, weights + width * hidden, outputs, results.mutable_data(item));
  }
  return results;
}

}  // namespace

void bind_vector_nets(py::module_& module) {
  using namespace py::literals;
  module.def("step_vector_nets", step_vector_nets, "genomes"_a, "memory"_a.noconvert(),
             "totals"_a.noconvert(), "observations"_a, "rows"_a, "outputs"_a);
}

}  // namespace pyulerl
