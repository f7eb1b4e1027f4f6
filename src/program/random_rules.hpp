// The Philox4x32-10 generator, and the distributions whose draws take a fixed share of one of its blocks.
//
// A draw depends only on a counter and a key. Everything here is integer arithmetic or correctly rounded, so both
// devices give the same bits. Users rely on those bits staying as they are. NVRTC also compiles this text.
#pragma once

#ifndef __CUDACC_RTC__
#include <cmath>
#include <cstring>
#endif

// On the host, a function that is not inlined is compiled for the baseline processor, without vectors or fma.
#ifdef __CUDACC_RTC__
#define STRIDA_DRAW_INLINE inline
#define STRIDA_DRAW_APART __noinline__
#else
#define STRIDA_DRAW_INLINE [[gnu::always_inline]] inline
#define STRIDA_DRAW_APART [[gnu::noinline]]
#endif

namespace strida::rules::random {

#ifndef __CUDACC_RTC__
using std::fma;
using std::memcpy;
using std::sqrt;
#endif

using Word = unsigned;
using Wide = unsigned long long;

struct Block {
  Word w0, w1, w2, w3;

  constexpr Word word(int index) const { return index < 2 ? (index == 0 ? w0 : w1) : (index == 2 ? w2 : w3); }
  constexpr Word low(int half) const { return half == 0 ? w0 : w2; }
  constexpr Word high(int half) const { return half == 0 ? w1 : w3; }
  constexpr Wide wide(int half) const { return static_cast<Wide>(high(half)) << 32U | low(half); }
};

#ifdef __CUDACC_RTC__
inline Word high_product(Word a, Word b) { return __umulhi(a, b); }
inline Wide high_product(Wide a, Wide b) { return __umul64hi(a, b); }
#else
inline Word high_product(Word a, Word b) { return static_cast<Word>(static_cast<Wide>(a) * b >> 32U); }
inline Wide high_product(Wide a, Wide b) { return static_cast<Wide>(static_cast<__uint128_t>(a) * b >> 64U); }
#endif

inline constexpr int philox_rounds = 10;
inline constexpr Word philox_multiplier0 = 0xD2511F53;
inline constexpr Word philox_multiplier1 = 0xCD9E8D57;
inline constexpr Word philox_key_step0 = 0x9E3779B9;
inline constexpr Word philox_key_step1 = 0xBB67AE85;

/// Salmon, Moraes, Dror and Shaw (2011).
STRIDA_DRAW_INLINE Block philox(Block block, Wide key) {
  auto key0 = static_cast<Word>(key);
  auto key1 = static_cast<Word>(key >> 32U);
  for (int round = 0; round < philox_rounds; ++round) {
    block = {high_product(philox_multiplier1, block.w2) ^ block.w1 ^ key0, philox_multiplier1 * block.w2,
             high_product(philox_multiplier0, block.w0) ^ block.w3 ^ key1, philox_multiplier0 * block.w0};
    key0 += philox_key_step0;
    key1 += philox_key_step1;
  }
  return block;
}

/// The last word of Philox's counter. Each use has its own, so that no two read the same block.
enum class Purpose : Word {  // NOLINT(performance-enum-size)
  Integer32,
  Integer64,
  Uniform32,
  Uniform64,
  Normal32,
  Normal64,
  Exponential,
  Sampling,
  Spawning,
};

STRIDA_DRAW_INLINE Block block_at(Wide number, Wide key, Purpose purpose, Word attempt = 0) {
  return philox({static_cast<Word>(number), static_cast<Word>(number >> 32U), attempt, static_cast<Word>(purpose)},
                key);
}

template <class To, class From>
To same_bits(From from) {
  To to;
  memcpy(&to, &from, sizeof(To));
  return to;
}

inline Word bits_of(float x) { return same_bits<Word>(x); }
inline Wide bits_of(double x) { return same_bits<Wide>(x); }

/// The coefficients start with the constant term.
template <class T, class... More>
STRIDA_DRAW_INLINE T polynomial(T x, T first, More... more) {
  if constexpr (sizeof...(More) == 0) {
    return first;
  } else {
    return fma(polynomial(x, more...), x, first);
  }
}

/// `-log(x)` for a normal, positive `x`, which is split as `2^exponent * (1 - gap)` with a small gap.
STRIDA_DRAW_INLINE float minus_log(float x) {
  const Word bits = bits_of(x);
  const Word exponent = (bits - 0x3F3504F3U) & 0xFF800000U;
  const float gap = 1 - same_bits<float>(bits - exponent);
  const float ratio = polynomial(gap, 1.0F, 0.49999997F, 0.3333367F, 0.25001147F, 0.1997205F, 0.16588488F, 0.14834787F,
                                 0.14159647F, 0.087872654F);
  return fma(gap, ratio, static_cast<float>(static_cast<int>(exponent)) * -0x1.62E43p-24F);
}

STRIDA_DRAW_INLINE double minus_log(double x) {
  const Wide bits = bits_of(x);
  const Wide exponent = (bits - 0x3FE6A09E00000000ULL) & 0xFFF0000000000000ULL;
  const double gap = 1 - same_bits<double>(bits - exponent);
  // Even and odd terms apart, to shorten the chain.
  const double square = gap * gap;
  const double even = polynomial(square, 0.5, 0.24999999999992914, 0.16666666668629757, 0.1249999978954668,
                                 0.10000011277649974, 0.0833299913609137, 0.07148420480023412, 0.062025600107261776,
                                 0.05669643772565927, 0.0594377125876568);
  const double odd = polynomial(square, 0.3333333333333326, 0.2000000000003205, 0.1428571428268799, 0.11111111107647632,
                                0.09090921328672855, 0.076916546465268, 0.06682375886233116, 0.05686585537339873,
                                0.06444421108963665, 0.026259864395059444);
  return fma(static_cast<double>(static_cast<int>(exponent >> 32U)), -0x1.62E42FEFA39EFp-21,
             fma(fma(odd, gap, even), square, gap));
}

/// `sin(pi t)` and `cos(pi t)`, for `|t| <= 1/2`.
STRIDA_DRAW_INLINE float sine_of_turn(float t) {
  return t * polynomial(t * t, 3.1415927F, -5.1677103F, 2.5500774F, -0.5982904F, 0.07765591F);
}

STRIDA_DRAW_INLINE float cosine_of_turn(float t) {
  return fma(t, -t, 0.25F) * polynomial(t * t, 4.0F, -3.739208F, 1.2779908F, -0.22874509F, 0.024167106F);
}

STRIDA_DRAW_INLINE double sine_of_turn(double t) {
  return t * polynomial(t * t, 3.141592653589793, -5.167712780049969, 2.5501640398773007, -0.5992645293189447,
                        0.0821458865731029, -0.007370430505916944, 0.0004662998161898394, -2.1903497074626018e-05,
                        7.697826768224191e-07);
}

STRIDA_DRAW_INLINE double cosine_of_turn(double t) {
  return fma(t, -t, 0.25) * polynomial(t * t, 4.0, -3.7392088021786853, 1.2780132969495124, -0.22899788752336947,
                                       0.025330969642113434, -0.0019036699891113577, 0.00010351607268348446,
                                       -4.13281128392742e-06);
}

/// The correctly rounded root of a number between 2^-100 and 2^100, for which a GPU needs no check and no branch.
template <class T>
STRIDA_DRAW_INLINE T moderate_sqrt(T x) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 700
  if constexpr (sizeof(T) == 4) {
    T inverse;
    asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(x));
    const T estimate = x * inverse;
    return fma(fma(-estimate, estimate, x), inverse * 0.5F, estimate);
  }
