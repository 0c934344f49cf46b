#include <pybind11/stl.h>

#include <atomic>
#include <mutex>

#include "bindings/drivers.hpp"
#include "torcs/client.hpp"
#include "torcs/trial.hpp"

namespace pyulerl {
namespace {

using Failure = std::tuple<int, size_t, std::string>;  // the worker, the trial and what went wrong

struct ScrBatch {
  const std::vector<std::vector<std::pair<std::string, int>>>& addresses;  // [worker][track]
  double timeout;
  const int64_t* trials;
  const scr::Start* places;
  size_t places_count;
  const Drivers& drivers;
  TrialRules rules;
  Outcome* outcomes;
  int* missed_ticks;
  scr::Recording recording;  // of the first trial, with those of the others after it
  mutable std::atomic<int> workers{0};
  mutable std::mutex mutex{};
  mutable std::vector<Failure> failures{};
};

// A worker whose server fails stops, and the others take the trials that are left.
void drive_servers(const void* untyped, Worker& worker) {
  const auto& batch = *static_cast<const ScrBatch*>(untyped);
  const int number = batch.workers++;
  const size_t starts = batch.places_count * batch.addresses[number].size();
  for (Span span; (span = worker.claim(1)).begin < span.end;) {
    const size_t trial = batch.trials[span.begin], start = trial % starts;
    const auto& [host, port] = batch.addresses[number][start / batch.places_count];
    try {
      scr::Client client({host, port, batch.timeout}, [&] { return worker.interrupted(); });
      client.reset(batch.places[start % batch.places_count]);
      const auto step = [&](Mind<float>& mind, const uint8_t* frame) {
        if (worker.interrupted()) throw scr::Interrupted{};
        kernels().step_driver(batch.drivers, trial / starts, mind, frame);
      };
      batch.outcomes[trial] =
          scr::run_trial(client, step, batch.rules, batch.recording.after(trial * (batch.rules.steps + 1)));
      batch.missed_ticks[trial] = client.missed_ticks();
    } catch (const scr::ServerError& error) {
      const std::lock_guard<std::mutex> lock(batch.mutex);
      batch.failures.emplace_back(number, trial, error.what());
      return;
    } catch (const scr::Interrupted&) {
      return;
    }
  }
}

std::vector<Failure> run_scr_trials(const std::vector<std::vector<std::pair<std::string, int>>>& addresses,
                                    double timeout, const Array<int64_t>& trials, const Array<float>& places,
                                    const HeldDrivers& drivers, const TrialRules& rules,
                                    Array<Outcome>& outcomes, Array<int>& missed_ticks,
                                    Array<Moment>& moments, Array<uint8_t>& views, Array<float>& poses) {
  const size_t count = outcomes.size(), recorded = moments.size(), places_count = count_records(places, 3);
  require(!addresses.empty() && missed_ticks.size() == outcomes.size() &&
              (recorded == 0 || recorded == count * (rules.steps + 1)) &&
              count_records(views, 3 * kFramePixels) == recorded && count_records(poses, 3) == recorded,
          "the arrays do not match");
  for (const auto& tracks : addresses)
    require(drivers.count * tracks.size() * places_count == count, "the servers do not match");
  for (py::ssize_t i = 0; i < trials.size(); ++i)
    require(static_cast<size_t>(trials.data()[i]) < count, "no such trial");
  const ScrBatch batch{
      addresses,
      timeout,
      trials.data(),
      reinterpret_cast<const scr::Start*>(places.data()),
      places_count,
      drivers,
      rules,
      outcomes.mutable_data(),
      missed_ticks.mutable_data(),
      recorded ? scr::Recording{moments.mutable_data(), views.mutable_data(), poses.mutable_data()}
               : scr::Recording{}};
  run_batch(drive_servers, &batch, trials.size(), static_cast<int>(addresses.size()));
  return batch.failures;
}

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

 private:
  std::mutex mutex_;
  scr::Client client_;
};

}  // namespace

void bind_torcs(py::module_& module) {
  using namespace py::literals;
  py::register_exception<scr::ServerError>(module, "ServerError");
  module.def("run_scr_trials", run_scr_trials, "addresses"_a, "timeout"_a, "trials"_a, "places"_a,
             "drivers"_a, "rules"_a, "outcomes"_a.noconvert(), "missed_ticks"_a.noconvert(),
             "moments"_a.noconvert(), "views"_a.noconvert(), "poses"_a.noconvert());
  py::class_<SharedClient>(module, "ScrClient")
      .def(py::init<std::string, int, double>(), "host"_a, "port"_a, "timeout"_a)
      .def(
          "reset",
          [](SharedClient& self, const std::optional<scr::Start>& start) {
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
      .def("sensors", &SharedClient::sensors)
      .def("missed_ticks", &SharedClient::missed_ticks);
}

}  // namespace pyulerl
