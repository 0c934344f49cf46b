// Measures one of TORCS's own robots, under the race engine's own loop.
#include <string>

#include "torcs/server/race.hpp"
#include "torcs/server/server.hpp"

namespace pyulerl::torcs {
namespace {

// TORCS's callbacks carry no context.
Robot wrapped;
Track* track;
Odometer odometer;
float top_speed;

void drive(int, Car* car, Situation* situation) {
  static const TrackTools tools;
  static const double seconds = std::atof(setting("PYULERL_SECONDS", "25"));
  // Time is negative during the countdown.
  if (situation->time() <= 0) odometer = Odometer(track->length(), tools.from_start(car));
  odometer.update(tools.from_start(car));
  top_speed = std::max(top_speed, car->speed().x);
  if (situation->time() >= seconds) {
    PYULERL_SAY("result %.9g %.9g %d", odometer.raced(), 3.6 * top_speed, car->damage());
    _exit(0);
  }
  wrapped.drive(wrapped.index, car, situation);
}

}  // namespace

void wrap_robot(const char* name, Robot& robot) {
  const int index = std::atoi(setting("PYULERL_ROBOT_INDEX", "0"));
  static ModuleInfo infos[kModuleInfos];
  symbol<int(ModuleInfo*)>(
      name, open_library(("./drivers/" + std::string(name) + "/robot.so").c_str(), RTLD_LOCAL))(infos);
  infos[0].init(index, &wrapped);
  robot.new_track = [](int, Track* its_track, void* car, void** setup, Situation* situation) {
    wrapped.new_track(wrapped.index, track = its_track, car, setup, situation);
  };
  robot.new_race = [](int, Car* car, Situation* situation) {
    wrapped.new_race(wrapped.index, car, situation);
  };
  robot.drive = drive;
}

}  // namespace pyulerl::torcs
