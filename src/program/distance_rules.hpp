// Sums over all pairs of rows, as both devices see them. NVRTC compiles this text too.
#pragma once

namespace strida::rules {

enum class PairTerm : unsigned char { AbsoluteDifference, SquaredDifference, Maximum, Mismatch };

/// Terms are added in groups of this many, and then the groups, which keeps the rounding error of long rows small.
inline constexpr int terms_in_group = 128;

/// `result[i, j]` is the sum over `k` of the term of `x[i, k]` and `y[j, k]`. All are in C order, and none is empty.
struct PairSums {
  const void* x = nullptr;
  const void* y = nullptr;
  void* result = nullptr;
  long long rows = 0;
  long long columns = 0;
  long long length = 0;
  /// Whether to store the square root of each sum.
  bool root = false;
  /// For SquaredDifference, if not null: the squared norms of the rows, after both arrays were moved by any one
  /// vector. `result` then starts as the products of those moved rows.
  const void* x_squares = nullptr;
  const void* y_squares = nullptr;
};

}  // namespace strida::rules
