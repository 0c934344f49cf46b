// What TORCS sees of us. The one library is both preloaded, to stand in for a window, and loaded as a robot.
#include <pthread.h>

#include <cerrno>
#include <cstring>

#include "torcs/server/server.hpp"

// Without these, freeglut and PLIB exit for want of a window. They must be found before the real ones.
PYULERL_EXPORT void glutInit(int*, char**) {}
PYULERL_EXPORT int glutCreateWindow(const char*) { return 1; }
PYULERL_EXPORT int glutGet(unsigned) { return 8; }
PYULERL_EXPORT int glutExtensionSupported(const char*) { return 0; }
PYULERL_EXPORT void* glXGetCurrentContext() {
  static int context;
  return &context;
}

namespace {

using namespace pyulerl::torcs;

// The parent holds the other end of standard input, so it closes when the parent ends, however that ends.
__attribute__((constructor)) void end_with_parent() {
  pthread_t watcher;
  const auto watch = [](void*) -> void* {
    for (char byte; read(STDIN_FILENO, &byte, 1) > 0 || errno == EINTR;) errno = 0;
    _exit(0);
  };
  pthread_create(&watcher, nullptr, watch, nullptr);
}

int init_robot(int index, void* interface) {
  static Track* track;
  Robot& robot = *static_cast<Robot*>(interface);
  robot.index = index;
  robot.new_track = [](int, Track* its_track, void*, void** setup, Situation*) {
    track = its_track, *setup = nullptr;
  };
  robot.new_race = [](int, Car* car, Situation* situation) { serve(track, car, situation); };
  if (const char* name = setting("PYULERL_ROBOT", nullptr)) wrap_robot(name, robot);
  return 0;
}

}  // namespace

// TORCS calls the function that has the name of the robot's file.
PYULERL_EXPORT int driver(ModuleInfo* infos) {
  std::memset(infos, 0, kModuleInfos * sizeof *infos);
  infos[0] = {strdup("driver"), strdup("pyulerl"), init_robot, 0, 0, {}};
  return 0;
}
