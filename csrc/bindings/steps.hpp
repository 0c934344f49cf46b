// The calls of steps.pyx. Cython cannot put a scope guard on the stack, so that happens here.
#pragma once

#include "base/denormals.hpp"
#include "kernels/table.hpp"

namespace pyulerl {

inline void compress_one(const Kernels* kernels, const float* weights, int activation, const uint8_t* frame,
                         float* features) {
  DenormalScope flushed;
  kernels->compress_frame(weights, Activation{activation}, frame, features);
}

inline PolicyState start_policy(const float* compressor, const float* controller, int activation) {
  return {compressor, reinterpret_cast<const Controller<float>*>(controller), Activation{activation}, {}};
}

inline Command<float> step_policy(const Kernels* kernels, PolicyState& policy, const uint8_t* frame) {
  DenormalScope flushed;
  return kernels->step_policy(policy, frame);
}

}  // namespace pyulerl
