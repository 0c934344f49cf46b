// Runs every kernel on seeded input, on several threads, and prints a checksum of each one's output. It needs
// no Python, so it also runs on emulated processors and under the sanitisers. Link it with table.cpp and
// job.cpp.
#include <cstdio>
#include <vector>

#include "base/denormals.hpp"
#include "kernels/table.hpp"
#include "race/trial_step.hpp"

using namespace pyulerl;

namespace {

const Kernels& kernels = PYULERL_TABLE;
Seed state = 1;

std::vector<float> floats(size_t count, float scale) {
  std::vector<float> values(count);
  for (float& value : values) value = scale * static_cast<float>(draw_below(state, 2001) - 1000) / 1000;
  return values;
}

std::vector<uint8_t> bytes(size_t count) {
  std::vector<uint8_t> values(count);
  for (uint8_t& value : values) value = static_cast<uint8_t>(draw(state));
  return values;
}

template <class Element>
void report(const char* name, const std::vector<Element>& values) {
  unsigned long long hash = 0;
  const auto* raw = reinterpret_cast<const uint8_t*>(values.data());
  for (size_t i = 0; i < values.size() * sizeof(Element); ++i) hash = (hash ^ raw[i]) * 1099511628211ull;
  std::printf("%s %llx\n", name, hash);
}

void run_on_threads(BatchKernel kernel, const void* batch, size_t items) {
  run({items, 3, kernel, batch, [] { return false; }});
}

void check_networks() {
  const AnyShape paper{4, {PYULERL_LAYERS}}, other{3, {{21, 1, 5, 3, 2}, {9, 5, 18, 2, 1}, {8, 18, 2, 5, 4}}};
  for (const AnyShape& shape : {paper, other}) {
    const size_t count = 19, networks = 2;
    const auto weights = floats(networks * count_weights(shape), 0.4f);
    const auto frames = bytes(count * count_pixels(shape));
    std::vector<float> features(networks * count * count_features(shape));
    const CompressBatch batch{shape, Activation::kTanh, weights.data(), frames.data(), count,
                              true,  features.data()};
    run_on_threads(kernels.compress_frames, &batch, networks * count);
    report("features", features);
  }
  const auto picture = bytes(50 * 37 * 3);
  for (const bool saturation : {false, true}) {
    std::vector<uint8_t> plane(21 * 21);
    kernels.reduce_picture({picture.data(), 50, 37, 3}, saturation, 21, plane.data());
    report("plane", plane);
  }
}

void check_race() {
  // A square with rounded corners.
  std::vector<Segment<float>> segments;
  for (int i = 0, count = 12; i < count; ++i) {
    const float curvature = i % 3 ? 0.04f : 0, length = i % 3 ? 19.634954f : 30;
    segments.push_back({curvature, length, on_axis(curvature, length), static_cast<float>((i + 1) % count),
                        static_cast<float>((i + count - 1) % count)});
  }
  const size_t count = 11;
  const Start starts[] = {{{0, 0, 0, 0}, {1, 1, 0}}, {{4, 5, -3, 0.4f}, {1.1f, 0.9f, 0.001f}}};
  const Design design{
      {4, {PYULERL_LAYERS}}, Activation::kTanh, 3, 5, kDriverOutputs, true, true, true, true, false};
  const GenomeLayout layout = layout_of(design);
  const size_t weights = count_weights(design.shape);
  const auto compressors = floats(count * weights, 0.4f);
  auto controllers = floats(count * layout.size, 0.5f);
  for (size_t i = 0; i < count; ++i) controllers[i * layout.size + layout.output_bias + 2] = 3;  // throttle
  const Networks drivers{design, count, compressors.data(), weights, controllers.data()};
  std::vector<Outcome> outcomes(2 * count);
  const TrialBatch trials{segments.data(),          starts, 2,  drivers,
                          {30, false, kBarrier, 0}, true,   16, outcomes.data()};
  run_on_threads(kernels.run_trials, &trials, outcomes.size());
  report("trials", outcomes);

  std::vector<SteppedCar> stepped(count, {racer_at(starts[1], segments.data()), {}});
  std::vector<PolicyState> states(count);
  std::vector<Row> rows;
  for (size_t i = 0; i < count; ++i) rows.push_back(i);
  std::vector<float> outputs(count * kDriverOutputs), sensors(count * kSensors);
  std::vector<uint8_t> frames(count * kFramePixels);
  const CarBatch cars{segments.data(), stepped.data(), rows.data(),   outputs.data(),
                      false,           frames.data(),  sensors.data()};
  const PolicyBatch policies{drivers, rows.data(), states.data(), frames.data(), outputs.data()};
  for (int step = 0; step < 8; ++step) {
    run_on_threads(kernels.render_cars, &cars, count);
    run_on_threads(kernels.step_policies, &policies, count);
    run_on_threads(kernels.drive_cars, &cars, count);
  }
  run_on_threads(kernels.sense_cars, &cars, count);
  report("cars", stepped);
  report("frames", frames);
  report("sensors", sensors);
}

void check_river() {
  for (const int size : {kPaperSize, 13, kLargestSize}) {
    const auto iotas = floats(3 * size * size, 2), filters = floats(3 * kFilterWeights, 0.3f);
    for (const float* filter : {filters.data(), static_cast<const float*>(nullptr)}) {
      std::vector<float> activities(iotas.size());
      const LandscapeBatch batch{size, iotas.data(), filter, true, activities.data()};
      run_on_threads(kernels.settle_landscapes, &batch, 3);
      report("landscapes", activities);
    }
  }
  Strategy strategy{false, true, {}};
  for (int kind = 0; kind < kKinds; ++kind) {
    const signed char rows[2][kKinds] = {{1, 1, 1, -1, -1}, {-1, 1, 0, 0, -1}};
    for (int i = 0; i < 2 * kKinds; ++i)
      strategy.table.rows[i / kKinds][kind][i % kKinds] = rows[i / kKinds][i % kKinds];
  }
  auto filters = floats(6 * kFilterWeights, 0.03f);
  for (float& tap : filters) tap += 0.095f;
  std::vector<int> scores(6), finished(kAttempts * 4 + 1);
  const FitnessBatch fitness{{strategy, filters.data(), {100, 15, true}},
                             kPaperSize,
                             {3, 17, 7},
                             1,
                             0,
                             6,
                             finished.data(),
                             scores.data()};
  run_on_threads(kernels.score_animats, &fitness, scores.size());
  report("scores", scores);

  const Seed seeds[] = {1, 2, 3, 4, 5};
  std::vector<int> ages(6 * 5);
  const AgeBatch batch{fitness.population, kPaperSize, fitness.terrain, seeds, 5, ages.data()};
  run_on_threads(kernels.find_ages, &batch, ages.size());
  report("ages", ages);
}

}  // namespace

int main() {
  DenormalScope flushed;
  check_networks();
  check_race();
  check_river();
}
