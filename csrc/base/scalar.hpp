// The operations that rules are written in, for one float. lanes.hpp has the same ones for vectors.
// Rule headers include nothing else, so that they also compile where there is no standard library.
#pragma once

#if defined(__CUDACC_RTC__)
#define PYULERL_RULE static __forceinline__
#define PYULERL_INLINE
#define PYULERL_UNROLL _Pragma("unroll")
#define PYULERL_NO_UNROLL _Pragma("unroll 1")
#define PYULERL_BUILTIN(name) ::name
#else
// Internal linkage keeps one instruction set's copy of a rule from being linked into another's kernel.
#define PYULERL_RULE static inline __attribute__((always_inline))
#define PYULERL_INLINE __attribute__((always_inline))
#define PYULERL_UNROLL _Pragma("GCC unroll 16")
#define PYULERL_NO_UNROLL _Pragma("GCC unroll 1")
#define PYULERL_BUILTIN(name) __builtin_##name
#endif

namespace pyulerl {

using size_t = decltype(sizeof 0);
using uint8_t = unsigned char;
// An index into a batch, as wide as NumPy's.
using Row = long;

// `value` in every lane of F. Subtracting zero, unlike adding it, keeps the sign of a zero.
template <class F, class Value>
PYULERL_RULE F all(Value value) {
  return value - F{};
}

PYULERL_RULE float fused(float a, float b, float c) { return PYULERL_BUILTIN(fmaf)(a, b, c); }
PYULERL_RULE float max(float a, float b) { return a > b ? a : b; }
PYULERL_RULE float min(float a, float b) { return a < b ? a : b; }
PYULERL_RULE float abs(float a) { return PYULERL_BUILTIN(fabsf)(a); }
PYULERL_RULE float sqrt(float a) { return PYULERL_BUILTIN(sqrtf)(a); }
PYULERL_RULE float truncate(float a) { return static_cast<float>(static_cast<int>(a)); }
PYULERL_RULE bool any(bool mask) { return mask; }

// Reads the record that `index` names. With vectors, each lane reads its own.
template <template <class> class Record>
PYULERL_RULE Record<float> gather(const Record<float>* table, float index) {
  return table[static_cast<int>(index)];
}

}  // namespace pyulerl
