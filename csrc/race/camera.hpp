// The view from the driver's seat. Each column of the image is a ray along the ground, and each row below the
// horizon a distance along it. Rays are followed from segment to segment until they meet the barrier.
#pragma once

#include "race/track.hpp"

namespace pyulerl {

constexpr float kEyeAhead = 0.803f, kEyeHeight = 1.041f;
constexpr float kHalfView = 0.668179f;  // the tangent of half the field of view, 67.5 degrees
constexpr float kNever = 1e9f;
constexpr int kFrameSize = 64, kFramePixels = kFrameSize * kFrameSize, kSkyRows = kFrameSize / 2;

// What each material is drawn as.
struct Palette {
  int sky, road, kerb, grass, barrier;
};

// The saturations that TORCS shows, as bytes.
constexpr Palette kSaturation = {135, 2, 132, 153, 1};

// Leaves only what both simulators agree on: whether the ground is bright or dark.
PYULERL_RULE int cleaned(int saturation) { return saturation > 76 ? kSaturation.grass : kSaturation.road; }

// How far left of the camera's axis a column of a picture points, per metre ahead.
template <int Size, class F>
PYULERL_RULE F column_left(F column) {
  return (0.5f * (Size - 1) - column) * (2 * kHalfView / Size);
}

// Radians nose down, and left side up.
template <class F>
struct Tilt {
  F pitch, roll;
};

// How far below the horizon the middle of a column looks, which points `left` of the camera's axis.
template <class F>
PYULERL_RULE F column_dip(const Tilt<float>& tilt, F left) {
  return tilt.pitch - tilt.roll * left;
}

// How far ahead the ground lies in a row of such a column, counted down from its middle; at most 130 m.
template <int Size, class F>
PYULERL_RULE F ground_distance(F dip, int row) {
  return kEyeHeight / max(dip + (row + 0.5f) * (2 * kHalfView / Size), all<F>(0.008f));
}

template <class F>
PYULERL_RULE Location<F> eye_of(Location<F> at, const Segment<float>* segments) {
  at.pose = moved(at.pose, all<F>(kEyeAhead), F{});
  relocate(at, segments);
  return at;
}

// Rays where they enter a segment, in its frame. Distances count along the camera's axis, so headings are
// longer than 1. `entered` is kNever for rays that do not get this far.
template <class F>
struct Rays {
  Pose<F> pose;
  F entered;
};

template <class F>
PYULERL_RULE Pose<F> in_all_lanes(const Pose<float>& pose) {
  return {all<F>(pose.x), all<F>(pose.y), {all<F>(pose.heading.cos), all<F>(pose.heading.sin)}};
}

template <class F>
PYULERL_RULE Rays<F> rays_from(const Pose<float>& eye, F left) {
  const Pose<F> start = in_all_lanes<F>(eye);
  return {{start.x, start.y, turned<F>({all<F>(1.f), left}, start.heading)}, F{}};
}

// A ray's level in a segment, as a polynomial in the distance from where it entered.
template <class F>
struct Crossing {
  F constant, linear, quadratic;
};

template <class F>
PYULERL_RULE Crossing<F> crossing_of(const Pose<F>& ray, float curvature) {
  const F dx = ray.heading.cos, dy = ray.heading.sin;
  return {level(all<F>(curvature), ray.x, ray.y), dy - curvature * (ray.x * dx + ray.y * dy),
          -0.5f * curvature * (dx * dx + dy * dy)};
}

// How far on the ray passes outwards through the barrier on one side (+1 left, -1 right), if it does.
template <class F>
PYULERL_RULE F to_barrier(const Crossing<F>& crossing, float curvature, float edge, float side) {
  const F gap = level_at(curvature, side * edge) - crossing.constant;
  const F discriminant = crossing.linear * crossing.linear + 4.f * crossing.quadratic * gap;
  const F distance = 2.f * gap / (crossing.linear + side * sqrt(positive_part(discriminant)));
  // A ray that starts beyond the barrier, if only by rounding, has met it already.
  return side * gap <= 0.f ? F{} : (min(distance, discriminant) > 0.f ? distance : all<F>(kNever));
}

// How far on the ray leaves through the y axis of its frame, going towards `side` (+1 ahead, -1 behind).
template <class F>
PYULERL_RULE F to_gate(const Pose<F>& ray, float side) {
  return side * ray.heading.cos > 0.f ? positive_part(-ray.x / ray.heading.cos) : all<F>(kNever);
}

// Takes rays across a segment. Those that meet the barrier, `edge` from the axis, set `blocked`; the others
// leave by one of its ends, and are returned in the frame whose origin is at that end.
template <class F>
PYULERL_RULE void cross_segment(const Rays<F>& rays, const Crossing<F>& crossing,
                                const Segment<float>& segment, float edge, F& blocked, Rays<F>& ahead,
                                Rays<F>& behind) {
  const Pose<F> from_end = into_frame(rays.pose, in_all_lanes<F>(segment.end));
  const F barrier = min(to_barrier(crossing, segment.curvature, edge, 1),
                        to_barrier(crossing, segment.curvature, edge, -1));
  const F front = to_gate(from_end, 1), back = to_gate(rays.pose, -1), gate = min(front, back);
  blocked = barrier <= gate ? min(blocked, rays.entered + barrier) : blocked;
  const F leaves = barrier <= gate ? all<F>(kNever) : rays.entered + gate;
  const Rays<F> forwards = {moved(from_end, gate, F{}), front < back ? leaves : all<F>(kNever)};
  behind = {moved(rays.pose, gate, F{}), front < back ? all<F>(kNever) : leaves};
  ahead = forwards;
}

// The colour of the ground `onward` metres after a ray entered a segment.
template <class F, class Colour>
PYULERL_RULE Colour ground_colour(const Crossing<F>& crossing, float curvature, F onward, Colour road,
                                  Colour kerb, Colour grass) {
  const F here = fused(fused(crossing.quadratic, onward, crossing.linear), onward, crossing.constant);
  // The levels of two edges lie equally far from their mean, which is -curvature edge^2 / 2.
  const auto within = [&](float edge)
                          PYULERL_INLINE { return abs(here + 0.5f * curvature * edge * edge) < edge; };
  return within(kRoadEdge) ? road : within(kKerbEdge) ? kerb : grass;
}

}  // namespace pyulerl
