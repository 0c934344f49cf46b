// Denormals are slow on many CPUs and GPUs flush them, so every kernel runs with them flushed.
#pragma once

#include <stdint.h>

namespace pyulerl {

// Sets this thread's mode for a scope, then restores what was there.
class DenormalScope {
 public:
  explicit DenormalScope(bool flush = true) : saved_(read()) {
    write(flush ? saved_ | kFlush : saved_ & ~kFlush);
  }
  ~DenormalScope() { write(saved_); }
  DenormalScope(const DenormalScope&) = delete;

 private:
#if defined(__x86_64__)
  static constexpr uint64_t kFlush = 0x8040;  // flush-to-zero and denormals-are-zero
  static uint64_t read() { return __builtin_ia32_stmxcsr(); }
  static void write(uint64_t mode) { __builtin_ia32_ldmxcsr(static_cast<unsigned>(mode)); }
#elif defined(__aarch64__)
  static constexpr uint64_t kFlush = 1 << 24;
  static uint64_t read() {
    uint64_t mode;
    asm volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
  }
  static void write(uint64_t mode) { asm volatile("msr fpcr, %0" : : "r"(mode)); }
#else
#error "pyulerl needs an x86-64 or 64-bit Arm processor"
#endif
  const uint64_t saved_;
};

}  // namespace pyulerl
