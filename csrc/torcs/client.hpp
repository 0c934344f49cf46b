// A client for SCR servers: ours, the plain one and the vision forks.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "race/car.hpp"
#include "torcs/reading.hpp"

namespace pyulerl::scr {

struct Interrupted {};

struct Address {
  std::string host;
  int port;
  double timeout;  // seconds without an answer
};

// Metres along the axis, metres left of it, radians to the left. Only our own server obeys it.
using Place = std::array<float, 3>;

class Client {
 public:
  // `interrupted` is asked while waiting, and ends the wait by throwing Interrupted.
  Client(Address address, std::function<bool()> interrupted)
      : address_(std::move(address)), interrupted_(std::move(interrupted)) {}
  ~Client() { leave(); }
  Client(const Client&) = delete;

  // Starts a race, and sits out its countdown.
  void reset(const std::optional<Place>& start);
  // Holds a command for this long, over however many of the server's ticks that is. Shifts gears every 0.2 s.
  void step(Command<float> command, double seconds);
  // Asks the server to restart, so that it is ready for the next client.
  void leave();

  const Message& message() const { return message_; }
  const Reading& reading() const { return reading_; }
  double seconds() const { return seconds_; }
  // Ticks that the server ran without an action of ours.
  int missed_ticks() const { return missed_ticks_; }

 private:
  void connect();
  void send(std::string_view text);
  // Waits up to `seconds` for a datagram, which it puts in `incoming_`.
  bool receive(double seconds);
  bool accept_sensors();
  void await_sensors();
  void exchange(Command<float> command);

  const Address address_;
  const std::function<bool()> interrupted_;
  int socket_ = -1;
  bool racing_ = false, has_sensors_ = false;
  // `message_` points into `current_`, so each new datagram is tried on the side.
  std::vector<char> incoming_ = std::vector<char>(kLargestDatagram), current_ = incoming_;
  std::string_view received_;
  Message message_, candidate_;
  Reading reading_;
  Car<float> gearbox_{};
  double seconds_ = 0, due_ = 0, next_shift_ = 0, tick_ = 0;
  int missed_ticks_ = 0, unusable_ = 0;
};

}  // namespace pyulerl::scr
