// Elementary functions from plain arithmetic, because libm's results differ between machines.
#pragma once

#include "base/scalar.hpp"

namespace pyulerl {

// A NaN comes out as `low`.
template <class F>
PYULERL_RULE F clamp(F x, F low, F high) {
  return min(max(x, low), high);
}

template <class F>
PYULERL_RULE F positive_part(F x) {
  return max(x, F{});
}

// c0 + c1 z + c2 z^2 + ...
template <class F, class... Higher>
PYULERL_RULE F polynomial(F z, float c0, Higher... higher) {
  if constexpr (sizeof...(higher) == 0) {
    return all<F>(c0);
  } else {
    return fused(polynomial(z, higher...), z, all<F>(c0));
  }
}

// A minimax rational fit, with relative error under 1.5e-6. Always finite, whatever comes in.
template <class F>
PYULERL_RULE F tanh(F x) {
  x = clamp(x, all<F>(-7.f), all<F>(7.f));
  const F z = x * x;
  // The denominator is monic, which turns one multiply-add into an addition.
  const F denominator = fused(fused(z + 146.442922f, z, all<F>(3156.63447f)), z, all<F>(6912.90432f));
  return x * polynomial(z, 6912.90432f, 852.369242f, 15.8974970f, 0.0278113903f) / denominator;
}

// atan(t) / t for |t| <= 1, within 1e-7.
template <class F>
PYULERL_RULE F atan_ratio(F t) {
  return polynomial(t * t, 1.f, -0.3333332348f, 0.1999869417f, -0.1425695595f, 0.1086362505f, -0.0799933353f,
                    0.0487035935f, -0.0198325442f, 0.0038000081f);
}

// The angle of a vector with the x axis, within pi.
PYULERL_RULE float angle_of(float x, float y) {
  constexpr float kPi = 3.14159265f;
  const float ratio = min(abs(x), abs(y)) / max(max(abs(x), abs(y)), 1e-30f),
              small = ratio * atan_ratio(ratio);
  const float acute = abs(y) > abs(x) ? kPi / 2 - small : small, size = x < 0 ? kPi - acute : acute;
  return y < 0 ? -size : size;
}

// sin(a) / a for |a| <= pi / 4.
template <class F>
PYULERL_RULE F sine_ratio(F a) {
  return polynomial(a * a, 1.f, -1.f / 6, 1.f / 120, -1.f / 5040, 1.f / 362880);
}

// A unit vector, which also stands for the angle that it makes with the x axis.
template <class F>
struct Direction {
  F cos, sin;
};

// For |angle| <= pi / 4.
template <class F>
PYULERL_RULE Direction<F> small_turn(F angle) {
  return {polynomial(angle * angle, 1.f, -1.f / 2, 1.f / 24, -1.f / 720, 1.f / 40320),
          angle * sine_ratio(angle)};
}

template <class F>
PYULERL_RULE Direction<F> turned(Direction<F> a, Direction<F> by) {
  return {a.cos * by.cos - a.sin * by.sin, a.sin * by.cos + a.cos * by.sin};
}

template <class F>
PYULERL_RULE Direction<F> turned_back(Direction<F> a, Direction<F> by) {
  return turned(a, {by.cos, -by.sin});
}

// One Newton step towards length 1, which stops rounding errors from adding up over many turns.
template <class F>
PYULERL_RULE Direction<F> renormalised(Direction<F> a) {
  const F scale = 1.5f - 0.5f * (a.cos * a.cos + a.sin * a.sin);
  return {a.cos * scale, a.sin * scale};
}

// For |angle| <= pi.
template <class F>
PYULERL_RULE Direction<F> direction_of(F angle) {
  const Direction<F> quarter = small_turn(angle * 0.25f), half = turned(quarter, quarter);
  return renormalised(turned(half, half));
}

}  // namespace pyulerl
