// Products of vectors and matrices.
#pragma once

#include <cstdint>
#include <optional>

#include "strida/api.hpp"
#include "strida/array.hpp"

namespace strida {

/// Python's `x1 @ x2`: the matrix product over the last two axes, with the other axes broadcast.
/// A vector counts as one row on the left, or as one column on the right.
STRIDA_API Array matmul(const Array& x1, const Array& x2);
/// Each matrix of `x1` times the vector along the last axis of `x2`, with the other axes broadcast.
STRIDA_API Array matvec(const Array& x1, const Array& x2);
/// The conjugate of each vector along the last axis of `x1` times the matrix of `x2`, with the other axes broadcast.
STRIDA_API Array vecmat(const Array& x1, const Array& x2);

struct CrossOptions {
  /// The axis of the vectors, counted in each array by itself, and in the result.
  std::int64_t axis = -1;
  /// If given, each replaces `axis` for `x1`, for `x2` and for the result.
  std::optional<std::int64_t> axisa = std::nullopt;
  std::optional<std::int64_t> axisb = std::nullopt;
  std::optional<std::int64_t> axisc = std::nullopt;
};

/// The cross products of vectors of length three, with the other axes broadcast.
STRIDA_API Array cross(const Array& x1, const Array& x2, const CrossOptions& options = {});

}  // namespace strida
