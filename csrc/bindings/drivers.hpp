// Drivers for Python: the core's view of them, and the arrays that it looks into.
#pragma once

#include "bindings/common.hpp"

namespace pyulerl {

struct HeldDrivers : Drivers {
  HeldDrivers(const Array<float>& compressor_array, const Array<float>& controller_array,
              const Design& design)
      : Drivers{design, count_records(controller_array, controller_size(design)), compressor_array.data(),
                kCompressorWeights, controller_array.data()},
        arrays{compressor_array, controller_array} {
    const size_t networks = count_records(compressor_array, kCompressorWeights);
    require(networks == 1 || networks == count, "wrong number of compressors");
    if (networks == 1) compressor_stride = 0;
  }

  py::object arrays[2];
};

}  // namespace pyulerl
