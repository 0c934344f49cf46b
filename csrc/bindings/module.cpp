// pyulerl._core: whole batches, and the choice of instruction set.
#include <pybind11/stl.h>

#include <string>
#include <vector>

#include "bindings/common.hpp"

namespace pyulerl {
namespace {

// Widest first.
std::vector<std::pair<std::string, const Kernels*>> supported_kernels() {
  std::vector<std::pair<std::string, const Kernels*>> supported;
#if defined(__x86_64__)
  __builtin_cpu_init();
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  if (avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl")) {
    supported.emplace_back("avx512", &avx512_kernels);
  }
  if (avx2) supported.emplace_back("avx2", &avx2_kernels);
#endif
  supported.emplace_back("baseline", &baseline_kernels);
  return supported;
}

const Kernels* chosen = supported_kernels().front().second;

}  // namespace

const Kernels& kernels() { return *chosen; }

}  // namespace pyulerl

PYBIND11_MODULE(_core, module) {
  using namespace pyulerl;
  module.def("supported_isas", [] {
    std::vector<std::string> names;
    for (const auto& entry : supported_kernels()) names.push_back(entry.first);
    return names;
  });
  module.def("use_isa", [](const std::string& name) {
    for (const auto& entry : supported_kernels()) {
      if (entry.first == name) return void(chosen = entry.second);
    }
    throw py::value_error("unsupported instruction set");
  });
  module.def("multiply_add", [](size_t count) { return kernels().multiply_add(count, 0.5f); });
  bind_nets(module);
  bind_race(module);
  bind_river(module);
  bind_policies(module);
  bind_vector_nets(module);
  bind_cars(module);
  bind_worlds(module);
  bind_torcs(module);
}
