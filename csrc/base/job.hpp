// Spreads the items of one native call over threads. No thread outlives the call, so fork is safe.
#pragma once

#include <stddef.h>

namespace pyulerl {

struct Span {
  size_t begin, end;
};

// One thread's view of a job. Kernels call it through this interface so that no standard-library code is
// compiled with their instruction sets.
class Worker {
 public:
  // Up to `count` items that nobody has taken yet; empty when none is left or the job was interrupted.
  virtual Span claim(size_t count) = 0;
  // Cheap enough to ask every few microseconds.
  virtual bool interrupted() = 0;

 protected:
  ~Worker() = default;
};

struct Job {
  size_t items;
  int threads;
  void (*work)(const void* batch, Worker& worker);
  const void* batch;
  // Asked on the calling thread about 20 times a second.
  bool (*should_stop)();
};

// Runs `work` once on each thread, the caller's included, with denormals flushed. False if interrupted.
bool run(const Job& job);

}  // namespace pyulerl
