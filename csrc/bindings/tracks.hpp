// The race from Python: a table of segments, starts on them, and actions.
#pragma once

#include <cmath>

#include "bindings/common.hpp"

namespace pyulerl {

constexpr size_t kSegmentFloats = sizeof(Segment<float>) / sizeof(float);

inline const Segment<float>* segments_under(const Array<Start>& starts, const Array<float>& table) {
  const size_t count = count_records(table, kSegmentFloats);
  for (py::ssize_t i = 0; i < starts.size(); ++i) {
    require(static_cast<size_t>(starts.data()[i].place.segment) < count, "a start is on no segment");
  }
  return reinterpret_cast<const Segment<float>*>(table.data());
}

// A driver's three outputs from each action, clipped to 1. Steering and a pedal stand for (steer, steer,
// pedal). False if one is not finite.
inline bool outputs_of(const Array<float>& actions, size_t count, std::vector<float>& outputs) {
  const size_t width = count ? actions.size() / count : kDriverOutputs;
  require((width == 2 || width == kDriverOutputs) && width * count == size_t(actions.size()),
          "each car needs an action");
  outputs.reserve(count * kDriverOutputs);
  for (const float* action = actions.data(); count > 0; --count, action += width) {
    for (const float value : {action[0], action[width - 2], action[width - 1]}) {
      if (!std::isfinite(value)) return false;
      outputs.push_back(clamp(value, -1.f, 1.f));
    }
  }
  return true;
}

}  // namespace pyulerl
