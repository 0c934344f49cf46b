#include <pybind11/stl.h>

#include <mutex>

#include "base/denormals.hpp"
#include "bindings/networks.hpp"
#include "bindings/tracks.hpp"
#include "torcs/client.hpp"
#include "torcs/trial.hpp"

namespace pyulerl {
namespace {

// A client that Python threads may share, and that Ctrl-C stops.
class SharedClient {
 public:
  SharedClient(std::string host, int port, double timeout)
      : client_({std::move(host), port, timeout}, signal_raised) {}

  template <class Call>
  void without_gil(Call call) {
    try {
      py::gil_scoped_release released;
      const std::lock_guard<std::mutex> lock(mutex_);
      call(client_);
    } catch (const scr::Interrupted&) {
      throw py::error_already_set();
    }
  }

  py::dict sensors() {
    const std::unique_lock<std::mutex> lock(mutex_, std::try_to_lock);
    require(lock.owns_lock(), "another thread is using this client");
    py::dict groups;
    const scr::Message& message = client_.message();
    for (const auto& group : message.groups()) {
      if (group.name == "img") continue;
      groups[py::bytes(group.name).attr("decode")("ascii", "replace")] =
          Array<float>(group.count, message.values(group));
    }
    const scr::Reading& reading = client_.reading();
    if (reading.channels > 0)
      groups["frame"] = Array<uint8_t>({kFrameSize, kFrameSize}, reading.frame.data());
    if (reading.channels == 3)
      groups["rgb"] = Array<uint8_t>({kFrameSize, kFrameSize, 3}, reading.colours.data());
    return groups;
  }

  int missed_ticks() const { return client_.missed_ticks(); }

  void begin_trial(const scr::Place& place, const TrialRules& rules) {
    without_gil([&](scr::Client& client) {
      client.reset(place);
      trial_.emplace(client, rules);
      driver_ = {};
    });
  }

  // Whether the trial goes on.
  bool drive(const Array<float>& action) {
    std::vector<float> outputs;
    require(outputs_of(action, 1, outputs), "an action must be finite");
    without_gil([&](scr::Client&) {
      DenormalScope flushed;
      trial_.value().step(outputs.data());
    });
    return trial_->running();
  }

  // The same for up to `steps` steps of the only driver among these networks.
  bool drive_natively(const HeldNetworks& networks, int steps) {
    networks.require_drivers();
    require(networks.count == 1, "give one driver");
    without_gil([&](scr::Client&) {
      DenormalScope flushed;
      for (; steps > 0 && trial_.value().running(); --steps) {
        float outputs[kDriverOutputs];
        kernels().step_policy(networks, 0, driver_, trial_->frame(), outputs);
        trial_->step(outputs);
      }
    });
    return trial_.value().running();
  }

  Array<uint8_t> frame() const { return Array<uint8_t>({kFrameSize, kFrameSize, 1}, trial_.value().frame()); }

  Array<float> readings() const {
    Array<float> sensors(kSensors);
    trial_.value().read_sensors(sensors.mutable_data());
    return sensors;
  }

  template <class Record, Record (scr::Trial::*Get)() const>
  Array<Record> record() const {
    const Record one = (trial_.value().*Get)();
    return Array<Record>(1, &one);
  }

 private:
  std::mutex mutex_;
  scr::Client client_;
  std::optional<scr::Trial> trial_;
  PolicyState driver_{};
};

}  // namespace

void bind_torcs(py::module_& module) {
  using namespace py::literals;
  py::register_exception<scr::ServerError>(module, "ServerError");
  py::class_<SharedClient>(module, "ScrClient")
      .def(py::init<std::string, int, double>(), "host"_a, "port"_a, "timeout"_a)
      .def(
          "reset",
          [](SharedClient& self, const std::optional<scr::Place>& start) {
            self.without_gil([&](scr::Client& client) { client.reset(start); });
          },
          "start"_a)
      .def(
          "step",
          [](SharedClient& self, float steer, float pedal, double seconds) {
            self.without_gil([&](scr::Client& client) { client.step({steer, pedal}, seconds); });
          },
          "steer"_a, "pedal"_a, "seconds"_a)
      .def("leave", [](SharedClient& self) { self.without_gil([](scr::Client& client) { client.leave(); }); })
      .def("begin_trial", &SharedClient::begin_trial)
      .def("drive", &SharedClient::drive)
      .def("drive_natively", &SharedClient::drive_natively)
      .def("frame", &SharedClient::frame)
      .def("readings", &SharedClient::readings)
      .def("moment", &SharedClient::record<Moment, &scr::Trial::moment>)
      .def("outcome", &SharedClient::record<Outcome, &scr::Trial::outcome>)
      .def("sensors", &SharedClient::sensors)
      .def("missed_ticks", &SharedClient::missed_ticks);
}

}  // namespace pyulerl
