// Feeds mutated datagrams to the client's parser and to the server's. Built with sanitisers by
// test_torcs_faults.py.
#include <cstdio>
#include <memory>
#include <random>

#include "torcs/reading.hpp"
#include "torcs/server/request.hpp"

using namespace pyulerl;

int main() {
  const std::string sensors =
      "(angle 2.5e-05)(curLapTime 1)(damage 0)(distRaced -3.5)(lastLapTime 0)(speedX 9)(trackPos .1)";
  std::string digits;
  for (int i = 0; i < kFramePixels; ++i) digits += " " + std::to_string(i % 256);
  const std::string seeds[] = {sensors,
                               sensors + "(img" + digits + ")",
                               sensors + "(raw 4096 " + std::string(kFramePixels, ')') + ")",
                               sensors + "(raw 12288 " + std::string(3 * kFramePixels, '\0') + ")",
                               "(accel 1)(brake 0)(gear 2)(steer -0.5)(meta 0)",
                               "SCR(init 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19)(place 1 2 3)"};
  const std::string splices[] = {"(",
                                 ")",
                                 " ",
                                 "-",
                                 "e",
                                 "1e999",
                                 "1e-999",
                                 "nan",
                                 "(raw ",
                                 "(raw 1e30 ",
                                 "(raw -1 ",
                                 "(img",
                                 std::string(400, '9'),
                                 "SCR"};

  std::mt19937 random(1);
  scr::Message message;
  long read = 0, refused = 0, acted = 0;
  for (int round = 0; round < 30000; ++round) {
    std::string text = seeds[random() % std::size(seeds)];
    for (int edits = random() % 4; edits > 0 && !text.empty(); --edits) {
      const size_t at = random() % (random() % 2 ? text.size() : std::min<size_t>(text.size(), 120));
      switch (random() % 4) {
        case 0:
          text[at] = static_cast<char>(random());
          break;
        case 1:
          text.erase(at, random() % 8);
          break;
        case 2:
          text.insert(at, splices[random() % std::size(splices)]);
          break;
        default:
          text.resize(at);
      }
    }
    // Exactly as long as the datagram, so that reading one byte too many is seen.
    const auto exact = std::make_unique<char[]>(text.size());
    const std::string_view datagram(exact.get(), text.copy(exact.get(), text.size()));
    try {
      scr::Reading reading;
      read += message.parse(datagram) && reading.read(message);
    } catch (const scr::ServerError&) {
      ++refused;
    }
    const torcs::Request request = torcs::parse_request(datagram, message);
    acted += request.kind == torcs::Request::kAct;
    if (!(std::abs(request.controls.steer) <= 1 && std::abs(request.left) <= 17 &&
          std::abs(request.controls.gear) <= 6))
      return 1;
  }
  std::printf("%ld %ld %ld\n", read, refused, acted);
}
