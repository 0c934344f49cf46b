// Networks that an episode outside steps, each with a memory of its own.
#include <vector>

#include "base/denormals.hpp"
#include "bindings/networks.hpp"

namespace pyulerl {
namespace {

class Policies {
 public:
  explicit Policies(const HeldNetworks& networks) : networks_(networks), states_(networks.count) {}

  // Observations are frames of bytes, or for networks without a compressor their inputs.
  template <class Element>
  Array<float> step(const Array<Element>& observations, const Rows& rows, int threads) {
    check_rows(rows, states_.size());
    check_observations(observations, rows.size());
    Array<float> outputs({rows.size(), py::ssize_t{networks_.design.outputs}});
    const PolicyBatch batch{networks_, rows.data(), states_.data(), observations.data(),
                            outputs.mutable_data()};
    run_batch(kernels().step_policies, &batch, rows.size(),
              threads_for(rows.size(), sizeof(Element) == 1 ? 24 : 512, threads));
    return outputs;
  }

  // One step of the only driver, where the cost of a call counts.
  std::pair<float, float> command(const Array<uint8_t>& frame) {
    networks_.require_drivers();
    check_observations(frame, 1);
    float outputs[kDriverOutputs];
    DenormalScope flushed;
    kernels().step_policy(networks_, 0, states_.at(0), frame.data(), outputs);
    const Command<float> command = command_of(outputs);
    return {command.steer, command.pedal};
  }

  py::bytes memory() const { return bytes_of_all(states_); }
  void remember(const py::bytes& memory) { assign_all(states_, memory); }

 private:
  template <class Element>
  void check_observations(const Array<Element>& observations, size_t count) const {
    const Design& design = networks_.design;
    const size_t each =
        design.shape.depth() ? count_pixels(design.shape) : design.inputs * (1 + design.symmetric);
    require(
        (sizeof(Element) == 1) == (design.shape.depth() > 0) && size_t(observations.size()) == each * count,
        "the observations do not fit the networks");
  }

  const HeldNetworks networks_;
  std::vector<PolicyState> states_;
};

}  // namespace

void bind_policies(py::module_& module) {
  using namespace py::literals;
  py::class_<Policies>(module, "Policies")
      .def(py::init<const HeldNetworks&>())
      .def("see", &Policies::step<uint8_t>)
      .def("feel", &Policies::step<float>)
      .def("command", &Policies::command)
      .def_property("memory", &Policies::memory, &Policies::remember);
}

}  // namespace pyulerl
