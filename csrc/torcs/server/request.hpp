// What a client can ask of the server. Every number comes out within its range, whatever was sent.
#pragma once

#include <algorithm>

#include "race/range_finders.hpp"
#include "torcs/message.hpp"
#include "torcs/server/abi.hpp"

namespace pyulerl::torcs {

struct Request {
  enum Kind { kMalformed, kIdentify, kAct, kRestart, kShutdown } kind = kMalformed;
  float degrees[kRangeFinders];  // negative to the left
  float along, left, turn;
  Controls controls;
};

inline Request parse_request(std::string_view text, scr::Message& message) {
  Request request{};
  const bool greeting = text.substr(0, 3) == "SCR";
  if (!message.parse(greeting ? text.substr(std::min(text.find('('), text.size())) : text)) return request;
  const auto within = [&](const char* name, float low, float high, float otherwise = 0, size_t index = 0) {
    return std::clamp(message.value(name, otherwise, index), low, high);
  };
  if (greeting) {
    request.kind = Request::kIdentify;
    const bool given = message.find("init") && message.find("init")->count >= kRangeFinders;
    for (int i = 0; i < kRangeFinders; ++i)
      request.degrees[i] = given ? within("init", -180, 180, 0, i) : 10.f * i - 90;
    // Beyond the barriers the physics gives NaN.
    request.along = within("place", -1e6, 1e6), request.left = within("place", -17, 17, 0, 1),
    request.turn = within("place", -7, 7, 0, 2);
  } else if (!message.groups().empty()) {
    const float meta = message.value("meta", 0);
    request.kind = meta == 1 ? Request::kRestart : meta == 2 ? Request::kShutdown : Request::kAct;
    request.controls = {within("steer", -1, 1), within("accel", 0, 1), within("brake", 0, 1),
                        within("clutch", 0, 1), static_cast<int>(within("gear", -1, 6, 1))};
  }
  return request;
}

}  // namespace pyulerl::torcs
