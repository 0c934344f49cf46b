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

inline Command<float> step_first_driver(const Kernels* kernels, const Drivers* drivers, Mind<float>& mind,
                                        const uint8_t* frame) {
  DenormalScope flushed;
  kernels->step_driver(*drivers, 0, mind, frame);
  return command_of(mind);
}

}  // namespace pyulerl
