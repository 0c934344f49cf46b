// Writes SCR's sensor message.
#pragma once

#include <cstring>
#include <initializer_list>
#include <map>
#include <string>

#include "nets/colour.hpp"
#include "race/camera.hpp"
#include "torcs/server/race.hpp"
#include "torcs/server/request.hpp"

namespace pyulerl::torcs {

// TORCS's track as our segments.
class RangeFinder {
 public:
  explicit RangeFinder(Track* track) {
    TrackSegment* const first = track->last_segment()->next();
    for (TrackSegment* at = first; segments_.empty() || at != first; at = at->next()) {
      const float length =
          (at->next() == first ? track->length() : at->next()->from_start()) - at->from_start();
      const float curvature = at->type() == TrackSegment::kStraight
                                  ? 0
                                  : (at->type() == TrackSegment::kLeft ? 1 : -1) / at->radius();
      const float number = numbers_[at] = segments_.size();
      segments_.push_back({curvature, length, along_axis(curvature, length), number + 1, number - 1});
    }
    segments_.back().next = 0, segments_.front().previous = segments_.size() - 1;
  }

  // `turn` is to the left of the track's direction.
  float range(const TrackPosition& position, float turn) const {
    const Segment<float>& segment = segments_[numbers_.at(position.segment)];
    const float curvature = segment.curvature;
    Pose<float> ray = moved(along_axis(curvature, position.to_start / (curvature ? std::abs(curvature) : 1)),
                            0.f, position.to_middle);
    ray.heading = turned(ray.heading, {std::cos(turn), std::sin(turn)});
    return range_along(ray, segment, segments_.data(), position.segment->width() / 2);
  }

 private:
  // TORCS's arcs may be longer than on_axis allows.
  static Pose<float> along_axis(float curvature, float along) {
    Pose<float> pose = on_axis(curvature, along / 4);
    pose = out_of_frame(pose, pose);
    return out_of_frame(pose, pose);
  }

  std::vector<Segment<float>> segments_;
  std::map<const TrackSegment*, size_t> numbers_;
};

enum class Image { kNone, kSaturation, kRgb };

class SensorWriter {
 public:
  explicit SensorWriter(Race& race) : race_(race), range_finder_(race.track) {}

  void write_sensors(const float (&degrees)[kRangeFinders]) {
    Car& car = *race_.car;
    TrackPosition& position = car.on_track();
    const float track_position = 2 * position.to_middle / position.segment->width(), angle = race_.angle();
    const Vector speed = car.speed(), place = car.position(), attitude = car.roll_pitch_yaw();
    text.clear();
    group("angle", {angle});
    group("curLapTime", {race_.lap_time()});
    group("damage", {1. * car.damage()});
    group("distFromStart", {race_.tools.from_start(&car)});
    group("distRaced", {race_.odometer.raced()});
    group("fuel", {car.fuel()});
    group("gear", {1. * car.gear()});
    group("lastLapTime", {race_.last_lap_time});
    text += "(opponents";
    for (int sector = 0; sector < 36; ++sector) text += " 200";
    text += ")(racePos 1)";
    group("rpm", {10 * car.engine_speed()});
    group("speedX", {3.6 * speed.x});
    group("speedY", {3.6 * speed.y});
    group("speedZ", {3.6 * speed.z});
    text += "(track";
    for (const float bearing : degrees) {
      number(std::abs(track_position) > 1
                 ? kOffTheRoad
                 : range_finder_.range(position, -angle - bearing * static_cast<float>(M_PI / 180)));
    }
    text += ')';
    group("trackPos", {track_position});
    group("wheelSpinVel", {car.wheel_spin(0), car.wheel_spin(1), car.wheel_spin(2), car.wheel_spin(3)});
    group("z", {place.z - race_.tools.height(&position)});
    text += "(focus -1 -1 -1 -1 -1)";
    // beyond SCR, in SI units; clients ignore groups that they do not know
    group("pose", {place.x, place.y, place.z, attitude.z, attitude.y, attitude.x});
    group("vel", {speed.x, speed.y, car.yaw_rate()});
  }

  void write_image(const uint8_t* rgba, Image image, bool raw) {
    uint8_t bytes[3 * kFramePixels];
    const int count = image == Image::kRgb ? 3 * kFramePixels : kFramePixels;
    if (image == Image::kRgb) {
      for (int i = 0; i < kFramePixels; ++i) std::memcpy(bytes + 3 * i, rgba + 4 * i, 3);
    } else {
      saturations<4>(rgba, kFramePixels, bytes);
    }
    if (raw) {
      text.append("(raw ")
          .append(std::to_string(count))
          .append(" ")
          .append(reinterpret_cast<char*>(bytes), count);
    } else {
      text += "(img";
      for (int i = 0; i < count; ++i) text.append(" ").append(std::to_string(bytes[i]));
    }
    text += ')';
  }

  std::string text;

 private:
  void number(double value) {
    char digits[32];
    text.append(digits, std::snprintf(digits, sizeof digits, " %.7g", value));
  }

  void group(const char* name, std::initializer_list<double> values) {
    text.append("(").append(name);
    for (const double value : values) number(value);
    text += ')';
  }

  Race& race_;
  const RangeFinder range_finder_;
};

}  // namespace pyulerl::torcs
