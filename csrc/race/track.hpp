// Track geometry. A track is a ring of short segments, and positions are kept in the frame of the segment
// that they lie in. Precision is then the same on a track of any length, and a lap closes without a seam.
#pragma once

#include "base/maths.hpp"

namespace pyulerl {

// Metres from the axis.
constexpr float kRoadEdge = 5.f, kKerbEdge = 5.5f, kBarrier = 19.5f;
constexpr float kTightestRadius = 20.f;

// In a segment's frame it begins at the origin heading along x, with y to the left.
template <class F>
struct Pose {
  F x, y;
  Direction<F> heading;
};

// A straight, or an arc of at most 45 degrees. Indices are floats so that all fields have one type.
template <class F>
struct Segment {
  F curvature, length;
  Pose<F> end;
  F next, previous;
};

// A pose and the segment whose frame it is in. `origin` is the distance raced where that segment begins.
template <class F>
struct Location {
  Pose<F> pose;
  Segment<F> segment;
  F origin;
};

template <class F>
PYULERL_RULE Pose<F> moved(const Pose<F>& pose, F ahead, F left) {
  return {pose.x + (ahead * pose.heading.cos - left * pose.heading.sin),
          pose.y + (ahead * pose.heading.sin + left * pose.heading.cos), pose.heading};
}

// `pose` as seen from `frame`, and the way back.
template <class F>
PYULERL_RULE Pose<F> into_frame(const Pose<F>& pose, const Pose<F>& frame) {
  const Direction<F> offset = turned_back<F>({pose.x - frame.x, pose.y - frame.y}, frame.heading);
  return {offset.cos, offset.sin, turned_back(pose.heading, frame.heading)};
}

template <class F>
PYULERL_RULE Pose<F> out_of_frame(const Pose<F>& pose, const Pose<F>& frame) {
  const Pose<F> point = moved(frame, pose.x, pose.y);
  return {point.x, point.y, turned(pose.heading, frame.heading)};
}

template <class F>
PYULERL_RULE Pose<F> on_axis(F curvature, F along) {
  const F half_angle = 0.5f * curvature * along, chord = along * sine_ratio(half_angle);
  const Direction<F> half = small_turn(half_angle);
  return {chord * half.cos, chord * half.sin, small_turn(curvature * along)};
}

// A measure of the offset from the axis that needs no root and no case for straights: it is quadratic in
// the position, and a point `left` metres from the axis has level_at(curvature, left).
template <class F>
PYULERL_RULE F level(F curvature, F x, F y) {
  return y - 0.5f * curvature * (x * x + y * y);
}

PYULERL_RULE float level_at(float curvature, float left) { return level(curvature, 0.f, left); }

// How far left of the axis a pose is, and the direction of the track there.
template <class F>
struct Bearing {
  F left;
  Direction<F> track;
};

template <class F>
PYULERL_RULE Bearing<F> bearing_of(const Location<F>& at) {
  const F k = at.segment.curvature, cos = 1.f - k * at.pose.y, sin = k * at.pose.x;
  const F radius = sqrt(cos * cos + sin * sin);  // as a share of the axis's
  return {2.f * level(k, at.pose.x, at.pose.y) / (1.f + radius), {cos / radius, sin / radius}};
}

template <class F>
PYULERL_RULE F distance_raced(const Location<F>& at) {
  const F tangent = at.pose.x / (1.f - at.segment.curvature * at.pose.y);
  return at.origin + tangent * atan_ratio(at.segment.curvature * tangent);
}

template <class F, class Mask>
PYULERL_RULE void change_segment(Location<F>& at, Mask where, const Pose<F>& pose, const Segment<F>& segment,
                                 F origin) {
  const auto pick = [&](F& field, F value) PYULERL_INLINE { field = where ? value : field; };
  const auto pick_pose = [&](Pose<F>& field, const Pose<F>& value) PYULERL_INLINE {
    pick(field.x, value.x);
    pick(field.y, value.y);
    pick(field.heading.cos, value.heading.cos);
    pick(field.heading.sin, value.heading.sin);
  };
  pick_pose(at.pose, pose);
  pick_pose(at.segment.end, segment.end);
  pick(at.segment.curvature, segment.curvature);
  pick(at.segment.length, segment.length);
  pick(at.segment.next, segment.next);
  pick(at.segment.previous, segment.previous);
  pick(at.origin, origin);
}

// After a move, hands the pose on to the segment that it now lies in.
template <class F>
PYULERL_RULE void relocate(Location<F>& at, const Segment<float>* segments) {
  for (;;) {
    const Pose<F> beyond = into_frame(at.pose, at.segment.end);
    const auto passed = beyond.x > 0.f;
    if (!any(passed)) break;
    change_segment(at, passed, beyond, gather(segments, at.segment.next), at.origin + at.segment.length);
  }
  for (;;) {
    const auto behind = at.pose.x < 0.f;
    if (!any(behind)) break;
    const Segment<F> previous = gather(segments, at.segment.previous);
    change_segment(at, behind, out_of_frame(at.pose, previous.end), previous, at.origin - previous.length);
  }
}

// Metres into a segment, metres left of the axis, and radians (within pi) left of the track's direction.
struct Place {
  int segment;
  float along, left, turn;
};

// The distance raced is counted from `place`.
PYULERL_RULE Location<float> locate(const Place& place, const Segment<float>* segments) {
  const Segment<float>& segment = segments[place.segment];
  Pose<float> pose = moved(on_axis(segment.curvature, place.along), 0.f, place.left);
  pose.heading = turned(pose.heading, direction_of(place.turn));
  return {pose, segment, -place.along};
}

}  // namespace pyulerl
