// Tracks from Python: a table of segments, and places on them.
#pragma once

#include "bindings/common.hpp"

namespace pyulerl {

constexpr size_t kSegmentFloats = sizeof(Segment<float>) / sizeof(float);

inline const Segment<float>* segments_under(const Array<Place>& places, const Array<float>& table) {
  const size_t count = count_records(table, kSegmentFloats);
  for (py::ssize_t i = 0; i < places.size(); ++i) {
    require(static_cast<size_t>(places.data()[i].segment) < count, "a place is on no segment");
  }
  return reinterpret_cast<const Segment<float>*>(table.data());
}

}  // namespace pyulerl
