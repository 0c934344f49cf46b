// The constants of the car, TORCS's car1-trb1. Forces are per unit mass, so in m/s^2.
#pragma once

namespace pyulerl {

// From the car's data file, or measured directly.
constexpr float kGravity = 9.81f, kWheelbase = 2.64f, kHalfLength = 2.26f, kHalfWidth = 0.97f;
constexpr float kToRearAxle = 1.27f, kToFrontAxle = kWheelbase - kToRearAxle;  // from the centre of gravity
constexpr float kSteerLock = 0.366519f, kSteerSpeed = 6.28319f;  // 21 degrees, at 360 degrees a second
constexpr float kRollingDrag = 0.013f, kGrassDrag = 0.08f, kAirDrag = 0.00052f;

// The physics runs at 50 Hz. Commands and gears change at 5 Hz.
constexpr float kTick = 0.02f;
constexpr int kTicksPerStep = 10;

constexpr int kGears = 6;
constexpr int kShiftTicks = 8;
constexpr float kKmhPerMps = 3.6f;

// `python -m bench.fit_car --fit` finds these from recordings of TORCS.
struct CarModel {
  float steer_gain = 0.9492f;
  float steer_falloff = 0.1491f;  // per rad; the outer wheel turns less than the inner
  float gyration = 1.379f;        // m^2, the moment of inertia over the mass
  float yaw_damping = 6.669f;     // m/s^2, from the differential
  float load_shift = 0.0983f;     // weight that moves to the rear axle, per unit of acceleration
  float downforce = 0.0017f;      // per (m/s)^2, shared like the weight
  float rear_downforce = 0.000935f;
  float front_grip = 2.587f;
  float rear_grip = 2.656f;
  float sliding_grip = 1.072f;
  float front_stiffness = 16.34f;  // share of the grip in use, per radian of slip
  float rear_stiffness = 13.35f;
  float tyre_softness = 2.452f;  // how gradually the grip runs out
  float roundness = 1.079f;      // of the friction ellipse
  float traction = 0.9084f;      // what a sliding tyre still gives along its wheel
  float grass_grip = 0.2615f;    // relative to the road
  float grass_stiffness = 0.6538f;
  float brake_force = 39.7f;
  float front_brake_share = 0.612f;
  // Thrust per unit of gear ratio at 1,000, 3,000, ... 9,000 rpm.
  float torque[5] = {1.765f, 2.769f, 5.203f, 5.038f, 5.005f};
  float engine_braking = 0.03575f;  // share of the torque, per 1,000 rpm
  float engine_inertia = 0.01073f;  // added mass, per squared gear ratio
  float wheel_slip = 0.01663f;      // the engine's lead over the road, per unit of acceleration
};

}  // namespace pyulerl
