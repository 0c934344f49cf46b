// What a client takes from a sensor message.
#pragma once

#include <algorithm>
#include <array>
#include <stdexcept>
#include <string>

#include "nets/colour.hpp"
#include "race/camera.hpp"
#include "torcs/message.hpp"

namespace pyulerl::scr {

// The server did not do its part. It is never the driver's fault.
struct ServerError : std::runtime_error {
  using runtime_error::runtime_error;
};

struct Reading {
  float lap_time, last_lap_time, distance, track_position, angle, speed_kmh, damage;
  int channels = 0;  // of the image: none, saturation or RGB
  // Top row first.
  std::array<uint8_t, kFramePixels> frame;
  std::array<uint8_t, 3 * kFramePixels> colours;

  // False, and no change, if a sensor is missing. Throws if the image has the wrong size.
  bool read(const Message& message) {
    const float now[] = {message.value("curLapTime", NAN), message.value("lastLapTime", NAN),
                         message.value("distRaced", NAN),  message.value("trackPos", NAN),
                         message.value("angle", NAN),      message.value("speedX", NAN),
                         message.value("damage", NAN)};
    if (std::any_of(std::begin(now), std::end(now), [](float value) { return std::isnan(value); }))
      return false;
    const Message::Group* image = message.find("img");
    const size_t count = image ? image->count : message.raw().size();
    // The image comes last, so a message that lacks it where the one before had it was cut short.
    if (count == 0 && channels != 0) return false;
    if (count != 0 && count != kFramePixels && count != 3 * kFramePixels) {
      throw ServerError("its frames have " + std::to_string(count) +
                        " values, not 64x64 of saturation or of RGB");
    }
    lap_time = now[0], last_lap_time = now[1], distance = now[2], track_position = now[3];
    angle = now[4], speed_kmh = now[5], damage = now[6];
    channels = static_cast<int>(count / kFramePixels);
    if (image) {
      const float* values = message.values(*image);
      read_image(
          [&](int at) { return static_cast<uint8_t>(values[at] > 0 ? std::min(values[at], 255.f) : 0); });
    } else {
      read_image([bytes = message.raw().data()](int at) { return static_cast<uint8_t>(bytes[at]); });
    }
    return true;
  }

 private:
  // The wire has the bottom row first.
  template <class Byte>
  void read_image(Byte byte) {
    uint8_t* to = channels == 3 ? colours.data() : frame.data();
    const int width = kFrameSize * channels;
    for (int row = 0; row < kFrameSize; ++row) {
      for (int at = 0; at < width; ++at) to[row * width + at] = byte((kFrameSize - 1 - row) * width + at);
    }
    if (channels == 3) saturations<3>(to, kFramePixels, frame.data());
  }
};

}  // namespace pyulerl::scr
