#include "base/denormals.hpp"
#include "bindings/common.hpp"

namespace pyulerl {
namespace {

Array<float> compress(const Array<float>& weights, const Array<uint8_t>& frames, int activation, int threads,
                      bool shortcuts) {
  const size_t networks = count_records(weights, kCompressorWeights),
               count = count_records(frames, kFramePixels);
  Array<float> features({networks, count, size_t{kFeatures}});
  const CompressBatch batch{weights.data(),         frames.data(), count,
                            Activation{activation}, shortcuts,     features.mutable_data()};
  run_batch(kernels().compress_frames, &batch, networks * count, threads_for(networks * count, 32, threads));
  return features;
}

py::list feature_maps(const Array<float>& weights, const Array<uint8_t>& frame, int activation) {
  require(weights.size() == kCompressorWeights && frame.size() == kFramePixels,
          "give one network and one frame");
  py::list planes;
  for (int depth = 0; depth < PaperShape::kDepth; ++depth) {
    const Layer layer = PaperShape::layer(depth);
    Array<float> maps({size_out(layer), size_out(layer), layer.maps});
    DenormalScope flushed;
    kernels().map_features(weights.data(), Activation{activation}, frame.data(), depth, maps.mutable_data());
    planes.append(maps);
  }
  return planes;
}

}  // namespace

void bind_nets(py::module_& module) {
  using namespace py::literals;
  module.attr("FRAME_SIZE") = kFrameSize;
  module.attr("COMPRESSOR_WEIGHTS") = kCompressorWeights;
  module.attr("FIRST_LAYER_WEIGHTS") = weight_offset<PaperShape>(1);
  module.attr("CONTROLLER_WEIGHTS") = kControllerWeights;
  module.def("feature_maps", feature_maps, "weights"_a, "frame"_a, "activation"_a);
  module.def("compress", compress, "weights"_a, "frames"_a, "activation"_a, "threads"_a,
             "shortcuts"_a = true);
}

}  // namespace pyulerl