#endif
  return sqrt(x);
}

/// The top `count` bits, which are fewer than 32. Processors convert signed integers more quickly.
template <class T>
T top_bits(Word word, unsigned count) {
  return static_cast<T>(static_cast<int>(word >> (32 - count)));
}

/// A multiple of 2^-53 in [0, 1).
STRIDA_DRAW_INLINE double unit_interval(Word high, Word low) {
  return fma(top_bits<double>(high, 27), 0x1p-27, top_bits<double>(low, 26) * 0x1p-53);
}

/// In (0, 1], from all but the lowest bit of each word. Its logarithm makes the tails, so it goes down to 2^-63.
template <class T>
STRIDA_DRAW_INLINE T above_zero(Word high, Word low) {
  return fma(top_bits<T>(high, 31), T{0x1p-31}, fma(top_bits<T>(low, 31), T{0x1p-62}, T{0x1p-63}));
}

// Each distribution has `per_block` draws in a block. `standard` gives one of them, and `finish` applies the parameter.

template <class T>
struct Scaled {
  using Value = T;
  static T finish(T standard, T scale, Wide /*counter*/, Wide /*key*/) { return standard * scale; }
};

template <class T>
struct Uniform : Scaled<T> {
  static constexpr int per_block = 16 / sizeof(T);
  static constexpr Purpose purpose = sizeof(T) == 4 ? Purpose::Uniform32 : Purpose::Uniform64;

