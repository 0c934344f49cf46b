#include <pybind11/stl.h>

#include "base/denormals.hpp"
#include "bindings/common.hpp"

namespace pyulerl {
namespace {

constexpr int kMostMaps = AnyController::kMostUnits;

struct Shape : AnyShape {
  // Each layer is its maps, filter and pool.
  Shape(int size, const std::vector<std::array<int, 3>>& given)
      : AnyShape{static_cast<int>(given.size()), {}} {
    require(count >= 1 && count <= kDepth && size <= kLargestPlane, "a bad shape");
    is_paper = count == PaperShape::kDepth && size == kFrameSize;
    for (int depth = 0, maps_in = 1; depth < count; ++depth) {
      const auto [maps, filter, pool] = given[depth];
      require(maps >= 1 && maps <= kMostMaps && filter >= 1 && filter <= kLargestFilter && pool >= 1 &&
                  pool <= kLargestPool,
              "a bad layer");
      layers[depth] = {size, maps_in, maps, filter, pool};
      size = size_out(layers[depth]), maps_in = maps;
      require(size >= 1, "a layer has no cells");
      const Layer paper = PaperShape::layer(is_paper ? depth : 0);
      is_paper &= maps == paper.maps && filter == paper.filter && pool == paper.pool;
    }
    require(size == 1, "the last layer must have one cell");
  }

  bool is_paper;
};

Array<float> compress(const Shape& shape, const Array<float>& weights, const Array<uint8_t>& frames,
                      int activation, int threads, bool shortcuts) {
  const size_t networks = count_records(weights, count_weights(shape)),
               count = count_records(frames, count_pixels(shape));
  Array<float> features({networks, count, static_cast<size_t>(count_features(shape))});
  const CompressBatch batch{{shape.is_paper ? nullptr : &shape, Activation{activation}, weights.data()},
                            frames.data(),
                            count,
                            shortcuts,
                            features.mutable_data()};
  run_batch(kernels().compress_frames, &batch, networks * count, threads_for(networks * count, 32, threads));
  return features;
}

py::list feature_maps(const Shape& shape, const Array<float>& weights, const Array<uint8_t>& frame,
                      int activation) {
  require(weights.size() == count_weights(shape) && frame.size() == count_pixels(shape),
          "give one network and one frame");
  py::list planes;
  for (int depth = 0; depth < shape.depth(); ++depth) {
    const Layer layer = shape.layer(depth);
    Array<float> maps({size_out(layer), size_out(layer), layer.maps});
    DenormalScope flushed;
    kernels().map_features({&shape, Activation{activation}, weights.data()}, frame.data(), depth + 1,
                           maps.mutable_data());
    planes.append(maps);
  }
  return planes;
}

Array<uint8_t> reduce(const Array<uint8_t>& pixels, bool saturation, int size) {
  require(pixels.ndim() == 3 && pixels.size() > 0 &&
              std::max(pixels.shape(0), pixels.shape(1)) <= kLargestPicture && pixels.shape(2) <= 4 &&
              pixels.shape(2) != 2 && size >= 4 && size <= kLargestPlane,
          "a bad picture");
  Array<uint8_t> plane({size, size});
  const Picture picture{pixels.data(), static_cast<int>(pixels.shape(0)), static_cast<int>(pixels.shape(1)),
                        static_cast<int>(pixels.shape(2))};
  kernels().reduce_picture(picture, saturation, size, plane.mutable_data());
  return plane;
}

// A compressor and a controller of any shape, and the controller's memory.
class Agent {
 public:
  Agent(const Shape& shape, int activation, const std::vector<float>& compressor,
        const std::vector<float>& controller, int hidden, int outputs)
      : shape_(shape),
        activation_{activation},
        compressor_(compressor),
        controller_(controller),
        hidden_(hidden),
        outputs_(outputs) {
    require(std::min(hidden, outputs) >= 1 && std::max(hidden, outputs) <= AnyController::kMostUnits &&
                static_cast<int>(compressor.size()) == count_weights(shape) &&
                static_cast<int>(controller.size()) ==
                    hidden * (count_features(shape) + hidden + 1) + outputs * (hidden + 1),
            "the weights do not fit the shape");
  }

  void reset() { memory_ = {}; }

  Array<float> step(const Array<uint8_t>& plane) {
    require(plane.size() == count_pixels(shape_), "a frame has the wrong size");
    {
      DenormalScope flushed;
      float features[kMostMaps];
      shape_.is_paper ? kernels().compress_frame(compressor_.data(), activation_, plane.data(), features)
                      : kernels().map_features({&shape_, activation_, compressor_.data()}, plane.data(),
                                               shape_.depth(), features);
      const AnyController net(controller_.data(), count_features(shape_), hidden_, outputs_);
      scale_to_unit_length(features, net.features);
      memory_ = think(net, memory_, features);
    }
    return Array<float>(outputs_, memory_.outputs);
  }

 private:
  const Shape shape_;
  const Activation activation_;
  const std::vector<float> compressor_, controller_;
  const int hidden_, outputs_;
  AnyMemory memory_{};
};

}  // namespace

void bind_nets(py::module_& module) {
  using namespace py::literals;
  module.attr("FRAME_SIZE") = kFrameSize;
  module.attr("COMPRESSOR_WEIGHTS") = kCompressorWeights;
  module.attr("CONTROLLER_WEIGHTS") = kControllerWeights;
  py::class_<Shape>(module, "Shape").def(py::init<int, const std::vector<std::array<int, 3>>&>());
  py::class_<Agent>(module, "Agent")
      .def(py::init<const Shape&, int, const std::vector<float>&, const std::vector<float>&, int, int>())
      .def("reset", &Agent::reset)
      .def("step", &Agent::step);
  module.def("feature_maps", feature_maps, "shape"_a, "weights"_a, "frame"_a, "activation"_a);
  module.def("compress", compress, "shape"_a, "weights"_a, "frames"_a, "activation"_a, "threads"_a,
             "shortcuts"_a = true);
  module.def("reduce", reduce, "pixels"_a, "saturation"_a, "size"_a);
}

}  // namespace pyulerl
