// Arrays with elements added, removed or replaced.
#pragma once

#include <cstdint>
#include <optional>

#include "strida/api.hpp"
#include "strida/array.hpp"

namespace strida {

struct EditOptions {
  /// If absent, the array is flattened first.
  std::optional<std::int64_t> axis = std::nullopt;
};

/// A new array with `values` before the positions that an integer, a slice, a vector of indices or a mask names.
STRIDA_API Array insert(const Array& x, const Index& positions, Operand values, const EditOptions& options = {});
/// NumPy's `delete`: a new array without the positions that an integer, a slice, indices or a mask name.
// NOLINTNEXTLINE(readability-identifier-naming): the name without its underscore is a keyword
STRIDA_API Array delete_(const Array& x, const Index& positions, const EditOptions& options = {});

/// A new array of `shape` with the elements of `x` in C order, which start again when they run out.
STRIDA_API Array resize(const Array& x, const Shape& shape);

struct FillDiagonalOptions {
  /// Whether the diagonal of a tall matrix starts again, one row after it ends.
  bool wrap = false;
};

/// Writes `values`, repeated as often as needed, to the main diagonal of `x`.
STRIDA_API void fill_diagonal(const Array& x, Operand values, const FillDiagonalOptions& options = {});

}  // namespace strida
