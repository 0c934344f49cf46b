// The widest vectors of the instruction set being compiled, with the operations of scalar.hpp.
// Include it before any rule header: vectors are built-in types, so templates find only earlier overloads.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include <utility>

#if defined(__x86_64__)
// GCC 12 warns about the deliberately undefined operands in its own AVX-512 header.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#if !defined(__clang__)
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <immintrin.h>
#pragma GCC diagnostic pop
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#include "base/scalar.hpp"

namespace pyulerl {

#if defined(__AVX512F__)
constexpr int kLanes = 16, kRegisters = 32;
#define PYULERL_X86(operation) _mm512_##operation##_ps
#elif defined(__AVX2__)
constexpr int kLanes = 8, kRegisters = 16;
#define PYULERL_X86(operation) _mm256_##operation##_ps
#elif defined(__x86_64__)
constexpr int kLanes = 4, kRegisters = 16;
#define PYULERL_X86(operation) _mm_##operation##_ps
#else
constexpr int kLanes = 4, kRegisters = 32;
#endif

typedef float Floats __attribute__((vector_size(4 * kLanes)));
typedef int32_t Ints __attribute__((vector_size(4 * kLanes)));

template <class Vector>
PYULERL_RULE Vector load(const void* from) {
  Vector vector;
  __builtin_memcpy(&vector, from, sizeof vector);
  return vector;
}

template <class Vector>
PYULERL_RULE void store(void* to, Vector vector) {
  __builtin_memcpy(to, &vector, sizeof vector);
}

#if defined(__FMA__)
PYULERL_RULE Floats fused(Floats a, Floats b, Floats c) { return PYULERL_X86(fmadd)(a, b, c); }
#elif defined(__aarch64__)
PYULERL_RULE Floats fused(Floats a, Floats b, Floats c) { return vfmaq_f32(c, a, b); }
#else
// A library call for each lane. Inlining those would gain nothing, and take minutes to compile.
__attribute__((noinline, const)) static Floats fused(Floats a, Floats b, Floats c) {
  for (int lane = 0; lane < kLanes; ++lane) c[lane] = fused(a[lane], b[lane], c[lane]);
  return c;
}
#endif

#if defined(PYULERL_X86)
// These instructions are defined as compare-and-select, NaN and signed zero included.
PYULERL_RULE Floats max(Floats a, Floats b) { return PYULERL_X86(max)(a, b); }
PYULERL_RULE Floats min(Floats a, Floats b) { return PYULERL_X86(min)(a, b); }
PYULERL_RULE Floats sqrt(Floats a) { return PYULERL_X86(sqrt)(a); }
#else
PYULERL_RULE Floats max(Floats a, Floats b) { return a > b ? a : b; }
PYULERL_RULE Floats min(Floats a, Floats b) { return a < b ? a : b; }
PYULERL_RULE Floats sqrt(Floats a) {
  for (int lane = 0; lane < kLanes; ++lane) a[lane] = sqrt(a[lane]);
  return a;
}
#endif

PYULERL_RULE Floats abs(Floats a) { return (Floats)((Ints)a & 0x7fffffff); }
PYULERL_RULE Floats to_floats(Ints a) { return __builtin_convertvector(a, Floats); }
PYULERL_RULE Floats truncate(Floats a) { return to_floats(__builtin_convertvector(a, Ints)); }

// Bit i is set where lane i of a comparison's result is true.
PYULERL_RULE unsigned lane_bits(Ints mask) {
#if defined(__AVX512F__)
  return _mm512_movepi32_mask((__m512i)mask);
#elif defined(PYULERL_X86)
  return PYULERL_X86(movemask)((Floats)mask);
#else
  unsigned bits = 0;
  for (int lane = 0; lane < kLanes; ++lane) bits |= mask[lane] & (1u << lane);
  return bits;
#endif
}

PYULERL_RULE bool any(Ints mask) { return lane_bits(mask) != 0; }

// 0, 1, 2, ...
PYULERL_RULE Ints lane_numbers() {
  Ints numbers{};
  for (int lane = 0; lane < kLanes; ++lane) numbers[lane] = lane;
  return numbers;
}

// Record<Floats> holds one Record<float> per lane, provided that every field has the template's type.
template <template <class> class Record>
PYULERL_RULE void set_lane(Record<Floats>& records, int lane, const Record<float>& record) {
  static_assert(sizeof records == sizeof record * kLanes);
  for (unsigned at = 0; at < sizeof record; at += 4) {
    store((char*)&records + at * kLanes + 4 * lane, load<float>((const char*)&record + at));
  }
}

template <template <class> class Record>
PYULERL_RULE Record<float> get_lane(const Record<Floats>& records, int lane) {
  Record<float> record;
  static_assert(sizeof records == sizeof record * kLanes);
  for (unsigned at = 0; at < sizeof record; at += 4) {
    store((char*)&record + at, load<float>((const char*)&records + at * kLanes + 4 * lane));
  }
  return record;
}

template <template <class> class Record>
PYULERL_RULE Record<Floats> gather(const Record<float>* table, Floats index) {
  Record<Floats> records;
  for (int lane = 0; lane < kLanes; ++lane) set_lane(records, lane, gather(table, index[lane]));
  return records;
}

namespace {

// Memory for a kernel's own use, aligned for vectors.
struct Scratch {
  explicit Scratch(size_t floats) : vectors(floats ? new Floats[(floats + kLanes - 1) / kLanes] : nullptr) {}
  Scratch(const Scratch&) = delete;
  ~Scratch() { delete[] vectors; }
  float* floats() const { return reinterpret_cast<float*>(vectors); }
  Floats* const vectors;
};

}  // namespace

// Lane i of the result is lane Source(i) of a followed by b.
template <int (*Source)(int), class Vector, int... Lane>
PYULERL_RULE Vector shuffle(Vector a, Vector b, std::integer_sequence<int, Lane...>) {
#if defined(__clang__)
  return __builtin_shufflevector(a, b, Source(Lane)...);
#else
  return __builtin_shuffle(a, b, Ints{Source(Lane)...});
#endif
}

template <int (*Source)(int), class Vector>
PYULERL_RULE Vector shuffle(Vector a, Vector b) {
  return shuffle<Source>(a, b, std::make_integer_sequence<int, kLanes>());
}

template <int Block, bool Upper>
static constexpr int swapped_block(int lane) {
  return (lane & Block ? kLanes + lane - Block : lane) + (Upper ? Block : 0);
}

// Transposes a square of vectors by swapping ever smaller off-diagonal blocks.
template <int Block = kLanes / 2, class Vector>
PYULERL_RULE void transpose(Vector (&rows)[kLanes]) {
  PYULERL_UNROLL for (int i = 0; i < kLanes; ++i) {
    if (i & Block) continue;
    const Vector a = rows[i], b = rows[i + Block];
    rows[i] = shuffle<swapped_block<Block, false>>(a, b);
    rows[i + Block] = shuffle<swapped_block<Block, true>>(a, b);
  }
  if constexpr (Block > 1) transpose<Block / 2>(rows);
}

}  // namespace pyulerl
