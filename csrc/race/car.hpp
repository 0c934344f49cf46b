// The car's dynamics: two axles with a friction ellipse each, rear drive, six gears. It knows no track.
#pragma once

#include "base/command.hpp"
#include "base/maths.hpp"
#include "race/camera.hpp"
#include "race/car_model.hpp"
#include "race/track.hpp"

namespace pyulerl {

// How one car differs from the model: factors on its grip and its power, and radians added to its camera's
// pitch.
template <class F>
struct Variation {
  F grip, power, pitch;
};

template <class F>
struct Car {
  F forward, leftward, yaw_rate;  // m/s and rad/s, in the car's frame
  F wheel_angle;                  // rad to the left
  F acceleration, cornering;      // forward and leftward, smoothed as the springs do
  F gear, ratio;                  // 0 is neutral
  F shift_ticks;                  // left until the clutch closes
  Variation<F> variation;
};

// The camera is fixed to the body, which dives as the car brakes and leans out of a curve.
template <class F>
PYULERL_RULE Tilt<F> tilt_of(const Car<F>& car) {
  const F pitch = 0.00576f - 0.000515f * car.acceleration - 1.7e-6f * car.forward * car.forward;
  return {pitch + car.variation.pitch, 0.000314f * car.cornering};
}

// The gear for a speed if the driver changes up `early` km/h before the usual points.
template <class F>
PYULERL_RULE F gear_for(F speed, float early) {
  constexpr float kUpAtKmh[kGears - 1] = {75, 120, 163, 208, 255};
  F gear = all<F>(1.f);
  for (float up : kUpAtKmh) gear = speed * kKmhPerMps > up - early ? gear + 1.f : gear;
  return gear;
}

// Changes down 15 km/h later than up. Every change opens the clutch for a moment.
template <class F>
PYULERL_RULE void choose_gear(Car<F>& car) {
  constexpr float kRatios[kGears] = {3.f, 1.9f, 1.4f, 1.1f, 0.9f, 0.77f};
  const F gear = clamp(car.gear, gear_for(car.forward, 0), gear_for(car.forward, 15));
  car.shift_ticks = gear != car.gear ? all<F>(float{kShiftTicks}) : car.shift_ticks;
  car.gear = gear;
  for (int i = 0; i < kGears; ++i) car.ratio = gear == i + 1.f ? all<F>(kRatios[i]) : car.ratio;
}

// At rest the car is in neutral, as on TORCS's grid.
PYULERL_RULE Car<float> car_at_speed(float speed) {
  Car<float> car{};
  car.forward = speed;
  car.variation = {1, 1, 0};
  if (speed != 0) choose_gear(car);
  car.shift_ticks = 0;
  return car;
}

template <class F>
PYULERL_RULE F engine_thrust(const CarModel& model, const Car<F>& car, F throttle) {
  constexpr float kKiloRpmPerMps = 0.1316f, kIdle = 0.9f;
  const F lead = 1.f + model.wheel_slip * car.acceleration;
  const F revs = max(car.forward * car.ratio * kKiloRpmPerMps * lead, all<F>(kIdle));
  F torque = all<F>(model.torque[0]);
  for (int i = 0; i < 4; ++i) {
    const F covered = clamp((revs - (1.f + 2 * i)) * 0.5f, F{}, all<F>(1.f));
    torque = fused(covered, all<F>(model.torque[i + 1] - model.torque[i]), torque);
  }
  const F braking = model.engine_braking * (revs - kIdle);
  const F thrust = torque * car.ratio * car.variation.power * (throttle * (1.f + braking) - braking);
  return car.shift_ticks > 0.f ? F{} : thrust;
}

template <class F>
struct Force {
  F forward, leftward;
};

// The road's force on an axle that rolls and slides at these speeds and is asked for `demand` along its
// wheels.
template <class F>
PYULERL_RULE Force<F> axle_force(const CarModel& model, F rolling, F sliding, F demand, F grip, F stiffness) {
  // Below `creep` the tyre would stop the slide in less than a tick, and the integration would oscillate.
  const F creep = 2.f * kTick * grip * stiffness;
  const F speed = sqrt(rolling * rolling + sliding * sliding) + 1e-3f;
  const F slip = stiffness * sliding / max(speed, creep);
  const F bite = slip / sqrt(sqrt(1.f + slip * slip * (model.tyre_softness + slip * slip)));
  const F used = clamp(demand / grip, all<F>(-1.f), all<F>(1.f));
  const F taken = used * used * (model.roundness + (1.f - model.roundness) * used * used);
  const F spare = sqrt(positive_part(1.f - taken));
  // A locked or spinning wheel no longer steers: its force turns against the slide.
  const F skid = (1.f - spare) * model.sliding_grip * sliding / max(speed, all<F>(2.f));
  const F across = clamp(spare * bite + skid, all<F>(-1.f), all<F>(1.f));
  const F room = max(sqrt(1.f - across * across), model.traction * spare);
  return {grip * clamp(used, -room, room), -grip * across};
}

// One tick. `front_grass` and `rear_grass` are the shares of each axle that are off the road.
template <class F>
PYULERL_RULE void step_car(const CarModel& model, Car<F>& car, Pose<F>& pose, const Command<F>& command,
                           F front_grass, F rear_grass) {
  const F most = all<F>(kSteerSpeed * kTick);
  car.wheel_angle += clamp(-kSteerLock * command.steer - car.wheel_angle, -most, most);
  const Direction<F> wheels =
      small_turn(car.wheel_angle * (model.steer_gain - model.steer_falloff * abs(car.wheel_angle)));

  // what the driver asks of the wheels; friction fades out over the last tick before a standstill
  const F heavier = 1.f / (1.f + model.engine_inertia * car.ratio * car.ratio);
  const F thrust = engine_thrust(model, car, positive_part(command.pedal)) * heavier;
  const F stoppable = abs(car.forward) * (1.f / kTick), sign = car.forward < 0.f ? all<F>(-1.f) : all<F>(1.f);
  const F brake = sign * min(positive_part(-command.pedal) * model.brake_force * heavier, stoppable);
  car.shift_ticks = positive_part(car.shift_ticks - 1.f);

  // what the tyres give
  const F load = kGravity + model.downforce * car.forward * car.forward;
  const F rear_wing = model.rear_downforce * car.forward * car.forward;
  const F shifted = model.load_shift * car.acceleration;
  const auto on_surface = [](F grass, float factor) PYULERL_INLINE { return 1.f + grass * (factor - 1.f); };
  const F front_grip =
      max(load * (kToRearAxle / kWheelbase) - shifted, all<F>(0.5f)) * model.front_grip * car.variation.grip;
  const F rear_grip = max(load * (kToFrontAxle / kWheelbase) + rear_wing + shifted, all<F>(0.5f)) *
                      model.rear_grip * car.variation.grip;
  const Direction<F> at_front =
      turned_back<F>({car.forward, car.leftward + kToFrontAxle * car.yaw_rate}, wheels);
  const Force<F> steered = axle_force(model, at_front.cos, at_front.sin, -model.front_brake_share * brake,
                                      front_grip * on_surface(front_grass, model.grass_grip),
                                      model.front_stiffness * on_surface(front_grass, model.grass_stiffness));
  const Direction<F> front = turned<F>({steered.forward, steered.leftward}, wheels);
  const Force<F> rear = axle_force(model, car.forward, car.leftward - kToRearAxle * car.yaw_rate,
                                   thrust - (1.f - model.front_brake_share) * brake,
                                   rear_grip * on_surface(rear_grass, model.grass_grip),
                                   model.rear_stiffness * on_surface(rear_grass, model.grass_stiffness));
  const F drag =
      kRollingDrag + kGrassDrag * 0.5f * (front_grass + rear_grass) + kAirDrag * car.forward * car.forward;
  const F acceleration = front.cos + rear.forward - sign * min(drag, stoppable);

  // the body's motion, with the turn split in halves around the move
  car.acceleration += 0.25f * (acceleration - car.acceleration);
  car.cornering += 0.25f * (front.sin + rear.leftward - car.cornering);
  const F torque = (kToFrontAxle * front.sin - kToRearAxle * rear.leftward) * (1.f / model.gyration);
  const F damping = model.yaw_damping * on_surface(rear_grass, model.grass_grip) / (abs(car.forward) + 3.f);
  car.yaw_rate += kTick * (torque - damping * car.yaw_rate);
  const Direction<F> half_turn = small_turn(0.5f * kTick * car.yaw_rate);
  const F gained_ahead = kTick * acceleration, gained_left = kTick * (front.sin + rear.leftward);
  const Direction<F> midway = turned_back<F>({car.forward, car.leftward}, half_turn);
  pose.heading = turned(pose.heading, half_turn);
  pose = moved(pose, kTick * (midway.cos + 0.5f * gained_ahead), kTick * (midway.sin + 0.5f * gained_left));
  pose.heading = renormalised(turned(pose.heading, half_turn));
  const Direction<F> velocity =
      turned_back<F>({midway.cos + gained_ahead, midway.sin + gained_left}, half_turn);
  car.forward = velocity.cos;
  car.leftward = velocity.sin;
}

}  // namespace pyulerl
