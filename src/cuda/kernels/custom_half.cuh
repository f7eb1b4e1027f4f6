// <strida/half.cuh>: `float16` and `bfloat16` for the caller's kernels. They compute as floats, and round when stored.
#pragma once

#include "cuda/prelude/types.cuh"

template <bool Brain>
class _Half {
 public:
  _Half() = default;
  _Half(float value) { set(value); }
  template <class T, class = decltype(static_cast<float>(*static_cast<const T*>(nullptr)))>
  _Half(const T& value) {
    if constexpr (_strida::conversion::same<T, double>) {
      set(value);
    } else {
      set(static_cast<float>(value));
    }
  }

  operator float() const {
    return Brain ? _strida::convert<float>(_strida::bf16{bits_}) : _strida::convert<float>(_strida::f16{bits_});
  }

  _Half operator-() const {
    _Half negated = *this;
    negated.bits_ ^= 0x8000;
    return negated;
  }
  _Half& operator+=(float other) { return *this = static_cast<float>(*this) + other; }
  _Half& operator-=(float other) { return *this = static_cast<float>(*this) - other; }
  _Half& operator*=(float other) { return *this = static_cast<float>(*this) * other; }
  _Half& operator/=(float other) { return *this = static_cast<float>(*this) / other; }

 private:
  template <class T>
  void set(T value) {
    bits_ = Brain ? _strida::convert<_strida::bf16>(value).bits : _strida::convert<_strida::f16>(value).bits;
  }

  unsigned short bits_;
};

using float16 = _Half<false>;
using bfloat16 = _Half<true>;
