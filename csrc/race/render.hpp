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
  // It draws the first `rows` below the horizon.
  StripPainter(const Segment<float>* segments, const Palette& palette, int rows)
      : segments_(segments), palette_(palette), rows_(rows) {}

  void paint(const Location<float>& eye, const Tilt<float>& tilt, int first_column, uint8_t* ground) {
    Rays<Floats> rays[kVectors], ahead[kVectors], behind[kVectors], unused[kVectors];
    for (int v = 0; v < kVectors; ++v) {
      const Floats left = column_left<Size>(to_floats(lane_numbers() * 4 + first_column + v));
      rays[v] = rays_from(eye.pose, left);
      blocked_[v] = all<Floats>(kNever);
      const Floats dip = column_dip(tilt, left);
      for (int row = 0; row < rows_; ++row) distances_[row][v] = ground_distance<Size>(dip, row);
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
    for (int row = 0; row < rows_ && any_within(row, [&](int v) { return blocked_[v]; }); ++row) {
      for (int v = 0; v < kVectors; ++v) {
        colours_[row][v] = blocked_[v] <= distances_[row][v] ? byte(palette_.barrier, v) : colours_[row][v];
      }
    }
    for (int row = 0; row < rows_; ++row) {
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
    for (int row = 0; row < rows_ && (First || reaches(rays, row)); ++row) {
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
  const int rows_;
  Floats distances_[kGroundRows][kVectors], blocked_[kVectors];
  Ints colours_[kGroundRows][kVectors];
};

template <int Size>
void draw_sky(const Palette& palette, uint8_t* frame) {
  __builtin_memset(frame, palette.sky, Size * Size / 2);
}

// How many rows below the horizon can show anything but road. A point `ahead` metres before the eye lies at
// most 0.66 of that to the side, and within its first 7 m no axis bends from its tangent by more than
// s^2 / (1.9 radius).
template <int Size>
int rows_beyond_road(const Location<float>& eye, const Tilt<float>& tilt) {
  const Bearing<float> bearing = bearing_of(eye);
  const Direction<float> angle = turned_back(eye.pose.heading, bearing.track);
  constexpr float kBend = (1 + kHalfView * kHalfView) / (1.9f * kTightestRadius);
  const float room = kRoadEdge - 0.02f - abs(bearing.left),
              spread = abs(angle.sin) + kHalfView * abs(angle.cos);
  if (!(room > 0)) return Size / 2;
  const float ahead = 2 * room / (spread + sqrt(spread * spread + 4 * kBend * room));
  const float rows =
      (kEyeHeight / ahead - tilt.pitch + kHalfView * abs(tilt.roll)) * (Size / (2 * kHalfView));
  return static_cast<int>(clamp(rows + 0.5f, 1.f, Size / 2.f));
}

// Gives how many of its rows it had to draw. Those below are all road.
template <int Size>
int draw_ground(const Location<float>& eye, const Tilt<float>& tilt, const Segment<float>* segments,
                const Palette& palette, uint8_t* frame, bool shortcuts = true) {
  const int rows = shortcuts ? rows_beyond_road<Size>(eye, tilt) : Size / 2;
  uint8_t* ground = frame + Size * Size / 2;
  StripPainter<Size> painter(segments, palette, rows);
  for (int column = 0; column < Size; column += 4 * kLanes) painter.paint(eye, tilt, column, ground);
  __builtin_memset(ground + rows * Size, palette.road, (Size / 2 - rows) * Size);
  return rows;
}

}  // namespace
}  // namespace pyulerl