  STRIDA_DRAW_INLINE static T standard(const Block& block, int index) {
    if constexpr (sizeof(T) == 4) {
      return top_bits<T>(block.word(index), 24) * 0x1p-24F;
    } else {
      return unit_interval(block.high(index), block.low(index));
    }
  }
};

/// Box and Muller's transform, with an angle in half of the circle and a radius of either sign.
template <class T>
struct Normal : Scaled<T> {
  static constexpr int per_block = 16 / sizeof(T);
  static constexpr Purpose purpose = sizeof(T) == 4 ? Purpose::Normal32 : Purpose::Normal64;

  STRIDA_DRAW_INLINE static T standard(const Block& block, int index) {
    T uniform;
    T turn;
    decltype(bits_of(turn)) sign = 0;
    if constexpr (sizeof(T) == 4) {
      // Of a pair's 64 bits the radius has 41, and so reaches 7.6. In float64 it reaches 9.3.
      const Word low = block.low(index / 2);
      uniform = fma(static_cast<T>(block.high(index / 2)), 0x1p-32F, fma(top_bits<T>(low, 9), 0x1p-41F, 0x1p-42F));
      turn = same_bits<T>((low & 0x007FFFFFU) | 0x3F800001U) - 1.5F;
      sign = low;
    } else {
      uniform = above_zero<T>(block.w1, block.w0);
      turn = same_bits<T>(block.wide(1) >> 12U | 0x3FF0000000000001ULL) - 1.5;
      sign = block.w0;
    }
    const T length = moderate_sqrt(fma(T{2}, minus_log(uniform), T{0x1p-90}));
    const T radius = same_bits<T>(bits_of(length) | sign << (8 * sizeof(T) - 1));
    const T cosine = cosine_of_turn(turn);
    const T sine = sine_of_turn(turn);
    return radius * (index % 2 == 0 ? cosine : sine);
  }
};

template <class T>
struct Exponential : Scaled<T> {
  static constexpr int per_block = 2;
  static constexpr Purpose purpose = Purpose::Exponential;

  STRIDA_DRAW_INLINE static T standard(const Block& block, int index) {
    return minus_log(above_zero<T>(block.high(index), block.low(index)));
  }
};

/// From 0 to `highest`, by Lemire's method: the high half of a product, drawn again if the low half shows a bias.
template <class T>
struct Integer {
  using Value = T;
  static constexpr int per_block = 16 / sizeof(T);
  static constexpr Purpose purpose = sizeof(T) == 4 ? Purpose::Integer32 : Purpose::Integer64;

  STRIDA_DRAW_INLINE static T standard(const Block& block, int index) {
    if constexpr (sizeof(T) == 4) {
      return block.word(index);
    } else {
      return block.wide(index);
    }
  }

  static T finish(T bits, T highest, Wide counter, Wide key) {
    const T count = highest + 1;
    if (count == 0) return bits;
    return high_product(bits * count < count ? unbiased(bits, count, counter, key) : bits, count);
  }

  STRIDA_DRAW_APART static T unbiased(T bits, T count, Wide counter, Wide key) {
    const T surplus = (0 - count) % count;
    for (Word attempt = 1; bits * count < surplus; ++attempt) {
      bits = standard(block_at(counter, key, purpose, attempt), 0);
    }
    return bits;
  }
};

/// The draw at `counter`. Code that makes whole blocks at once gives the same.
template <class Distribution, class T>
STRIDA_DRAW_INLINE T draw(Wide counter, Wide key, T parameter) {
  const Block block = block_at(counter / Distribution::per_block, key, Distribution::purpose);
  const T standard = Distribution::standard(block, static_cast<int>(counter % Distribution::per_block));
  return Distribution::finish(standard, parameter, counter, key);
}

}  // namespace strida::rules::random
