// The CPU's loops around the camera's rule, with a column of the frame in each lane.
#pragma once

#include "base/lanes.hpp"
#include "race/camera.hpp"

namespace pyulerl {

namespace {

// Draws a strip of 4 kLanes columns. Vector v holds columns 4 lane + v, so that the four vectors of a row
// make up its bytes without a shuffle.
template <int Size>
class StripPainter {
  static constexpr int kVectors = 4, kGroundRows = Size / 2;

 public:
  StripPainter(const Segment<float>* segments, const Palette& palette)
      : segments_(segments), palette_(palette) {}

  void paint(const Location<float>& eye, const Tilt<float>& tilt, int first_column, uint8_t* ground) {
    Rays<Floats> rays[kVectors], ahead[kVectors], behind[kVectors], unused[kVectors];
    for (int v = 0; v < kVectors; ++v) {
      const Floats left = column_left<Size>(to_floats(lane_numbers() * 4 + first_column + v));
      rays[v] = rays_from(eye.pose, left);
      blocked_[v] = all<Floats>(kNever);
      const Floats dip = column_dip(tilt, left);
      for (int row = 0; row < kGroundRows; ++row) distances_[row][v] = ground_distance<Size>(dip, row);
    }
    visit<true>(eye.segment, rays, ahead, behind);
    for (const Segment<float>* segment = &eye.segment; reaches(ahead, 0);) {
      segment = segments_ + static_cast<int>(segment->next);
      visit<false>(*segment, ahead, ahead, unused);
    }
    for (const Segment<float>* segment = &eye.segment; reaches(behind, 0);) {
      segment = segments_ + static_cast<int>(segment->previous);
      for (Rays<Floats>& some : behind)
        some.pose = out_of_frame(some.pose, in_all_lanes<Floats>(segment->end));
      visit<false>(*segment, behind, unused, behind);
    }

    // the barrier is nearly as high as the eye, so it hides all the ground behind it
    for (int row = 0; row < kGroundRows && any_within(row, [&](int v) { return blocked_[v]; }); ++row) {
      for (int v = 0; v < kVectors; ++v) {
        colours_[row][v] = blocked_[v] <= distances_[row][v] ? byte(palette_.barrier, v) : colours_[row][v];
      }
    }
    for (int row = 0; row < kGroundRows; ++row) {
      const Ints* bytes = colours_[row];
      store(ground + row * Size + first_column, bytes[0] | bytes[1] | bytes[2] | bytes[3]);
    }
  }

 private:
  PYULERL_INLINE static Ints byte(int value, int v) {
    return all<Ints>(static_cast<int>(static_cast<unsigned>(value) << 8 * v));
  }

  // Whether the ground of any pixel in a row lies at or beyond its ray's limit.
  template <class Limit>
  PYULERL_INLINE bool any_within(int row, Limit limit) const {
    const auto beyond = [&](int v) PYULERL_INLINE { return distances_[row][v] - limit(v); };
    return any(max(max(beyond(0), beyond(1)), max(beyond(2), beyond(3))) >= 0.f);
  }

  PYULERL_INLINE bool reaches(const Rays<Floats>* rays, int row) const {
    return any_within(row, [&](int v) PYULERL_INLINE { return rays[v].entered; });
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
        const Floats onward = First ? distances_[row][v] : distances_[row][v] - rays[v].entered;
        const Ints colour = ground_colour(crossings[v], curvature, onward, byte(palette_.road, v),
                                          byte(palette_.kerb, v), byte(palette_.grass, v));
        colours_[row][v] = First ? colour : (onward >= 0.f ? colour : colours_[row][v]);
      }
    }
    PYULERL_UNROLL for (int v = 0; v < kVectors; ++v)
        cross_segment(rays[v], crossings[v], segment, kBarrier, blocked_[v], ahead[v], behind[v]);
  }

  const Segment<float>* segments_;
  const Palette palette_;
  Floats distances_[kGroundRows][kVectors], blocked_[kVectors];
  Ints colours_[kGroundRows][kVectors];
};

template <int Size>
void draw_sky(const Palette& palette, uint8_t* frame) {
  __builtin_memset(frame, palette.sky, Size * Size / 2);
}

template <int Size>
void draw_ground(const Location<float>& eye, const Tilt<float>& tilt, const Segment<float>* segments,
                 const Palette& palette, uint8_t* frame) {
  StripPainter<Size> painter(segments, palette);
  for (int column = 0; column < Size; column += 4 * kLanes)
    painter.paint(eye, tilt, column, frame + Size * Size / 2);
}

}  // namespace
}  // namespace pyulerl
