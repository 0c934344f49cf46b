// SCR's sensors. The range finders follow rays to the road's edge by the camera's rule.
#pragma once

#include "race/camera.hpp"

namespace pyulerl {

// The range finders, from 90 degrees left to 90 right; then the angle, the position and the speed.
constexpr int kRangeFinders = 19, kSensors = kRangeFinders + 3;
constexpr float kLongestRange = 200, kOffTheRoad = -1;

// Metres to the edge, which is `edge` from the axis, along rays of length 1 that begin in `first`.
template <class F>
PYULERL_RULE F range_along(const Pose<F>& rays, const Segment<float>& first, const Segment<float>* segments,
                           float edge) {
  F blocked = all<F>(kLongestRange);
  Rays<F> ahead, behind, unused;
  cross_segment<F>({rays, F{}}, crossing_of(rays, first.curvature), first, edge, blocked, ahead, behind);
  for (const Segment<float>* segment = &first; any(ahead.entered < kLongestRange);) {
    segment = segments + static_cast<int>(segment->next);
    cross_segment(ahead, crossing_of(ahead.pose, segment->curvature), *segment, edge, blocked, ahead, unused);
  }
  for (const Segment<float>* segment = &first; any(behind.entered < kLongestRange);) {
    segment = segments + static_cast<int>(segment->previous);
    behind.pose = out_of_frame(behind.pose, in_all_lanes<F>(segment->end));
    cross_segment(behind, crossing_of(behind.pose, segment->curvature), *segment, edge, blocked, unused,
                  behind);
  }
  return blocked;
}

}  // namespace pyulerl
