// One car under TORCS's physics, stepped by us and not by the race engine, whose ticks are uneven and which
// has no restart.
#pragma once

#include <algorithm>
#include <cmath>

#include "torcs/server/abi.hpp"

namespace pyulerl::torcs {

// Sums the changes of the distance from the start line, across laps.
class Odometer {
 public:
  explicit Odometer(float lap = 0, float from_start = 0) : lap_(lap), last_(from_start) {}

  double update(float from_start) {
    raced_ += std::remainder(static_cast<double>(from_start) - last_, lap_);
    last_ = from_start;
    return raced_;
  }

  double raced() const { return raced_; }

 private:
  double lap_, last_, raced_ = 0;
};

class Race {
  static constexpr double kUpdateSeconds = 0.002;
  static constexpr int kUpdatesPerTick = 10;

 public:
  Race(Track* track, Car* car, Situation* situation)
      : track(track), car(car), situation(situation), fresh_car_(*car) {}

  void restart(float along, float left, float turn) {
    settle_at(along, left, turn);
    // A tyre's slip is a share of its forward speed. Where the car creeps exactly sideways, as on a banked
    // straight that lies along an axis, the first throttle would divide by zero.
    if (car->speed().x == 0 && car->speed().y != 0) settle_at(along, left, turn + 1e-4f);
  }

  void step(const Controls& controls, int ticks) {
    car->controls() = controls;
    update(ticks * kUpdatesPerTick);
    if (odometer.update(tools.from_start(car)) < next_lap_at_) return;
    // A start just before the line makes no lap.
    if (next_lap_at_ > track->length() / 2) last_lap_time = lap_time(), lap_began_ = situation->time();
    next_lap_at_ += track->length();
  }

  double lap_time() const { return situation->time() - lap_began_; }

  // The track's direction less the car's.
  float angle() const {
    return std::remainder(tools.direction(&car->on_track()) - car->roll_pitch_yaw().z,
                          2 * static_cast<float>(M_PI));
  }

  const TrackTools tools;
  Track* const track;
  Car* const car;
  Situation* const situation;
  Odometer odometer;
  double last_lap_time = 0;

 private:
  void settle_at(float along, float left, float turn) {
    Physics& physics = engine_->physics();
    physics.shutdown();
    *car = fresh_car_;
    physics.init(1, track, 1, 1);
    place(along, left, turn);
    physics.configure(car, engine_);
    situation->race_state() = Situation::kRunning;
    situation->damage_limit() = 0;  // never retire
    // the car drops onto its springs with the brake on, as under the engine
    car->controls() = {0, 0, 1, 0, 0};
    situation->time() = 0;
    update(501);
    car->controls() = {};
    situation->time() = lap_began_ = last_lap_time = 0;
    next_lap_at_ = track->length() - tools.from_start(car);
    odometer = Odometer(track->length(), tools.from_start(car));
  }

  void update(int count) {
    for (int i = 0; i < count; ++i) {
      situation->time() += kUpdateSeconds;
      engine_->physics().update(situation, kUpdateSeconds, -1);
    }
  }

  void place(float along, float left, float turn) {
    along -= track->length() * std::floor(along / track->length());
    TrackSegment* segment = track->last_segment();
    while (segment->from_start() > std::max(along, 0.f)) segment = segment->previous();
    const float into = along - segment->from_start();
    TrackPosition& position = car->on_track();
    position.segment = segment;
    position.to_start = segment->type() == TrackSegment::kStraight ? into : into / segment->radius();
    position.to_right = segment->width() / 2 + left;
    tools.to_world(&position, &car->position().x, &car->position().y, 0);
    car->position().z = tools.height(&position) + 0.3f;
    car->roll_pitch_yaw().z = tools.direction(&position) + turn;
  }

  Engine* const engine_ = *symbol<Engine*>("ReInfo");
  const Car fresh_car_;
  double lap_began_ = 0, next_lap_at_ = 0;
};

}  // namespace pyulerl::torcs
