// The distributions that are drawn by rejection or by search. Each element reads blocks of its own, as many as it
// needs.
//
// src/ops checks the parameters, but every loop ends whatever they are. NVRTC also compiles this text.
#pragma once

#include "program/random_rules.hpp"

namespace strida::rules::random {

#ifndef __CUDACC_RTC__
using std::atan2;
using std::exp;
using std::expm1;
using std::fabs;
using std::floor;
using std::log;
using std::log1p;
#endif

inline constexpr double pi = 3.141592653589793;
/// Above any count that fits in int64.
inline constexpr double count_limit = 0x1p63;

/// The blocks of one element.
class Substream {
 public:
  /// `first` is the first block, if the caller has made it already.
  Substream(Wide counter, Wide key, const Block* first = nullptr) : counter_(counter), key_(key), first_(first) {}

  STRIDA_DRAW_INLINE Block next() {
    const Word attempt = attempt_++;
    return attempt == 0 && first_ != nullptr ? *first_ : block_at(counter_, key_, Purpose::Sampling, attempt);
  }

  /// `first` is in [0, 1) and `second` in (0, 1].
  struct Pair {
    double first;
    double second;
  };

  STRIDA_DRAW_INLINE Pair next_pair() {
    const Block block = next();
    return {unit_interval(block.w1, block.w0), 1 - unit_interval(block.w3, block.w2)};
  }

 private:
  Wide counter_;
  Wide key_;
  const Block* first_;
  Word attempt_ = 0;
};

/// Marsaglia and Tsang (2000), for a shape of at least 1.
STRIDA_DRAW_INLINE double gamma(Substream stream, double shape) {
  if (!(shape >= 1 && shape < 1e300)) return shape;
  const double centre = shape - 1.0 / 3;
  const double spread = 1 / sqrt(9 * centre);
  for (;;) {
    const Block block = stream.next();
    const double normal = Normal<double>::standard({block.w0, block.w1, 0, block.w2}, 0);
    const double uniform = (static_cast<double>(block.w3) + 0.5) * 0x1p-32;
    const double root = 1 + spread * normal;
    if (root <= 0) continue;
    const double cube = root * root * root;
    const double square = normal * normal;
    if (uniform < 1 - 0.0331 * square * square ||
        minus_log(uniform) > centre * (cube - 1 + minus_log(cube)) - square / 2) {
      return centre * cube;
    }
  }
}

/// The logarithm of Poisson's probability of `k`. Its large terms cancel on paper, as in Loader (2000), and not in
/// rounding. The binomial and hypergeometric probabilities are proportional to products of these.
inline double log_poisson(double k, double mean) {
  constexpr int stirling_from = 12;
  if (k < stirling_from) {
    double factorial = 1;
    for (int i = 2; i <= k; ++i) factorial *= i;
    return k * log(mean) - mean - log(factorial);
  }
  const double inverse = 1 / k;
  const double square = inverse * inverse;
  const double series = inverse * (1.0 / 12 - square * (1.0 / 360 - square * (1.0 / 1260 - square * (1.0 / 1680))));
  const double excess = k - mean;
  return excess - k * log1p(excess / mean) - log(2 * pi * k) / 2 - series;
}

/// Inverts a distribution on 0, 1, 2 ... with a small mean, where `ratio(k)` is P(k + 1) / P(k).
template <class Ratio>
STRIDA_DRAW_INLINE double search(Substream stream, double chance_of_zero, Ratio ratio) {
  for (;;) {
    double rest = stream.next_pair().first;
    double chance = chance_of_zero;
    // Rounding may leave the chances' sum just short of the uniform number.
    for (int k = 0; chance > 1e-20; ++k) {
      if (rest < chance) return k;
      rest -= chance;
      chance *= ratio(static_cast<double>(k));
    }
  }
}

/// The constants of Hörmann's transformed rejection with squeeze (1993), which serves means from 10 on.
struct Hat {
  static constexpr double least_mean = 10;

