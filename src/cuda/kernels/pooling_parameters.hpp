// What the host tells the pooling kernels.
#pragma once

#include "program/pooling_rules.hpp"

namespace strida::cuda {

inline constexpr int pooling_threads = 256;

/// As `put_divisor` writes it.
struct PoolingDivisor {
  long long value;
  long long multiplier;
  long long shift;
};

struct PoolingParameters {
  rules::WindowCall call;
  /// Elements of the result, each of which has a thread. For `Halving`, windows.
  long long count;
  /// The spatial lengths of what `count` counts.
  PoolingDivisor lengths[3];    // NOLINT(*-avoid-c-arrays)
  PoolingDivisor strides[3];    // NOLINT(*-avoid-c-arrays)
  PoolingDivisor dilations[3];  // NOLINT(*-avoid-c-arrays)
};

}  // namespace strida::cuda
