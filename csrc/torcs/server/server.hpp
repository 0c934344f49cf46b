// The two things that the module can be.
#pragma once

#include "torcs/server/abi.hpp"

namespace pyulerl::torcs {

[[noreturn]] void serve(Track* track, Car* car, Situation* situation);

// Makes `robot` one of TORCS's own, which reports how far it gets and then ends the process.
void wrap_robot(const char* name, Robot& robot);

}  // namespace pyulerl::torcs