  double a;
  double b;
  double centre;
  double squeeze;
  double scale;
};

template <class LogChance>
STRIDA_DRAW_INLINE double transformed_rejection(Substream stream, const Hat& hat, double highest,
                                                LogChance log_chance) {
  for (;;) {
    const Substream::Pair pair = stream.next_pair();
    const double offset = pair.first - 0.5;
    const double margin = 0.5 - fabs(offset);
    const double k = floor((2 * hat.a / margin + hat.b) * offset + hat.centre);
    if (!(k >= 0 && k <= highest)) continue;
    if (margin >= 0.07 && pair.second <= hat.squeeze) return k;
    if (-minus_log(pair.second * hat.scale / (hat.a / (margin * margin) + hat.b)) <= log_chance(k)) return k;
  }
}

STRIDA_DRAW_INLINE double poisson(Substream stream, double mean) {
  if (!(mean > 0 && mean < count_limit)) return 0;
  if (mean < Hat::least_mean) return search(stream, exp(-mean), [&](double k) { return mean / (k + 1); });
  const double b = 0.931 + 2.53 * sqrt(mean);
  const Hat hat = {-0.059 + 0.02483 * b, b, mean + 0.43, 0.9277 - 3.6224 / (b - 2), 1.1239 + 1.1328 / (b - 3.4)};
  return transformed_rejection(stream, hat, count_limit - 1024, [&](double k) { return log_poisson(k, mean); });
}

/// For a chance of at most one half.
STRIDA_DRAW_INLINE double binomial(Substream stream, long long count, double chance) {
  if (!(count > 0 && chance > 0 && chance <= 0.5)) return 0;
  const auto trials = static_cast<double>(count);
  const double mean = trials * chance;
  if (mean < Hat::least_mean) {
    const double odds = chance / (1 - chance);
    return search(stream, exp(trials * log1p(-chance)), [&](double k) { return (trials - k) * odds / (k + 1); });
  }
  const double deviation = sqrt(mean * (1 - chance));
  const double b = 1.15 + 2.53 * deviation;
  const Hat hat = {-0.0873 + 0.0248 * b + 0.01 * chance, b, mean + 0.5, 0.92 - 4.2 / b, (2.83 + 5.1 / b) * deviation};
  const auto weight = [&](double k) { return log_poisson(k, mean) + log_poisson(trials - k, trials - mean); };
  return transformed_rejection(stream, hat, trials, [&](double k) { return weight(k) - weight(floor(mean + chance)); });
}

/// Stadlober's ratio of uniforms (1990). `urn` has the good items' count in its high half, and the bad in its low.
STRIDA_DRAW_INLINE double hypergeometric(Substream stream, long long urn, double sample) {
  const auto good = static_cast<double>(static_cast<Word>(static_cast<Wide>(urn) >> 32U));
  const auto bad = static_cast<double>(static_cast<Word>(urn));
  const double total = good + bad;
  if (!(sample > 0 && sample <= total && sample == floor(sample))) return 0;
  // The method is for the rarer kind, in the smaller of the sample and the remainder.
  const double rare = good < bad ? good : bad;
  const double taken = 2 * sample < total ? sample : total - sample;
  double k = 0;
  if (rare > 0 && taken > 0) {
    const double share = rare / total;
    const double left = total - taken;
    const auto weight = [&](double x) {
      return log_poisson(x, taken * share) + log_poisson(taken - x, taken * (1 - share)) +
             log_poisson(rare - x, left * share) + log_poisson(left - rare + x, left * (1 - share));
    };
    const double peak = weight(floor((taken + 1) * (rare + 1) / (total + 2)));
    const double variance = taken * share * (1 - share) * left / (total - 1);
    // 2 sqrt(2 / e), and 3 - 2 sqrt(3 / e).
    const double width = 1.7155277699214135 * sqrt(variance + 0.5) + 0.8989161620588988;
    for (bool found = false; !found;) {
      const Substream::Pair pair = stream.next_pair();
      k = floor(taken * share + 0.5 + width * (pair.first - 0.5) / pair.second);
      found = k >= 0 && k <= rare && k <= taken && 2 * minus_log(pair.second) >= peak - weight(k);
    }
  }
  if (good >= bad) k = taken - k;
  return 2 * sample < total ? k : good - k;
}

/// Devroye's rejection from a power law (1986), here cut off where int64 ends.
STRIDA_DRAW_INLINE double zipf(Substream stream, double exponent) {
  if (!(exponent > 1 && exponent < 1000)) return 1;
  const double excess = exponent - 1;
  const double reach = -expm1(-excess * log(count_limit));
  const auto weight = [&](double k) { return -k * expm1(-excess * log1p(1 / k)); };
  const double first = weight(1);
  for (;;) {
    const Substream::Pair pair = stream.next_pair();
    const double k = floor(exp(-log1p(-pair.first * reach) / excess));
    if (k < count_limit && pair.second * weight(k) <= first) return k;
  }
}

/// Best and Fisher (1979), about zero. It is written in distances from 1, which a large concentration makes tiny.
STRIDA_DRAW_INLINE double von_mises(Substream stream, double concentration) {
  if (!(concentration < 1e150)) return 0;
  if (concentration < 1e-16) return pi * (2 * stream.next_pair().first - 1);
  const double twice = 2 * concentration;
  const double gap = (1 + 1 / (sqrt(1 + twice * twice) + twice)) / twice;
  for (;;) {
    const Substream::Pair pair = stream.next_pair();
    const double sine = sine_of_turn(pair.first - 0.5);
    const double cosine = cosine_of_turn(pair.first - 0.5);
    const double c = concentration * gap * (gap + 2) / (gap + 2 * cosine * cosine);
    if (pair.second <= c * exp(1 - c)) return 2 * atan2(sine * sqrt(gap / (gap + 2)), cosine);
  }
}

}  // namespace strida::rules::random
