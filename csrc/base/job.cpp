#include "base/job.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <future>
#include <system_error>
#include <vector>

#include "base/denormals.hpp"

namespace pyulerl {
namespace {

using Clock = std::chrono::steady_clock;
constexpr auto kPollInterval = std::chrono::milliseconds(50);

struct Queue {
  alignas(64) std::atomic<size_t> next{0};
  alignas(64) std::atomic<bool> stopped{false};
};

class QueueWorker final : public Worker {
 public:
  QueueWorker(const Job& job, Queue& queue, bool polls) : job_(job), queue_(queue), polls_(polls) {}

  Span claim(size_t count) override {
    if (interrupted()) return {0, 0};
    const size_t begin = std::min(queue_.next.fetch_add(count, std::memory_order_relaxed), job_.items);
    return {begin, std::min(begin + count, job_.items)};
  }

  bool interrupted() override {
    if (polls_ && !queue_.stopped && Clock::now() >= next_poll_) {
      DenormalScope as_python_expects(false);
      queue_.stopped = job_.should_stop();
      next_poll_ = Clock::now() + kPollInterval;
    }
    return queue_.stopped;
  }

  void work() {
    DenormalScope flushed;
    job_.work(job_.batch, *this);
  }

 private:
  const Job& job_;
  Queue& queue_;
  const bool polls_;
  Clock::time_point next_poll_ = Clock::now() + kPollInterval;
};

}  // namespace

bool run(const Job& job) {
  Queue queue;
  std::vector<std::future<void>> helpers;
  try {
    for (int i = 1; i < job.threads; ++i) {
      helpers.push_back(std::async(std::launch::async, [&] { QueueWorker(job, queue, false).work(); }));
    }
  } catch (const std::system_error&) {
    // The system has no more threads to give. Results do not depend on their number.
  }
  QueueWorker caller(job, queue, true);
  caller.work();
  for (auto& helper : helpers) {
    while (helper.wait_for(kPollInterval) != std::future_status::ready) caller.interrupted();
  }
  return !queue.stopped;
}

}  // namespace pyulerl
