// What scans, selections and tallies do with one element. Both devices use it; NVRTC compiles it with no headers.
#pragma once

#include "program/scalar_rules.hpp"

namespace strida::rules {

#ifndef __CUDACC_RTC__
using std::exp;
using std::log1p;
#endif

/// The associative operations that devices scan with. Each means what NumPy's function of that name means.
enum class Running : unsigned char {
  Add,  // these four take every dtype but bool
  Multiply,
  Maximum,
  Minimum,
  Fmax,  // these two take floating-point and complex dtypes
  Fmin,
  LogAddExp,  // real floating-point dtypes
  And,        // these three take bool and integers
  Or,
  Xor,
};

/// `before` stands for earlier elements than `next` does.
template <Running operation, class T>
T next_total(T before, T next) {
  if constexpr (operation == Running::Add) {
    return rules::add(before, next);
  } else if constexpr (operation == Running::Multiply) {
    return rules::multiply(before, next);
  } else if constexpr (operation == Running::Maximum) {
    return rules::maximum(before, next);
  } else if constexpr (operation == Running::Minimum) {
    return rules::minimum(before, next);
  } else if constexpr (operation == Running::Fmax) {
    return is_nan(next) ? before : is_nan(before) ? next : rules::maximum(before, next);
  } else if constexpr (operation == Running::Fmin) {
    return is_nan(next) ? before : is_nan(before) ? next : rules::minimum(before, next);
  } else if constexpr (operation == Running::LogAddExp) {
    // Two like infinities have no difference.
    return rules::maximum(before, next) + log1p(exp(before == next ? static_cast<T>(0) : -fabs(before - next)));
  } else if constexpr (operation == Running::And) {
    return static_cast<T>(before & next);
  } else if constexpr (operation == Running::Or) {
    return static_cast<T>(before | next);
  } else {
    return static_cast<T>(before ^ next);
  }
}

/// A mask is counted in tiles of this many elements.
inline constexpr int mask_tile = 8192;

/// Finds bins between rising edges that are about evenly spaced. The spacing gives a guess, and the edges decide.
template <class Edge>
class EvenBins {
 public:
  EvenBins(const Edge* edges, long long count)
      : edges_(edges),
        count_(count),
        first_(edges[0]),
        last_(edges[count]),
        scale_(static_cast<double>(count) / (static_cast<double>(last_) - static_cast<double>(first_))) {}

  /// -1 if there is none. Only the last bin includes its upper edge.
  long long find(Edge x) const {
    if (x < first_ || x > last_ || is_nan(x)) return -1;
    const double guess = (static_cast<double>(x) - static_cast<double>(first_)) * scale_;
    long long bin = guess < static_cast<double>(count_) ? static_cast<long long>(guess) : count_ - 1;
    while (x < edges_[bin]) --bin;
    while (x >= edges_[bin + 1] && bin + 1 < count_) ++bin;
    return bin;
  }

 private:
  const Edge* edges_;
  long long count_;
  Edge first_;
  Edge last_;
  double scale_;
};

}  // namespace strida::rules
