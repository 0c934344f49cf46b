#include <pybind11/stl.h>

#include "base/denormals.hpp"
#include "bindings/networks.hpp"

namespace pyulerl {
namespace {

// Each layer is its maps, filter and pool.
AnyShape shape_of(int size, const std::vector<std::array<int, 3>>& layers) {
  AnyShape shape{static_cast<int>(layers.size()), {}};
  require(shape.count >= 1 && shape.count <= shape.kDepth && size <= kLargestPlane, "a bad shape");
  for (int depth = 0, maps_in = 1; depth < shape.count; ++depth) {
    const auto [maps, filter, pool] = layers[depth];
    require(maps >= 1 && maps <= kMostUnits && filter >= 1 && filter <= shape.kLargestFilter && pool >= 1 &&
                pool <= shape.kLargestPool,
            "a bad layer");
    shape.layers[depth] = {size, maps_in, maps, filter, pool};
    size = size_out(shape.layers[depth]), maps_in = maps;
    require(size >= 1, "a layer has no cells");
  }
  require(size == 1, "the last layer must have one cell");
  return shape;
}

Design design_of(const std::optional<AnyShape>& shape, Activation activation, int inputs, int hidden,
                 int outputs, bool symmetric, bool senses_speed, bool knows_engine, bool cleans,
                 bool raw_features) {
  require(std::min({inputs, hidden, outputs}) >= 1 && std::max({inputs, hidden, outputs}) <= kMostUnits &&
              (!shape || count_features(*shape) == inputs) &&
              (outputs == kDriverOutputs || !(symmetric || senses_speed)) &&
              (!cleans || (shape && shape->layer(0).size_in == kFrameSize)),
          "a bad design");
  return {shape.value_or(AnyShape{}),
          activation,
          inputs,
          hidden,
          outputs,
          symmetric,
          senses_speed,
          knows_engine,
          cleans,
          raw_features};
}

Array<float> compress(const AnyShape& shape, const Array<float>& weights, const Array<uint8_t>& frames,
                      Activation activation, int threads, bool shortcuts) {
  const size_t networks = count_records(weights, count_weights(shape)),
               count = count_records(frames, count_pixels(shape));
  Array<float> features({networks, count, static_cast<size_t>(count_features(shape))});
  const CompressBatch batch{shape, activation, weights.data(),         frames.data(),
                            count, shortcuts,  features.mutable_data()};
  run_batch(kernels().compress_frames, &batch, networks * count, threads_for(networks * count, 32, threads));
  return features;
}

py::list feature_maps(const AnyShape& shape, const Array<float>& weights, const Array<uint8_t>& frame,
                      Activation activation) {
  require(weights.size() == count_weights(shape) && frame.size() == count_pixels(shape),
          "give one network and one frame");
  py::list planes;
  for (int depth = 0; depth < shape.depth(); ++depth) {
    const Layer layer = shape.layer(depth);
    Array<float> maps({layer.maps, size_out(layer), size_out(layer)});
    DenormalScope flushed;
    kernels().map_features({shape, activation, weights.data(), frame.data(), 1, false, maps.mutable_data()},
                           depth + 1);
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

}  // namespace

void bind_nets(py::module_& module) {
  using namespace py::literals;
  module.attr("MOST_UNITS") = kMostUnits;
  module.attr("MOST_LAYERS") = AnyShape::kDepth;
  module.attr("LARGEST_FILTER") = AnyShape::kLargestFilter;
  module.attr("LARGEST_POOL") = AnyShape::kLargestPool;
  module.attr("LARGEST_PLANE") = kLargestPlane;
  module.attr("LARGEST_PICTURE") = kLargestPicture;
  py::enum_<Activation>(module, "Activation")
      .value("tanh", Activation::kTanh)
      .value("relu", Activation::kRelu);
  py::class_<AnyShape>(module, "Shape").def(py::init(&shape_of));
  py::class_<Design>(module, "Design")
      .def(py::init(&design_of), "shape"_a, "activation"_a, "inputs"_a, "hidden"_a, "outputs"_a,
           "symmetric"_a = false, "senses_speed"_a = false, "knows_engine"_a = false, "cleans"_a = false,
           "raw_features"_a = false)
      .def("__bytes__", bytes_of<Design>)
      .def_property_readonly("controller_size", [](const Design& design) { return layout_of(design).size; });
  py::class_<HeldNetworks>(module, "Networks")
      .def(py::init<const Design&, const Array<float>&, const Array<float>&>());
  module.def("feature_maps", feature_maps, "shape"_a, "weights"_a, "frame"_a, "activation"_a);
  module.def("compress", compress, "shape"_a, "weights"_a, "frames"_a, "activation"_a, "threads"_a,
             "shortcuts"_a = true);
  module.def("reduce", reduce, "pixels"_a, "saturation"_a, "size"_a);
}

}  // namespace pyulerl
