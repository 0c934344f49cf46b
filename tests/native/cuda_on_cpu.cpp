// Runs a CUDA source of ours on the CPU. Each thread of a block is a fibre, and where threads meet, it lets
// all the others catch up. Built by test_cuda.py, with SOURCE and KERNELS defined.
#include <ucontext.h>

#include <functional>
#include <utility>
#include <vector>

#include "base/denormals.hpp"

#define __global__
#define __shared__ static
#define __launch_bounds__(...)

static struct {
  unsigned x, y;
} threadIdx, blockIdx;
static ucontext_t scheduler;
static std::vector<ucontext_t> fibres;
static std::function<void()> body;
static std::vector<bool> finished;

static void __syncthreads() { swapcontext(&fibres[threadIdx.x], &scheduler); }
static void __syncwarp(unsigned) { __syncthreads(); }

static float __shfl_sync(unsigned, float value, unsigned lane, unsigned width) {
  // Two sets of slots, since a thread can be one exchange ahead of the others.
  static float offered[2][1024];
  static bool turn[1024];
  float* slots = offered[turn[threadIdx.x] ^= true];
  slots[threadIdx.x] = value;
  __syncthreads();
  return slots[threadIdx.x / width * width + lane];
}

#include SOURCE

template <class Call>
static void launch(void (*kernel)(const Call*), unsigned blocks, unsigned rows, unsigned threads,
                   void* calls) {
  constexpr size_t kStack = 1 << 17;
  const pyulerl::DenormalScope flushed;
  std::vector<char> stacks(threads * kStack);
  fibres.resize(threads);
  body = [&] { kernel(static_cast<const Call*>(calls)); };
  for (unsigned block = 0; block < blocks * rows; ++block) {
    blockIdx = {block % blocks, block / blocks};
    finished.assign(threads, false);
    for (unsigned i = 0; i < threads; ++i) {
      getcontext(&fibres[i]);
      fibres[i].uc_stack.ss_sp = &stacks[i * kStack];
      fibres[i].uc_stack.ss_size = kStack;
      fibres[i].uc_link = &scheduler;
      makecontext(&fibres[i], [] { body(), finished[threadIdx.x] = true; }, 0);
    }
    for (bool running = true; std::exchange(running, false);) {
      for (threadIdx.x = 0; threadIdx.x < threads; ++threadIdx.x) {
        if (!finished[threadIdx.x]) running = true, swapcontext(&scheduler, &fibres[threadIdx.x]);
      }
    }
  }
}

#define KERNEL(name)                                                                             \
  extern "C" void launch_##name(unsigned blocks, unsigned rows, unsigned threads, void* calls) { \
    launch(pyulerl::name, blocks, rows, threads, calls);                                         \
  }
KERNELS
