// The element types of generated kernels, and `convert<To>(x)` between any two of them.
//
// Every kernel parses the prelude, so it is nearly all templates, which cost little until they are used.
// The build strips comments and `#include` lines as it embeds these files.
#pragma once

#include "program/scalar_rules.hpp"

namespace rules = strida::rules;
using rules::Complex;

using i8 = signed char;
using i16 = short;
using i32 = int;
using i64 = long long;
using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;
using u64 = unsigned long long;
using f32 = float;
using f64 = double;
using c64 = Complex<float>;
using c128 = Complex<double>;

struct f16 {
  u16 bits;
};

struct bf16 {
  u16 bits;
};

namespace conversion {

template <class A, class B>
inline constexpr bool same = false;
template <class A>
inline constexpr bool same<A, A> = true;
template <class T>
inline constexpr bool half = same<T, f16> || same<T, bf16>;
template <class T>
inline constexpr bool complex = same<T, c64> || same<T, c128>;

#ifdef __CUDA_ARCH__
inline float widen(f16 x) {
  float result;
  asm("cvt.f32.f16 %0, %1;" : "=f"(result) : "h"(x.bits));
  return result;
}

inline float widen(bf16 x) { return __uint_as_float(static_cast<u32>(x.bits) << 16); }

inline void narrow(float x, f16& result) { asm("cvt.rn.f16.f32 %0, %1;" : "=h"(result.bits) : "f"(x)); }
inline void narrow(double x, f16& result) { asm("cvt.rn.f16.f64 %0, %1;" : "=h"(result.bits) : "d"(x)); }

inline void narrow(float x, bf16& result) {
#if __CUDA_ARCH__ >= 800
  asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(result.bits) : "f"(x));
#else
  const u32 bits = __float_as_uint(x);
  result.bits = x != x ? 0x7fff : (bits + 0x7fff + ((bits >> 16) & 1)) >> 16;
#endif
}
#endif

}  // namespace conversion

template <class To, class From>
To convert(From x) {
  using namespace conversion;
  if constexpr (same<To, From>) {
    return x;
  } else if constexpr (half<From>) {
    return convert<To>(widen(x));
  } else if constexpr (complex<From> && complex<To>) {
    return {convert<decltype(To::re)>(x.re), convert<decltype(To::im)>(x.im)};
  } else if constexpr (complex<From> && same<To, bool>) {
    return x.re != 0 || x.im != 0;
  } else if constexpr (complex<From>) {
    return convert<To>(x.re);
  } else if constexpr (complex<To>) {
    return {convert<decltype(To::re)>(x), 0};
  } else if constexpr (half<To>) {
    // NumPy rounds float64 to float16 once. Everything else goes through float32.
    To result;
    if constexpr (same<From, f64> && same<To, f16>) {
      narrow(x, result);
    } else {
      narrow(static_cast<f32>(x), result);
    }
    return result;
  } else if constexpr (same<To, bool>) {
    return x != 0;
  } else if constexpr (rules::is_float<From> && !rules::is_float<To>) {
    return rules::float_to_integer<To>(x);
  } else if constexpr (!rules::is_float<To>) {
    return rules::wrapped<To>(x);
  } else {
    return static_cast<To>(x);
  }
}
