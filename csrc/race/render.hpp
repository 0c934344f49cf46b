// The CPU's loops around the camera's rule, with a column of the frame in each lane.
#pragma once

#include "base/lanes.hpp"
#include "nets/shape.hpp"
#include "race/camera.hpp"

namespace pyulerl {

constexpr int kSkyRows = kFrameSize / 2, kGroundRows = kFrameSize - kSkyRows;

namespace {

// Draws a strip of 4 kLanes columns. Vector v holds columns 4 lane + v, so that the four vectors of a row
// make up its bytes without a shuffle.
class StripPainter {
  static constexpr int kVectors = 4;

 public:
  StripPainter(const Segment<float>* segments, const float* distances)
      : segments_(segments), distances_(distances) {}

  void paint(const Location<float>& eye, int first_column, uint8_t* ground) {
    Rays<Floats> rays[kVectors], ahead[kVectors], behind[kVectors], unused[kVectors];
    for (int v = 0; v < kVectors; ++v) {
      const Floats column = to_floats(lane_numbers() * 4 + first_column + v);
      const Floats left = (0.5f * (kFrameSize - 1) - column) * (2 * kHalfView / kFrameSize);
      const Direction<Floats> heading = {all<Floats>(eye.pose.heading.cos),
                                         all<Floats>(eye.pose.heading.sin)};
      rays[v] = {{all<Floats>(eye.pose.x), all<Floats>(eye.pose.y),
                  turned<Floats>({all<Floats>(1.f), left}, heading)},
                 Floats{}};
      blocked_[v] = all<Floats>(kNever);
    }
    visit<true>(eye.segment, rays, ahead, behind);
    for (const Segment<float>* segment = &eye.segment; reaches(ahead, 0);) {
      segment = segments_ + static_cast<int>(segment->next);
      visit<false>(*segment, ahead, ahead, unused);
    }
    for (const Segment<float>* segment = &eye.segment; reaches(behind, 0);) {
      segment = segments_ + static_cast<int>(segment->previous);
      const Pose<float>& end = segment->end;
      const Pose<Floats> frame = {all<Floats>(end.x),
                                  all<Floats>(end.y),
                                  {all<Floats>(end.heading.cos), all<Floats>(end.heading.sin)}};
      for (Rays<Floats>& some : behind) some.pose = out_of_frame(some.pose, frame);
      visit<false>(*segment, behind, unused, behind);
    }

    // the barrier is nearly as high as the eye, so it hides all the ground behind it
    const Floats nearest = min(min(blocked_[0], blocked_[1]), min(blocked_[2], blocked_[3]));
    for (int row = 0; row < kGroundRows && any(nearest < distances_[row]); ++row) {
      for (int v = 0; v < kVectors; ++v) {
        colours_[row][v] = blocked_[v] < distances_[row] ? byte(kSaturation.barrier, v) : colours_[row][v];
      }
    }
    for (int row = 0; row < kGroundRows; ++row) {
      const Ints* bytes = colours_[row];
      store(ground + row * kFrameSize + first_column, bytes[0] | bytes[1] | bytes[2] | bytes[3]);
    }
  }

 private:
  PYULERL_INLINE static Ints byte(int value, int v) {
    return all<Ints>(static_cast<int>(static_cast<unsigned>(value) << 8 * v));
  }

  PYULERL_INLINE bool reaches(const Rays<Floats>* rays, int row) const {
    return any(min(min(rays[0].entered, rays[1].entered), min(rays[2].entered, rays[3].entered)) <=
               distances_[row]);
  }

  // Colours every pixel beyond where its ray enters the segment; later segments paint over the far ones.
  template <bool First>
  PYULERL_INLINE void visit(const Segment<float>& segment, const Rays<Floats>* rays, Rays<Floats>* ahead,
                            Rays<Floats>* behind) {
    const float curvature = segment.curvature;
    Crossing<Floats> crossings[kVectors];
    PYULERL_UNROLL for (int v = 0; v < kVectors; ++v) crossings[v] = crossing_of(rays[v].pose, curvature);
    for (int row = 0; row < kGroundRows && (First || reaches(rays, row)); ++row) {
      PYULERL_UNROLL for (int v = 0; v < kVectors; ++v) {
        const Floats onward = First ? all<Floats>(distances_[row]) : distances_[row] - rays[v].entered;
        const Ints colour = ground_colour(crossings[v], curvature, onward, byte(kSaturation.road, v),
                                          byte(kSaturation.kerb, v), byte(kSaturation.grass, v));
        colours_[row][v] = First ? colour : (onward >= 0.f ? colour : colours_[row][v]);
      }
    }
    PYULERL_UNROLL for (int v = 0; v < kVectors; ++v)
        cross_segment(rays[v], crossings[v], segment, blocked_[v], ahead[v], behind[v]);
  }

  const Segment<float>* segments_;
  const float* distances_;
  Floats blocked_[kVectors];
  Ints colours_[kGroundRows][kVectors];
};

void draw_sky(uint8_t* frame) { __builtin_memset(frame, kSaturation.sky, kSkyRows * kFrameSize); }

void draw_ground(const Location<float>& eye, float pitch, const Segment<float>* segments, uint8_t* frame) {
  alignas(64) float distances[kGroundRows];
  for (int row = 0; row < kGroundRows; row += kLanes) {
    store(distances + row,
          ground_distance((to_floats(lane_numbers() + row) + 0.5f) * (2 * kHalfView / kFrameSize), pitch));
  }
  StripPainter painter(segments, distances);
  for (int column = 0; column < kFrameSize; column += 4 * kLanes)
    painter.paint(eye, column, frame + kSkyRows * kFrameSize);
}

}  // namespace
}  // namespace pyulerl
