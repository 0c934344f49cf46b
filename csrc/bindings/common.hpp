// What the pybind11 bindings share. Python has checked the arguments already; sizes are checked again here
// because a wrong one would corrupt memory.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <algorithm>
#include <cstring>
#include <vector>

#include "kernels/table.hpp"

namespace pyulerl {

namespace py = pybind11;

template <class Element>
using Array = py::array_t<Element, py::array::c_style>;

const Kernels& kernels();

void bind_cars(py::module_& module);
void bind_nets(py::module_& module);
void bind_policies(py::module_& module);
void bind_race(py::module_& module);
void bind_river(py::module_& module);
void bind_vector_nets(py::module_& module);
void bind_worlds(py::module_& module);
void bind_torcs(py::module_& module);

inline void require(bool condition, const char* message) {
  if (!condition) throw py::value_error(message);
}

// How many records of `record_size` elements an array holds.
inline size_t count_records(const py::array& array, size_t record_size) {
  require(array.size() % record_size == 0, "an array has the wrong size");
  return array.size() / record_size;
}

// Which items of a batch a call is about.
using Rows = Array<Row>;

// They must rise, since two threads could otherwise work on one item.
inline void check_rows(const Rows& rows, size_t count) {
  const Row *first = rows.data(), *end = first + rows.size();
  require(first == end || (*first >= 0 && static_cast<size_t>(end[-1]) < count &&
                           std::adjacent_find(first, end, std::greater_equal<>()) == end),
          "rows must be rising indices into the batch");
}

// `capsule` is that of a pyulerl._steps.World.
inline const World& world_in(const py::capsule& capsule) {
  require(capsule.name() && std::strcmp(capsule.name(), "pyulerl.World") == 0, "not a world");
  return *capsule.get_pointer<World>();
}

// A plain struct as it lies in memory, which is how the GPU's kernels are given it.
template <class Plain, class Holder = Plain>
py::bytes bytes_of(const Holder& holder) {
  return {reinterpret_cast<const char*>(static_cast<const Plain*>(&holder)), sizeof(Plain)};
}

// The state of a batch, for copies and pickles.
template <class Plain>
py::bytes bytes_of_all(const std::vector<Plain>& items) {
  return {reinterpret_cast<const char*>(items.data()), items.size() * sizeof(Plain)};
}

template <class Plain>
void assign_all(std::vector<Plain>& items, const py::bytes& bytes) {
  const std::string_view given(bytes);
  require(given.size() == items.size() * sizeof(Plain), "that is the state of another batch");
  std::memcpy(static_cast<void*>(items.data()), given.data(), given.size());
}

// Starting a thread costs about as much as `items_per_thread` items, so small jobs get fewer.
inline int threads_for(size_t items, size_t items_per_thread, int threads) {
  return static_cast<int>(std::clamp<size_t>(items / items_per_thread, 1, std::max(threads, 1)));
}

// For a thread that has released the GIL. If so, the handler's exception is pending.
inline bool signal_raised() {
  py::gil_scoped_acquire gil;
  return PyErr_CheckSignals() != 0;
}

// Runs a kernel without the GIL. A signal handler that raises, as Ctrl-C's does, ends it early.
inline void run_batch(BatchKernel kernel, const void* batch, size_t items, int threads) {
  bool finished;
  {
    py::gil_scoped_release released;
    finished = run({items, threads, kernel, batch, signal_raised});
  }
  if (!finished) throw py::error_already_set();
}

}  // namespace pyulerl
