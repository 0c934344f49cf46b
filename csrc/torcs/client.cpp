#include "torcs/client.hpp"

#include <netdb.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstring>

namespace pyulerl::scr {
namespace {

constexpr double kStepSeconds = kTick * kTicksPerStep;
// The engine's ticks are 20 or 22 ms long, and its clock has six digits.
constexpr double kClockSlack = 0.009;

double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// As a whole number and an exponent, which no locale changes.
std::string text_of(float value) { return std::to_string(std::llround(value * 1e8)) + "e-8"; }

}  // namespace

// Each race has a new socket, so that no datagram of an earlier one can reach it.
void Client::connect() {
  addrinfo wanted{}, *found = nullptr;
  wanted.ai_family = address_.host.find(':') == std::string::npos ? AF_INET : AF_INET6;
  wanted.ai_socktype = SOCK_DGRAM;
  if (const int error =
          getaddrinfo(address_.host.c_str(), std::to_string(address_.port).c_str(), &wanted, &found)) {
    throw ServerError(gai_strerror(error));
  }
  socket_ = socket(found->ai_family, SOCK_DGRAM, 0);
  const bool connected = socket_ >= 0 && ::connect(socket_, found->ai_addr, found->ai_addrlen) == 0;
  freeaddrinfo(found);
  if (!connected) throw ServerError(std::strerror(errno));
  const timeval between_checks{0, 50'000};
  setsockopt(socket_, SOL_SOCKET, SO_RCVTIMEO, &between_checks, sizeof between_checks);
}

// A datagram that is not sent looks like one that was lost, and has the same cure.
void Client::send(std::string_view text) { (void)!::send(socket_, text.data(), text.size(), 0); }

bool Client::receive(double seconds) {
  for (const double deadline = now() + seconds;;) {
    const ssize_t size = recv(socket_, incoming_.data(), incoming_.size(), seconds > 0 ? 0 : MSG_DONTWAIT);
    if (size >= 0) {
      received_ = {incoming_.data(), static_cast<size_t>(size)};
      return true;
    }
    // A closed port is no error before the race: the forks close theirs while they reload.
    if (errno == ECONNREFUSED && racing_) throw ServerError("it has gone away");
    if (now() >= deadline) return false;
    if (interrupted_()) throw Interrupted{};
  }
}

void Client::reset(const std::optional<Place>& start) {
  leave();
  connect();
  std::string greeting = "SCR(init";
  for (int degrees = -90; degrees <= 90; degrees += 10) greeting += " " + std::to_string(degrees);
  greeting += ")";
  if (start)
    greeting +=
        "(place " + text_of((*start)[0]) + " " + text_of((*start)[1]) + " " + text_of((*start)[2]) + ")";
  for (const double deadline = now() + address_.timeout; !racing_;) {
    if (now() > deadline) throw ServerError("no answer; is a TORCS with an SCR driver waiting on that port?");
    send(greeting);
    racing_ =
        receive(std::min(0.5, address_.timeout)) && received_.substr(0, kIdentified.size()) == kIdentified;
  }
  has_sensors_ = false;
  reading_.channels = 0;
  gearbox_ = {};
  await_sensors();
  for (int waited = 0; reading_.lap_time < 0; ++waited) {
    if (waited == 1000) throw ServerError("its countdown does not end");
    exchange({0, 0});
  }
  seconds_ = due_ = next_shift_ = tick_ = 0;
  missed_ticks_ = 0;
}

// Takes the datagram just received as the latest sensors, unless it is cut short, repeated or stale.
bool Client::accept_sensors() {
  if (received_.substr(0, kShutdown.size()) == kShutdown) throw ServerError("it has ended the race");
  if (received_.substr(0, kRestart.size()) == kRestart) throw ServerError("it has restarted the race");
  if (received_.substr(0, kIdentified.size()) == kIdentified) return false;
  if (!candidate_.parse(received_)) return ++unusable_, false;
  for (const char* name : {"speedX", "trackPos", "angle"}) {
    if (candidate_.find(name) && std::isnan(candidate_.value(name, NAN)))
      throw ServerError(std::string("its physics has broken down: ") + name + " is not a number");
  }
  double elapsed = candidate_.value("curLapTime", NAN) - reading_.lap_time;
  // The clock starts again at each lap, and the lap's time then tells how much of the tick came before.
  const float lap = candidate_.value("lastLapTime", 0);
  if (has_sensors_ && elapsed < -1 && lap >= reading_.lap_time - kClockSlack && lap < reading_.lap_time + 5)
    elapsed += lap;
  const bool from_last_lap = elapsed > 5 && reading_.last_lap_time > 0;
  if (has_sensors_ && (!(elapsed > 0) || from_last_lap)) return false;
  if (!reading_.read(candidate_)) return ++unusable_, false;
  if (has_sensors_) {
    seconds_ += elapsed;
    tick_ = tick_ > 0 ? std::min(tick_, elapsed) : elapsed;
  }
  has_sensors_ = true;
  std::swap(message_, candidate_);
  incoming_.swap(current_);
  return true;
}

// A server that does not wait may have sent more meanwhile; only its latest message is worth an answer.
void Client::await_sensors() {
  unusable_ = 0;
  for (const double deadline = now() + address_.timeout;;) {
    if (now() > deadline || !receive(deadline - now())) {
      throw ServerError(unusable_ ? "it sends only truncated or malformed messages"
                                  : "it has stopped answering");
    }
    if (accept_sensors()) break;
  }
  for (int queued = 0; queued < 1000 && receive(0); ++queued) accept_sensors();
}

// On the wire, +1 steers left.
void Client::exchange(Command<float> command) {
  send("(accel " + text_of(positive_part(command.pedal)) + ")(brake " +
       text_of(positive_part(-command.pedal)) + ")(gear " + std::to_string(static_cast<int>(gearbox_.gear)) +
       ")(steer " + text_of(-command.steer) + ")(clutch 0)(focus 360)(meta 0)");
  await_sensors();
}

void Client::step(Command<float> command, double seconds) {
  if (!racing_) throw ServerError("no race is on; call reset first");
  // Aiming at a schedule, not at a duration, keeps uneven ticks from adding up.
  due_ = std::max(due_ + seconds, seconds_ - kStepSeconds);
  while (seconds_ < due_ - kClockSlack) {
    if (seconds_ >= next_shift_ - kClockSlack) {
      gearbox_.forward = reading_.speed_kmh / kKmhPerMps;
      choose_gear(gearbox_);
      next_shift_ += kStepSeconds;
    }
    const double before = seconds_;
    exchange(command);
    missed_ticks_ += std::max(0, static_cast<int>(std::min((seconds_ - before) / tick_, 1e6) + 0.3) - 1);
  }
}

void Client::leave() {
  if (socket_ < 0) return;
  if (racing_) send("(meta 1)");
  racing_ = false;
  close(socket_);
  socket_ = -1;
}

}  // namespace pyulerl::scr
