// Networks for Python: the core's view of them, and the arrays that it looks into.
#pragma once

#include "bindings/common.hpp"

namespace pyulerl {

struct HeldNetworks : Networks {
  HeldNetworks(const Design& design, const Array<float>& compressor_array,
               const Array<float>& controller_array)
      : Networks{design, count_records(controller_array, layout_of(design).size), compressor_array.data(), 0,
                 controller_array.data()},
        arrays{compressor_array, controller_array} {
    const size_t each = count_weights(design.shape), given = compressor_array.size();
    require(given == each || given == each * count, "wrong number of compressors");
    compressor_stride = given == each ? 0 : each;
  }

  void require_drivers() const {
    require(design.shape.layer(0).size_in == kFrameSize && design.outputs == kDriverOutputs,
            "these networks cannot drive from a camera");
  }

  py::object arrays[2];
};

}  // namespace pyulerl
