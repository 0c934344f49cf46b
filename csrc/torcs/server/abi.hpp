// As much of the binary interface of TORCS 1.3.7 on x86-64 as the module needs: fields by their byte offsets,
// which `offsetof` gives on its headers, and functions by their symbols. Nothing of TORCS is linked.
#pragma once

#include <dlfcn.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

namespace pyulerl::torcs {

#define PYULERL_EXPORT extern "C" __attribute__((visibility("default")))

// Python reads lines with this prefix from the server's output.
#define PYULERL_SAY(format, ...) (std::printf("\npyulerl " format "\n", ##__VA_ARGS__), std::fflush(stdout))

[[noreturn]] inline void fail(const char* problem, const char* detail = "") {
  PYULERL_SAY("error %s %s", problem, detail);
  _exit(1);
}

inline const char* setting(const char* name, const char* otherwise) {
  const char* value = std::getenv(name);
  return value ? value : otherwise;
}

template <class Type>
Type* symbol(const char* name, void* library = RTLD_DEFAULT) {
  void* address = dlsym(library, name);
  if (!address) fail("cannot find the symbol", name);
  return reinterpret_cast<Type*>(address);
}

inline void* open_library(const char* name, int scope = RTLD_GLOBAL) {
  void* library = dlopen(name, RTLD_LAZY | scope);
  if (!library) fail("cannot load a library:", dlerror());
  return library;
}

#define PYULERL_FIELD(Type, name, offset) \
  Type& name() { return *reinterpret_cast<Type*>(reinterpret_cast<char*>(this) + (offset)); }

struct Vector {
  float x, y, z;
};

struct TrackSegment {
  enum Type : int { kRight = 1, kLeft, kStraight };
  PYULERL_FIELD(Type, type, 12)
  PYULERL_FIELD(float, width, 28)
  PYULERL_FIELD(float, from_start, 40)
  PYULERL_FIELD(float, radius, 44)
  PYULERL_FIELD(TrackSegment*, next, 232)
  PYULERL_FIELD(TrackSegment*, previous, 240)
};

struct Track {
  PYULERL_FIELD(float, length, 56)
  PYULERL_FIELD(TrackSegment*, last_segment, 144)
};

struct TrackPosition {
  TrackSegment* segment;
  int type;
  float to_start;  // metres on a straight, radians in a curve
  float to_right, to_middle, to_left;
};

struct Controls {
  float steer, throttle, brake, clutch;
  int gear;
};

struct Car {
  alignas(8) char bytes[2672];
  PYULERL_FIELD(Vector, position, 328)
  PYULERL_FIELD(Vector, roll_pitch_yaw, 340)
  PYULERL_FIELD(Vector, speed, 352)
  PYULERL_FIELD(float, yaw_rate, 372)
  PYULERL_FIELD(Vector, acceleration, 376)
  PYULERL_FIELD(TrackPosition, on_track, 544)
  PYULERL_FIELD(int, gear, 1344)
  PYULERL_FIELD(float, fuel, 1348)
  PYULERL_FIELD(float, engine_speed, 1352)
  PYULERL_FIELD(int, damage, 1496)
  PYULERL_FIELD(Controls, controls, 1536)
  float wheel_spin(int wheel) { return *reinterpret_cast<float*>(bytes + 920 + 88 * wheel); }
};

struct Situation {
  static constexpr int kRunning = 1;
  PYULERL_FIELD(int, race_state, 8)
  PYULERL_FIELD(int, damage_limit, 16)
  PYULERL_FIELD(double, time, 40)
};

struct Engine;
struct Physics {
  void (*init)(int cars, Track*, float fuel_factor, float damage_factor);
  void (*configure)(Car*, Engine*);
  void* unused;
  void (*update)(Situation*, double seconds, int telemetry);
  void (*shutdown)();
};

struct Engine {
  PYULERL_FIELD(Physics, physics, 200)
};

struct Graphics {
  int (*init_track)(Track*);
  int (*init_view)(int x, int y, int width, int height, int flags, void* screen);
  int (*init_cars)(Situation*);
  int (*refresh)(Situation*);
  void* unused[3];
};

struct Robot {
  void (*new_track)(int index, Track*, void* car_handle, void** setup, Situation*);
  void (*new_race)(int index, Car*, Situation*);
  void* end_race;
  void (*drive)(int index, Car*, Situation*);
  void *pit_command, *shutdown;
  int index;
};

// A module's entry point fills an array of ten of these.
struct ModuleInfo {
  char *name, *description;
  int (*init)(int index, void* interface);
  int id, index;
  int unused[2];
};
static_assert(sizeof(ModuleInfo) == 40 && sizeof(Graphics) == 56 && sizeof(TrackPosition) == 32);
constexpr int kModuleInfos = 10;

struct TrackTools {
  float (*height)(TrackPosition*) = symbol<float(TrackPosition*)>("_Z14RtTrackHeightLP10tTrkLocPos");
  float (*direction)(TrackPosition*) = symbol<float(TrackPosition*)>("_Z19RtTrackSideTgAngleLP10tTrkLocPos");
  void (*to_world)(TrackPosition*, float* x, float* y, int from_right_is_0) =
      symbol<void(TrackPosition*, float*, float*, int)>("_Z19RtTrackLocal2GlobalP10tTrkLocPosPfS1_i");
  float (*from_start)(Car*) = symbol<float(Car*)>("_Z18RtGetDistFromStartP6CarElt");
};

}  // namespace pyulerl::torcs
