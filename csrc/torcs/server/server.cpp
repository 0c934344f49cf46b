// The lock-step SCR server. It takes over when TORCS tells the robot of a new race, and never returns.
#include "torcs/server/server.hpp"

#include <arpa/inet.h>
#include <sys/socket.h>

#include <cerrno>
#include <optional>

#include "torcs/server/camera.hpp"
#include "torcs/server/sensors.hpp"

namespace pyulerl::torcs {
namespace {

// Binds to the loopback address alone. Port 0 is any free one; the port in use is passed back.
int listen_on(int& port) {
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  address.sin_port = htons(static_cast<uint16_t>(port));
  socklen_t size = sizeof address;
  const int listener = socket(AF_INET, SOCK_DGRAM, 0);
  if (listener < 0 || bind(listener, reinterpret_cast<sockaddr*>(&address), size) != 0)
    fail("cannot listen on that port:", std::strerror(errno));
  getsockname(listener, reinterpret_cast<sockaddr*>(&address), &size);
  port = ntohs(address.sin_port);
  return listener;
}

}  // namespace

void serve(Track* track, Car* car, Situation* situation) {
  const std::string format = setting("PYULERL_IMAGE", "none");
  const Image image = format == "none"                          ? Image::kNone
                      : format.find("rgb") != std::string::npos ? Image::kRgb
                                                                : Image::kSaturation;
  const bool raw = format.find("raw") != std::string::npos;
  const int ticks = std::atoi(setting("PYULERL_TICKS", "10"));
  int port = std::atoi(setting("PYULERL_PORT", "0"));

  Race race(track, car, situation);
  race.restart(0, 0, 0);
  if (!(std::abs(car->fuel() - 94) < 0.1f && track->length() > 10 && track->length() < 1e6)) {
    fail("this TORCS does not lay out its data as 1.3.7 does");
  }
  std::optional<Camera> camera;
  if (image != Image::kNone) camera.emplace(track, situation);
  SensorWriter writer(race);
  const int listener = listen_on(port);
  PYULERL_SAY("ready %d %.9g", port, track->length());

  Request greeting;
  sockaddr_in client{};
  const auto reply = [&](std::string_view text) {
    // The protocol ends each datagram with a NUL, which follows these texts in memory.
    sendto(listener, text.data(), text.size() + 1, 0, reinterpret_cast<sockaddr*>(&client), sizeof client);
  };
  scr::Message message;
  for (std::vector<char> datagram(scr::kLargestDatagram);;) {
    sockaddr_in sender{};
    socklen_t sender_size = sizeof sender;
    const ssize_t size = recvfrom(listener, datagram.data(), datagram.size(), 0,
                                  reinterpret_cast<sockaddr*>(&sender), &sender_size);
    if (size < 0) continue;
    const Request request = parse_request({datagram.data(), static_cast<size_t>(size)}, message);
    const bool from_client =
        sender.sin_port == client.sin_port && sender.sin_addr.s_addr == client.sin_addr.s_addr;
    if (request.kind == Request::kIdentify) {
      greeting = request, client = sender;
      reply(scr::kIdentified);
      race.restart(request.along, request.left, request.turn);
    } else if (request.kind == Request::kMalformed || !from_client) {
      continue;
    } else if (request.kind == Request::kAct) {
      race.step(request.controls, ticks);
    } else {
      reply(request.kind == Request::kRestart ? scr::kRestart : scr::kShutdown);
      if (request.kind == Request::kShutdown) _exit(0);
      client = {};
      continue;
    }
    writer.write_sensors(greeting.degrees);
    if (camera) writer.write_image(camera->look(), image, raw);
    reply(writer.text);
  }
}

}  // namespace pyulerl::torcs
